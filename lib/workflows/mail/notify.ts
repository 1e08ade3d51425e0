/** Sends one message as the kit does: marked with its sender, within the hourly limit, and on disk until it arrives. */
import { inboundPolicy, inboxLine } from "../../adapters/claude/inbox.ts";
import { readRecord } from "../../adapters/store/conversations.ts";
import {
  findMail,
  isTaken,
  mailIdFor,
  postMail,
  readMailEnd,
  sweepMailEnds,
  updateMail,
} from "../../adapters/store/mailbox.ts";
import { logMessage, shortened } from "../../adapters/store/message-log.ts";
import { withinLimit } from "../../adapters/store/message-rates.ts";
import type { NamedClaude } from "../../adapters/store/projects.ts";
import { messageOf, warn } from "../../basics/cli/errors.ts";
import type { Config } from "../../basics/config.ts";
import { withSender } from "../../rules/delivery.ts";
import { MAIL_LIFETIME_MS } from "../../rules/mail.ts";
import { type Claude, isAsleep } from "../../rules/model.ts";
import { shortHash } from "../../rules/text.ts";
import { deliverByPaste } from "../message/deliver.ts";
import { requirePane } from "../message/paste.ts";
import { requireSubmitKeys } from "../message/submit.ts";
import { followMail, type Notified, resultOf } from "./follow.ts";
import { startRound } from "./rounds.ts";

export interface Notice {
  from: string;
  /** The conversation that sends it. */
  senderId?: string;
  message: string;
  /** Paste the text as the user's own prompt, even if Claude has an inbox. */
  asUser?: boolean;
  /** Keep it for a turn of its own. */
  afterTurn?: boolean;
  /** Keep it until Claude is up, if Claude is at a start-up dialog. */
  awaitsStart?: boolean;
  /** A second message from this sender to this directory with the same key is a retry. */
  key?: string;
  /** How long a paste may wait for the input box. */
  timeoutMs: number;
}

/** The message is in the mailbox already, or has left it. */
class AlreadyPosted extends Error {}

/** Sends a message to a running Claude. */
export async function notify(target: NamedClaude, notice: Notice, config: Config): Promise<Notified> {
  const at = Date.now();
  const { from, message, key } = notice;
  const { claude, dir, project } = target;
  const id = key === undefined ? crypto.randomUUID() : mailIdFor(from, dir, key);
  const line = { at: new Date(at).toISOString(), from, to: project, id: target.id ?? null, text: message };
  const limit = { from, to: dir, perHour: config.messagesPerHour };
  try {
    const earlier = await earlierResult(dir, notice);
    if (earlier) return earlier;
    if (!hasMailbox(claude, notice)) {
      const receipt = await withinLimit(
        limit,
        () => deliverByPaste(claude, withSender(from, message), notice.timeoutMs),
      );
      await logMessage(shortened({ ...line, status: receipt.status }));
      return receipt;
    }
    await withinLimit(limit, () => post(id, at, target, notice));
  } catch (error) {
    if (error instanceof AlreadyPosted) return await earlierResult(dir, notice) ?? resultOf(id, "inbox");
    await logMessage(shortened({ ...line, status: "failed" }));
    return { status: "failed", reason: messageOf(error) };
  }
  return await followPosted(id, claude);
}

/** What became of the message that this notice repeats, if it is a retry. */
export async function earlierResult(
  dir: string,
  { from, key, message, asUser }: Notice,
): Promise<Notified | undefined> {
  const id = key === undefined ? undefined : mailIdFor(from, dir, key);
  if (!id || !isTaken(id)) return undefined;
  const pending = findMail(id);
  // Its sender may yet take such a message back, or was killed before it could.
  if (pending?.typeBy !== undefined && !pending.handed) await updateMail(pending, { typeBy: undefined });
  const textHash = pending ? shortHash(pending.text) : readMailEnd(id)?.textHash;
  if (textHash !== shortHash(message)) {
    return { status: "failed", reason: `the key "${key}" belongs to another message` };
  }
  startRound();
  const result = resultOf(id, asUser ? "paste" : "inbox");
  return result.status === "failed" ? result : { ...result, isRepeat: true };
}

/** A Claude that is not in Claude Code's registry has no inbox, and nothing tells when it is ready. */
function hasMailbox(claude: Claude, { afterTurn, awaitsStart, key }: Notice): boolean {
  const needsMailbox = afterTurn || awaitsStart || key !== undefined;
  if (needsMailbox && !claude.id) {
    throw new Error("its conversation is not known yet, so no message can be kept for it");
  }
  return needsMailbox || claude.source === "registry" || isWaking(claude);
}

/** A Claude that was woken for this message may be at a start-up dialog. */
function isWaking({ id }: Claude): boolean {
  const record = id ? readRecord(id) : undefined;
  return isAsleep(record) || !!record?.firstProcess;
}

async function post(id: string, at: number, { claude, project }: NamedClaude, notice: Notice): Promise<void> {
  const { from, senderId, message: text, asUser, afterTurn, awaitsStart, timeoutMs } = notice;
  const isUp = claude.source === "registry";
  const isPasted = asUser || (isUp && !claude.inbox);
  if (isPasted) checkCanPaste(claude);
  else checkInboxTakes(claude, withSender(from, text), id);
  const isAwaited = isPasted && !afterTurn && (isUp || !awaitsStart);
  const typeBy = isAwaited ? Math.min(at + timeoutMs, at + MAIL_LIFETIME_MS) : undefined;
  const conversation = claude.formerId ?? claude.id ?? "";
  const mail = { id, conversation, at, from, senderId, to: project, text, asUser, afterTurn, typeBy };
  if (!await postMail(mail)) throw new AlreadyPosted();
}

function checkCanPaste(claude: Claude): void {
  requirePane(claude);
  requireSubmitKeys(claude);
}

function checkInboxTakes({ account, dir, args }: Claude, text: string, id: string): void {
  inboxLine(text, id);
  if (inboundPolicy({ account, dir, options: args }) !== "refuse") return;
  throw new Error('its setting "crossSessionInbound" refuses messages (--as-user types one instead)');
}

/** The message is on disk, so whatever fails now, it is no reason to send again. */
async function followPosted(id: string, claude: Claude): Promise<Notified> {
  try {
    return await followMail(id, claude);
  } catch (error) {
    warn(messageOf(error));
    startRound(claude.pane?.place.socket);
    return resultOf(id, "inbox");
  } finally {
    sweepMailEnds();
  }
}

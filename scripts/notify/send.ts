/** Sends a message to Claudes on this machine, and prints what became of it. */
import { callingClaude } from "../../lib/adapters/claude/caller.ts";
import type { NamedClaude } from "../../lib/adapters/store/projects.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { printJson, printText } from "../../lib/basics/cli/output.ts";
import type { Config } from "../../lib/basics/config.ts";
import { describeDelivery, type Receipt, withSender } from "../../lib/rules/delivery.ts";
import { MINUTE_MS, SECOND_MS } from "../../lib/rules/duration.ts";
import { addressOf, isSameProcess } from "../../lib/rules/model.ts";
import { oneLine, pastable } from "../../lib/rules/quote.ts";
import type { Named } from "../../lib/rules/targets.ts";
import type { Notified } from "../../lib/workflows/mail/follow.ts";
import { earlierResult, type Notice, notify } from "../../lib/workflows/mail/notify.ts";
import { expectReply, type Reply, type ReplyWait } from "../../lib/workflows/message/reply.ts";
import type { MessageSender } from "./sender.ts";

/** The message was sent, so the status is not 1, which would be a reason to send it again. */
export const NO_REPLY_STATUS = 3;

const DEFAULT_BOX_WAIT_MS = 30 * SECOND_MS;
const DEFAULT_REPLY_WAIT_MS = 10 * MINUTE_MS;

export interface SendOptions {
  asUser?: boolean;
  afterTurn?: boolean;
  /** Launch the project if no Claude runs there. */
  start?: boolean;
  key?: string;
  /** Wait for each reply, and print it. */
  wait?: boolean;
  json?: boolean;
  /** Begin each printed reply with the name of its project. */
  namesReplies?: boolean;
  /** For an empty input box, and again for the reply. */
  timeoutMs?: number;
}

/** An item of the output of --json. */
export interface SendResult {
  id: string | null;
  project: string;
  address: string | null;
  status: Notified["status"];
  via: Receipt["via"] | null;
  /** The id that --cancel takes. */
  messageId?: string;
  /** Present with --wait, and null if no reply came. */
  reply?: string | null;
}

/** Sends the message to all the targets at once, and returns the exit status. */
export async function sendToAll(
  targets: NamedClaude[],
  sender: MessageSender,
  message: string,
  options: SendOptions,
  config: Config,
): Promise<number> {
  if (options.wait && isSameProcess(targets[0].claude.process, sender.caller?.claude.process)) {
    throw new Error("Cannot wait for a reply from the caller itself");
  }
  const notice = noticeOf(sender, message, options);
  // Every wait is prepared before anything is sent, because preparing one can fail.
  const waits = targets.map(({ claude }) =>
    options.wait ? expectReply(claude, withSender(sender.name, message)) : undefined
  );

  const results = await Promise.all(targets.map(async (target, index) => {
    return await report(target, await notify(target, notice, config), options, waits[index]);
  }));
  return conclude(results, options);
}

/** If this is a retry for one of these conversations, it prints what became of the message, and returns the exit status. */
export async function answerRetry(
  candidates: Named[],
  sender: MessageSender,
  message: string,
  options: SendOptions,
): Promise<number | undefined> {
  for (const target of candidates) {
    const earlier = await earlierResult(target.dir, noticeOf(sender, message, options));
    if (earlier) return conclude([await report(target, earlier, options)], options);
  }
}

function noticeOf({ name, caller }: MessageSender, message: string, options: SendOptions): Notice {
  const { asUser, afterTurn, start, key, timeoutMs = DEFAULT_BOX_WAIT_MS } = options;
  // A person's shell in a Claude's pane is not that Claude.
  const senderId = callingClaude().isPresent ? caller?.claude.formerId ?? caller?.id : undefined;
  return { from: name, senderId, message, asUser, afterTurn, awaitsStart: start, key, timeoutMs };
}

async function report(
  target: Named,
  notified: Notified,
  options: SendOptions,
  waitForReply?: (wait: ReplyWait) => Promise<Reply>,
): Promise<SendResult> {
  const result = reportDelivery(target, notified, options);
  if (!options.wait) return result;
  const isPast = notified.status === "delivered" && notified.isRepeat;
  if (waitForReply && !isPast) return { ...result, reply: await collectReply(result, waitForReply, options) };
  if (notified.status !== "failed") warn(`No reply from "${target.project}": a retry cannot find an earlier reply`);
  return { ...result, reply: null };
}

function conclude(results: SendResult[], options: SendOptions): number {
  if (options.json) printJson(results);
  if (results.some(({ status }) => status === "failed")) return 1;
  return results.some(({ reply }) => reply === null) ? NO_REPLY_STATUS : 0;
}

function reportDelivery(
  { id, project, place }: Named,
  notified: Notified,
  { json, wait }: SendOptions,
): SendResult {
  const address = place ? addressOf(place) : null;
  const result = { id: id ?? null, project, address, status: notified.status };
  if (notified.status === "failed") {
    warn(`Cannot notify "${project}": ${notified.reason}`);
    return { ...result, via: null };
  }
  const line = oneLine(describeDelivery(notified, `${project} (${address ?? "no pane"})`));
  // With --wait, stdout is for the reply alone.
  if (!json && wait) console.error("%s", line);
  if (!json && !wait) printText(line);
  return { ...result, via: notified.via, messageId: notified.messageId };
}

async function collectReply(
  { project, via, messageId }: SendResult,
  waitForReply: (wait: ReplyWait) => Promise<Reply>,
  { json, namesReplies, timeoutMs = DEFAULT_REPLY_WAIT_MS }: SendOptions,
): Promise<string | null> {
  if (!via) return null;
  const reply = await waitForReply({
    via,
    messageId,
    timeoutMs,
    onDialog: (what) => warn(`It is waiting for its user: ${what}`),
  });
  if (reply.kind === "no-reply") {
    warn(`No reply from "${project}": ${reply.reason}`);
    return null;
  }
  if (!json) printText(pastable(namesReplies ? withSender(project, reply.text) : reply.text));
  return reply.text;
}

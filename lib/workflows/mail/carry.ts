/** Feeds one Claude its mail, in order, for as long as there is something to wait for. */
import { readOwnContinue } from "../../adapters/claude/own-continue.ts";
import { currentEntry } from "../../adapters/claude/registry.ts";
import { findTranscript, linesBackwards } from "../../adapters/claude/transcript.ts";
import { readTurnEnd } from "../../adapters/claude/turn-end.ts";
import { endMail, readdress, readMail, updateMail } from "../../adapters/store/mailbox.ts";
import { readScreen } from "../../adapters/tmux/screens.ts";
import { LockBusy, withLock } from "../../basics/lock.ts";
import { pause } from "../../basics/wait.ts";
import { pendingStatus } from "../../rules/delivery.ts";
import {
  EARLIER_FIRST,
  inTurn,
  isAbandoned,
  isSuperseded,
  type Mail,
  type Recipient,
  whyHeldBack,
} from "../../rules/mail.ts";
import { type Claude, type ClaudeStatus, isSameProcess } from "../../rules/model.ts";
import { readFocus } from "../../rules/screen.ts";
import { lastTurnOf } from "../observe/last-turn.ts";
import { observe } from "../observe/observe.ts";
import { envelopesFor } from "./addresses.ts";
import { type Attempt, handOver } from "./hand-over.ts";
import { settleMail } from "./settle.ts";

const MIN_POLL_MS = 20;
const MAX_POLL_MS = 250;
/** After a change, the carrier stays this long for the next: a sign, the end of a short turn, or Claude's start. */
const LINGER_MS = 2500;

/** `moved` means that some message has got further. */
export type Pass = "moved" | "still" | "empty" | "needs-new-process";

/** Runs `work` unless another process carries this Claude's mail, in which case the result is `undefined`. */
export async function asOnlyCarrier<T>({ process }: Claude, work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await withLock(`carrier-${process.pid}`, work, 0);
  } catch (error) {
    if (!(error instanceof LockBusy && error.lock.startsWith("carrier-"))) throw error;
  }
}

/** Carries mail until none is left, or what is left may take long. */
export async function carryMail(first: Claude): Promise<Pass> {
  let claude: Claude | undefined = first;
  let movedAt = performance.now();
  for (; claude; claude = asItIsNow(claude)) {
    const pass = await makePass(claude);
    if (pass === "empty" || pass === "needs-new-process") return pass;
    if (pass === "moved") movedAt = performance.now();
    const stillMs = performance.now() - movedAt;
    if (stillMs > LINGER_MS && !readMail(envelopesFor(claude)).some(needsWatching)) break;
    await pause(Math.min(Math.max(stillMs / 10, MIN_POLL_MS), MAX_POLL_MS));
  }
  return "still";
}

/** A denial shows only while Claude lives, and a sender that waits for the input box has a deadline. */
function needsWatching(mail: Mail): boolean {
  if (mail.handed) return pendingStatus(mail) === "held";
  return mail.typeBy !== undefined && !isAbandoned(mail, Date.now());
}

/** The same Claude with its present conversation and status; `undefined` once it has gone. */
export function asItIsNow(claude: Claude): Claude | undefined {
  // A Claude that was still starting needs a whole look, which is what finds that it has registered.
  const entry = claude.source === "registry" && !claude.formerId ? currentEntry(claude) : undefined;
  if (entry && !entry.parkedJobId) return { ...claude, ...entry, dir: claude.dir };
  const { claudes } = observe(claude.pane?.place.socket, { recent: true });
  return claudes.find(({ process }) => isSameProcess(process, claude.process));
}

/** Settles what Claude was given, and gives it the next message whose turn it is. */
export async function makePass(claude: Claude): Promise<Pass> {
  const hasSettled = await settleMail(await collect(claude), claude);
  const mailbox = readMail(envelopesFor(claude));
  if (!mailbox.length) return "empty";
  const recipient = describeRecipient(claude, mailbox);
  let hasNoted = false;
  for (const mail of inTurn(mailbox).filter((one) => !one.handed && !isAbandoned(one, Date.now()))) {
    if (isSuperseded(mail, recipient)) {
      await endMail(mail, "superseded");
      return "moved";
    }
    const heldBack = whyHeldBack(mail, mailbox, recipient, Date.now());
    const attempt: Attempt = heldBack ? { kind: "blocked", obstacle: heldBack } : await handOver(mail, claude);
    if (attempt.kind !== "blocked") return attempt.kind === "needs-new-process" ? attempt.kind : "moved";
    // A sender learns from this why its message waits. A long line must not be rewritten at every step.
    const isFinal = hasNoted && !!mail.obstacle && mail.obstacle !== EARLIER_FIRST;
    if (!isFinal && mail.obstacle !== attempt.obstacle) await updateMail(mail, { obstacle: attempt.obstacle });
    hasNoted = true;
  }
  return hasSettled ? "moved" : "still";
}

/** Claude's mail, with that of the conversations which it has cleared moved over. */
async function collect(claude: Claude): Promise<Mail[]> {
  const envelopes = envelopesFor(claude);
  const own = claude.formerId ?? claude.id;
  const inherited = envelopes.filter(({ conversation }) => conversation !== own);
  if (!own || !inherited.length) return readMail(envelopes);
  const cleared = inherited.filter(({ conversation }) => conversation !== claude.id);
  // A note is about a turn that the new conversation never had.
  for (const mail of readMail(cleared)) if (mail.note && !mail.handed) await endMail(mail, "superseded");
  await readdress(inherited, own);
  return readMail(envelopesFor(claude));
}

/** A sandboxed Claude may have no entry of its own in the registry. An empty input box shows that it is up. */
function statusInSandbox({ process, pane }: Claude): ClaudeStatus | undefined {
  const screen = process.inner && pane && readScreen(pane.place);
  const focus = screen && readFocus(screen);
  if (focus?.kind !== "empty") return undefined;
  return focus.busy || focus.queued ? "busy" : "idle";
}

/** The transcript is read only for mail that depends on the last turn. */
function describeRecipient(claude: Claude, mailbox: Mail[]): Recipient {
  const { process } = claude;
  const status = claude.source === "registry" ? claude.status : statusInSandbox(claude);
  const dependsOnTurn = mailbox.some(({ note, afterTurn }) => note || afterTurn);
  const transcript = dependsOnTurn && claude.id && findTranscript({ ...claude, id: claude.id });
  if (!transcript) return { process, status, hasHadTurn: false };
  const lastTurn = lastTurnOf(claude);
  const ownContinue = lastTurn?.outcome === "limited"
    ? readOwnContinue(linesBackwards(transcript), { startedAt: claude.startedAt ?? 0, stoppedAt: lastTurn.at })
    : undefined;
  return {
    process,
    status,
    lastTurn,
    ownContinue,
    hasHadTurn: !!lastTurn || !!readTurnEnd(linesBackwards(transcript)),
  };
}

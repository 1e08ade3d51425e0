/** A message that waits on disk until a transcript holds it, and the rules for whose turn it is. Times are in ms. */
import { DAY_MS, MINUTE_MS, SECOND_MS } from "./duration.ts";
import { isReceiver } from "./handover.ts";
import type { ClaudeStatus, ProcessId } from "./model.ts";
import type { LastTurn } from "./outcome.ts";

/** How long a message may wait. */
export const MAIL_LIFETIME_MS = 7 * DAY_MS;
/** Claude's queue holds 50, and other sessions use it too. */
const MAX_IN_CLAUDES_QUEUE = 40;
/** The next message waits this long for the transcript to show the one before it. */
export const RECEIPT_TIMEOUT_MS = 5 * SECOND_MS;
/** Claude Code's own continue comes a minute or two after the reset. */
const OWN_CONTINUE_MS = 10 * MINUTE_MS;

/** The one reason to wait that is mostly over in a moment. */
export const EARLIER_FIRST = "an earlier message comes first";

export type Channel = "inbox" | "paste";

/**
 * One attempt to give a message to one Claude process. It is stored before anything is written, at stage `writing`.
 * `answered` means that the dialog which held the message has closed, and the answer is not yet known.
 */
export interface Handover {
  receiver: ProcessId;
  writer: ProcessId;
  /** The writer's pid namespace, on Linux. */
  writerSpace?: string;
  via: Channel;
  /** The conversation that the receiver had, and the size of its transcript. */
  conversation: string;
  offset: number;
  at: number;
  stage: "writing" | "sent" | "queued" | "held" | "answered";
  stageAt: number;
}

/** What makes a message a note to continue. */
export interface NoteFacts {
  /** The key of the turn's end that the note is about. */
  stop: string;
  dueAt: number;
  /** The `continue` setting sent it, and no command. */
  isUnasked: boolean;
}

export interface Mail {
  /** A UUID. Claude Code writes it into the transcript with the message. */
  id: string;
  conversation: string;
  /** Its place in the order of all mail. */
  position: number;
  at: number;
  from: string;
  /** The conversation that sent it, which is told if it never arrives. */
  senderId?: string;
  /** The project's name. */
  to: string;
  text: string;
  asUser?: boolean;
  afterTurn?: boolean;
  /** Its sender waits until then for it to be typed, and then takes it back. */
  typeBy?: number;
  note?: NoteFacts;
  handed?: Handover;
  /** Why it was not handed over at the last try. */
  obstacle?: string;
}

/** What became of a message in the end. */
export type Fate = "delivered" | "denied" | "dropped" | "expired" | "cancelled" | "superseded" | "failed";

/** The Claude that the mail is for. */
export interface Recipient {
  process: ProcessId;
  status?: ClaudeStatus;
  /** Absent during a turn, and before the first. */
  lastTurn?: LastTurn;
  hasHadTurn: boolean;
  /** Claude Code's own continue after a limit. */
  ownContinue?: "armed" | "cancelled";
}

/** When a message is given up. */
export function expiryOf({ at, note }: Mail): number {
  return Math.max(at, note?.dueAt ?? 0) + MAIL_LIFETIME_MS;
}

/** Whether a message was to be typed while its sender waited, and that time is well over. */
export function isAbandoned({ typeBy, handed }: Mail, now: number): boolean {
  return typeBy !== undefined && !handed && now > typeBy + 2 * RECEIPT_TIMEOUT_MS;
}

/** The order of trying: a note comes first, because any other message would start a turn that knows nothing of the stop. */
export function inTurn(mailbox: Mail[]): Mail[] {
  return mailbox.toSorted((a, b) => Number(!a.note) - Number(!b.note) || a.position - b.position);
}

/** Whether a note is no longer wanted: the conversation has gone on, or its user has called the wait for a limit off. */
export function isSuperseded({ note, handed }: Mail, { lastTurn, ownContinue }: Recipient): boolean {
  if (!note || handed || !lastTurn) return false;
  return lastTurn.key !== note.stop || (note.isUnasked && ownContinue === "cancelled");
}

/** Why a message must not be handed over now; `undefined` if it may be. `mailbox` is all the mail for that Claude. */
export function whyHeldBack(mail: Mail, mailbox: Mail[], claude: Recipient, now: number): string | undefined {
  if (!claude.status) return "its Claude is not up";
  const handed = mailbox.flatMap((other) => other.handed ?? []);
  if (mail.note) return whyNoteWaits(mail.note, claude, now) ?? whyChannelIsTaken(handed, now);
  const earlier = mailbox.filter((other) => other.position < mail.position && sharesLine(mail, other));
  if (earlier.some(({ handed }) => handed && mayBeSentAgain(handed, claude))) return EARLIER_FIRST;
  const ahead = earlier.find((other) => !other.handed);
  if (ahead) return whyHeldBack(ahead, mailbox, claude, now) ?? ahead.obstacle ?? EARLIER_FIRST;
  if (!mail.afterTurn) return whyChannelIsTaken(handed, now);
  if (handed.length) return EARLIER_FIRST;
  return whyNotIdle(claude) ?? whyTurnIsUnfinished(mail, claude);
}

/** Only what is in this Claude's queue is sure to stay ahead. An earlier Claude may still be exiting with its own. */
function mayBeSentAgain({ stage, receiver }: Handover, claude: Recipient): boolean {
  return stage === "sent" || !isReceiver(receiver, claude.process);
}

/** Whether two messages must keep their order: those of one sender, and all that wait for a turn of their own. */
function sharesLine(a: Mail, b: Mail): boolean {
  if (a.note || b.note || !!a.afterTurn !== !!b.afterTurn) return false;
  return !!a.afterTurn || a.from === b.from;
}

/** Messages go in one at a time, so that each sign in the transcript belongs to one of them, and a denial is seen. */
function whyChannelIsTaken(handed: Handover[], now: number): string | undefined {
  if (handed.some(({ stage }) => stage === "held" || stage === "answered")) return "an earlier message awaits approval";
  if (handed.length >= MAX_IN_CLAUDES_QUEUE) return "Claude's queue is full";
  const isOnItsWay = ({ stage, at }: Handover): boolean =>
    stage === "writing" || (stage === "sent" && Math.abs(now - at) < RECEIPT_TIMEOUT_MS);
  return handed.some(isOnItsWay) ? EARLIER_FIRST : undefined;
}

function whyNoteWaits({ dueAt }: NoteFacts, claude: Recipient, now: number): string | undefined {
  if (now < dueAt) return "it is not yet due";
  if (claude.ownContinue === "armed" && now < dueAt + OWN_CONTINUE_MS) {
    return "Claude Code is set to continue by itself";
  }
  return whyNotIdle(claude) ?? (claude.lastTurn ? undefined : "a turn is under way");
}

function whyNotIdle({ status }: Recipient): string | undefined {
  if (status === "waiting") return "a dialog is open, which only you can answer";
  return status === "busy" ? "a turn is under way" : undefined;
}

function whyTurnIsUnfinished({ at }: Mail, { lastTurn, hasHadTurn }: Recipient): string | undefined {
  if (!lastTurn) return hasHadTurn ? "a turn is under way" : undefined;
  // An Esc stops the prompts that were lined up, but not one that is sent afterwards.
  const isFinished = lastTurn.outcome === "done" || (lastTurn.outcome === "cancelled" && lastTurn.at < at);
  return isFinished ? undefined : `the last turn's outcome is "${lastTurn.outcome}"`;
}

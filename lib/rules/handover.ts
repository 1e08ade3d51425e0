/** Decides what has become of a message that was handed to a Claude. In doubt it waits, since a resend could make two. */
import type { Fate, Handover } from "./mail.ts";
import { type ClaudeStatus, isSameProcess, type ProcessId } from "./model.ts";

/**
 * What a line of the transcript shows of a message. `blocked` means that a hook has refused it, and `overflow` is
 * Claude's notice that it has dropped some message.
 */
export type Sign = "delivered" | "queued" | "held" | "blocked" | "overflow";

/** How long the transcript gets to show a message that is on its way. */
const PATIENCE_MS = 10_000;
/** How long it gets to show that a held message was approved. */
const APPROVAL_MS = 5000;

/** `activeAt` is when its status last changed. `hasStopped` means that an error or a limit ended its last turn. */
interface LiveReceiver {
  status?: ClaudeStatus;
  activeAt?: number;
  hasStopped: boolean;
}

/** The receiver must be looked at before the transcript, so that the signs are not behind it. */
export interface HandoverFacts {
  signs: Sign[];
  /** `unknown` if the caller cannot tell, in which case only the transcript counts. */
  receiver: "ended" | "unknown" | LiveReceiver;
  isWriterAlive: boolean;
  /** The conversation has since been moved to the background, and the job's transcript shows nothing of the message. */
  isLeftBehind?: boolean;
  now: number;
}

/** `unsent` means that the message is certainly not with any Claude, and may be handed over again. */
export type Progress =
  | { kind: "same" }
  | { kind: "stage"; stage: Handover["stage"] }
  | { kind: "unsent" }
  | { kind: "ended"; fate: Fate };

/**
 * Whether a Claude that has the conversation is the one that was given a message. A sandbox's hooks know it by another
 * pid than the rest of the machine does, but by the same start, which Linux gives in hundredths of a second.
 */
export function isReceiver(receiver: ProcessId, claude: ProcessId): boolean {
  const mayShareBoot = !receiver.boot || !claude.boot || receiver.boot === claude.boot;
  const hasSameTick = /^\d+$/.test(receiver.start) && receiver.start === claude.start;
  return isSameProcess(receiver, claude) || (mayShareBoot && hasSameTick);
}

/** The next step of a handover. */
export function judgeHandover(handed: Handover, facts: HandoverFacts): Progress {
  const { signs, receiver } = facts;
  if (signs.includes("delivered")) return { kind: "ended", fate: "delivered" };
  if (signs.includes("blocked")) return { kind: "ended", fate: "dropped" };
  if (receiver === "unknown") return { kind: "same" };
  const isQueued = signs.includes("queued");
  if (receiver === "ended") {
    return handed.stage === "answered" && !isQueued ? { kind: "ended", fate: "denied" } : { kind: "unsent" };
  }
  if (!isQueued && signs.includes("held")) return judgeHeld(handed, receiver, facts.now);
  // The pane's queue does not go with the conversation, and is never read again.
  if (isQueued && facts.isLeftBehind) return { kind: "unsent" };
  if (isQueued && handed.stage !== "queued") return { kind: "stage", stage: "queued" };
  const ageMs = facts.now - handed.at;
  if (!isQueued && signs.includes("overflow") && ageMs > PATIENCE_MS) return { kind: "unsent" };
  if (handed.stage === "writing") {
    return !facts.isWriterAlive && ageMs > PATIENCE_MS ? { kind: "unsent" } : { kind: "same" };
  }

  // An idle Claude empties its queue at once. A change of status proves that it has not merely stalled.
  const { status, activeAt = 0, hasStopped } = receiver;
  const isGone = status === "idle" && !hasStopped && activeAt > handed.at && facts.now - activeAt > PATIENCE_MS;
  return isGone ? { kind: "ended", fate: "dropped" } : { kind: "same" };
}

/** A denial leaves no trace. All that shows is that the dialog has closed, and that no approval follows. */
function judgeHeld({ stage, stageAt, at }: Handover, { status, activeAt = 0 }: LiveReceiver, now: number): Progress {
  // Until the status changes, the dialog has yet to open.
  const isAnswered = !!status && status !== "waiting" && activeAt > at;
  if (!isAnswered || (stage !== "held" && stage !== "answered")) {
    return stage === "held" ? { kind: "same" } : { kind: "stage", stage: "held" };
  }
  if (stage === "held") return { kind: "stage", stage: "answered" };
  return now - stageAt > APPROVAL_MS ? { kind: "ended", fate: "denied" } : { kind: "same" };
}

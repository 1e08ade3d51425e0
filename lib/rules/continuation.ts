/** Decides whether a stopped turn is continued, and when, and writes the note that does it. */
import { backoffMs, type BackoffPolicy } from "./backoff.ts";
import { MINUTE_MS, SECOND_MS } from "./duration.ts";
import type { Fate } from "./mail.ts";
import { isStopped, type LastTurn } from "./outcome.ts";

/** `by-name` and `all` are commands, with and without a name. */
export type Asked = "by-name" | "all" | "setting";

/** The notes that this piece of work has had. `failures` counts only those after which the model said nothing. */
export interface EarlierNotes {
  crashes: number;
  failures: number;
  /** What became of the note for this very stop, if it had one. */
  fate?: Fate;
  /** The user has cancelled Claude Code's own wait for this limit. */
  isWaitCancelled?: boolean;
}

/** `needsUser` means that the work is stopped, and stays so. */
export type Continuation = { kind: "note"; dueAt: number } | { kind: "leave"; reason: string; needsUser: boolean };

const RETRY: BackoffPolicy = { fromCount: 0, firstMs: 20 * SECOND_MS, maxMs: 10 * MINUTE_MS };
const MAX_FAILED_NOTES = 6;
/** The API's clock may be a little behind ours. */
const PAST_RESET_MS = 3 * SECOND_MS;

/** Each note begins with one of these, by which the transcript tells how often the work has been continued. */
export const CRASH_NOTE = "Your last turn was cut off, because Claude Code was stopped or crashed.";
export const FAILURE_NOTE = "Your last turn was stopped before it finished, by ";

/** What to do about a conversation's last turn. */
export function planContinuation(turn: LastTurn, asked: Asked, earlier: EarlierNotes, now: number): Continuation {
  const leave = (reason: string): Continuation => ({ kind: "leave", reason, needsUser: true });
  if (!isStopped(turn.outcome)) return { kind: "leave", reason: `its last turn was ${turn.outcome}`, needsUser: false };
  const objection = asked === "setting" ? whyNotUnasked(earlier) : undefined;
  if (objection) return leave(objection);
  if (turn.outcome === "interrupted") {
    const mayBeCause = earlier.crashes > 0 && asked !== "by-name";
    return mayBeCause
      ? leave("this turn has twice ended in a crash, and may be the cause")
      : { kind: "note", dueAt: now };
  }
  const afterReset = turn.resetsAt ? turn.resetsAt + PAST_RESET_MS : 0;
  if (asked !== "setting") return { kind: "note", dueAt: Math.max(now, afterReset) };
  if (turn.outcome === "error" && !turn.isPassing) return leave("this error will not pass by itself");
  if (earlier.failures >= MAX_FAILED_NOTES) return leave(`${MAX_FAILED_NOTES} tries in a row have failed`);
  const isFirstLimit = turn.outcome === "limited" && !earlier.failures;
  return {
    kind: "note",
    dueAt: Math.max(afterReset, turn.at + (isFirstLimit ? 0 : backoffMs(earlier.failures, RETRY))),
  };
}

/** The setting looks at a stop again and again, and must not undo what its user or a hook has decided. */
function whyNotUnasked({ fate, isWaitCancelled }: EarlierNotes): string | undefined {
  if (isWaitCancelled) return "you have cancelled the wait for the limit";
  const isSettled = fate && fate !== "delivered" && fate !== "superseded";
  return isSettled ? `its note has ended as "${fate}"` : undefined;
}

/** The note for a stopped turn. It never repeats the prompt, which would have the work done twice. */
export function noteText({ outcome, error = "", cutCalls = [] }: LastTurn): string {
  const cause = outcome === "limited" ? "a usage limit, which has now been reset" : `an error (${error})`;
  const whatHappened = outcome === "interrupted" ? CRASH_NOTE : `${FAILURE_NOTE}${cause}.`;
  const calls = cutCalls.map((call) => `"${call}"`).join(", ");
  const halfDone = calls ? `This may be half done, or may not have run: ${calls}.` : "No tool call was under way.";
  const request = "Check what has already been done before you repeat anything, and then go on with the task.";
  return `${whatHappened} ${halfDone} ${request}`;
}

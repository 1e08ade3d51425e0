/** How long a turn took. The prompt's hook starts the clock, in the conversation's note. */
import { linesBackwards } from "../../lib/adapters/claude/transcript.ts";
import { isInterruption } from "../../lib/adapters/claude/turn.ts";
import { readNote, updateNote } from "./hook-notes.ts";
import { type HookReport, transcriptOfReport } from "./hook-report.ts";

/** The time from the start of the clock to the report's event. */
export function readTurnClock({ id, turn }: HookReport): number {
  return turn.at - (readNote(id).busyAt ?? turn.at);
}

/** Forgets when the turn began, unless the next turn has begun. */
export async function resetTurnClock({ id, turn }: HookReport): Promise<void> {
  await updateNote(id, ({ busyAt }) => busyAt !== undefined && busyAt <= turn.at ? { busyAt: undefined } : undefined);
}

/** Resets the clock, and returns how long the turn took. */
export async function stopTurnClock(report: HookReport): Promise<number> {
  const turnMs = readTurnClock(report);
  await resetTurnClock(report);
  // Esc fires no hook, so a later turn with no prompt, such as a "!" command's, would seem to have begun before the Esc.
  return wasInterruptedSince(report.turn.at - turnMs, report) ? 0 : turnMs;
}

function wasInterruptedSince(since: number, report: HookReport): boolean {
  const transcript = transcriptOfReport(report);
  if (!transcript) return false;
  for (const { entry } of linesBackwards(transcript)) {
    if (Date.parse(entry.timestamp ?? "") < since) return false;
    if (isInterruption(entry)) return true;
  }
  return false;
}

/** Decides when a kept conversation counts as crashing, and how long its next start waits. */
import { backoffLeftMs, type BackoffPolicy } from "../../lib/rules/backoff.ts";
import { HOUR_MS, MINUTE_MS } from "../../lib/rules/duration.ts";
import { type Conversation, isAsleep } from "../../lib/rules/model.ts";
import type { Notes, ShortStarts } from "./notes.ts";

/** A Claude that has run for this long did not crash on start-up. */
const STEADY_MS = 10 * MINUTE_MS;

const CRASH_BACKOFF: BackoffPolicy = { fromCount: 3, firstMs: 10 * MINUTE_MS, maxMs: 4 * HOUR_MS };

/** Whether the keeper's latest start ran for long enough, or was ended by the user or by a reboot. */
export function hasLasted(
  starts: ShortStarts,
  record: Conversation | undefined,
  { now, bootedAt }: { now: number; bootedAt: number },
): boolean {
  if (starts.at < bootedAt) return true;
  if (!record) return false;
  const { ended } = record;
  // After a start that failed, the record's ending is that of an earlier run.
  if (ended && starts.error) return false;
  if (ended?.reason === "exited" || ended?.reason === "pane closed" || isAsleep(record)) return true;
  return (ended?.at ?? now) - starts.at > STEADY_MS;
}

/** How long the next start must still wait. */
export function crashWaitMs({ starts }: Notes, now: number): number {
  return starts ? backoffLeftMs(starts, CRASH_BACKOFF, now) : 0;
}

/** Why the keeper does not start a conversation, if that conversation is backing off. */
export function describeBackoff(name: string, notes: Notes, now: number): string | undefined {
  const minutes = Math.ceil(crashWaitMs(notes, now) / MINUTE_MS);
  if (!minutes || !notes.starts) return undefined;
  const { count, error } = notes.starts;
  const reason = `it keeps crashing (${count} starts in a row), so it is backing off for ${minutes} min`;
  const sentence = `${reason} ("claude-keep resume ${name}" ends that)`;
  return error ? `${sentence}. ${error}` : sentence;
}

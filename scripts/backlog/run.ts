/** Decides which run a call belongs to, and when a run has reached its bounds. */
import { UsageError } from "../../lib/basics/cli/errors.ts";
import { HOUR_MS, parseDurationMs } from "../../lib/rules/duration.ts";
import { counted } from "../../lib/rules/text.ts";
import type { GivenBounds, Run } from "./model.ts";

/** The wake-up that a runner gets with its work. It catches a tick that has stalled. */
export const WORK_WAKE_SECONDS = 1200;

/** After a run has been silent this long past its tick, a call that does not say `--continue` begins another. */
const LAPSE_MS = HOUR_MS;

/** The time that `--until` means: "8h" is from now, "7:00" is the next time that the clock shows it, a date is local. */
export function parseUntil(text: string, now: number): number {
  const time = timeAfterDuration(text, now) ?? nextClockTime(text, now) ?? timeOfDate(text);
  if (time === undefined || !Number.isFinite(time)) {
    throw new UsageError(`--until takes 7:00, 8h or 2026-03-14T07:00, not "${text}"`);
  }
  return time;
}

function timeAfterDuration(text: string, now: number): number | undefined {
  const durationMs = parseDurationMs(text);
  return durationMs === undefined ? undefined : now + durationMs;
}

function nextClockTime(text: string, now: number): number | undefined {
  const [, hour, minute] = text.match(/^([01]?\d|2[0-3]):([0-5]\d)$/) ?? [];
  if (!hour) return undefined;
  const date = new Date(now);
  date.setHours(Number(hour), Number(minute), 0, 0);
  if (date.getTime() <= now) date.setDate(date.getDate() + 1);
  return date.getTime();
}

function timeOfDate(text: string): number | undefined {
  // JavaScript reads a date with no time as UTC, and a date with a time as local.
  if (/^\d{4}-\d\d-\d\d$/.test(text)) return Date.parse(`${text}T00:00`);
  return /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : undefined;
}

/** A run that begins now. It throws if a bound is not valid. */
export function newRun(given: GivenBounds, now: number): Run {
  if (given.maxItems !== undefined && !/^[1-9]\d*$/.test(given.maxItems)) {
    throw new UsageError(`--max-items takes a number from 1, not "${given.maxItems}"`);
  }
  const until = given.until === undefined ? undefined : parseUntil(given.until, now);
  return { given, until, taken: [], dueAt: now };
}

/** What a call says of the run that it wants. */
export interface RunRequest {
  given: GivenBounds;
  /** The call is a later tick of a run, so it begins no new run. */
  continues?: boolean;
}

/** The run that a call belongs to: the stored one, or a new one. */
export function runFor(stored: Run | undefined, { given, continues }: RunRequest, now: number): Run {
  const fresh = newRun(given, now);
  if (!stored) return fresh;
  if (continues) return stored;
  if (!isLive(stored, now)) return fresh;
  // New bounds begin a new run, which the timer keeps going if it kept the old one.
  return changesBounds(given, stored) ? { ...fresh, kept: stored.kept } : stored;
}

function isLive({ ended, kept, dueAt }: Run, now: number): boolean {
  if (ended) return false;
  return kept !== undefined || now < dueAt + LAPSE_MS;
}

function changesBounds({ maxItems, until }: GivenBounds, { given }: Run): boolean {
  if (maxItems && maxItems !== given.maxItems) return true;
  return until !== undefined && until !== given.until;
}

/** Whether the run's `--until` has passed. */
export function isPastUntil({ until }: Run, now: number): boolean {
  return until !== undefined && now >= until;
}

/** Why the run takes no more items, or `undefined` if it may take another. */
export function boundReached(run: Run, now: number): string | undefined {
  const { given, taken } = run;
  if (isPastUntil(run, now)) return "its time is up";
  if (given.maxItems && taken.length >= Number(given.maxItems)) {
    return `it has had its ${counted(taken.length, "item")}`;
  }
  return undefined;
}

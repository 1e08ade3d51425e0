/** A run and its bounds. */
import { UsageError } from "../../lib/basics/cli/errors.ts";
import { counted } from "../../lib/rules/text.ts";
import type { Run } from "./model.ts";

/** After a run has been silent this long past its tick, a call that does not say `--continue` begins another. */
const LAPSE_MS = 3_600_000;
const UNIT_MS = { m: 60_000, h: 3_600_000, d: 86_400_000 };

/** "7:00" is the next time that it is, "8h" is from now, and a date is local. */
export function parseUntil(text: string, now: number): number {
  const [, count, unit] = text.toLowerCase().match(/^(\d+(?:\.\d+)?)([mhd])$/) ?? [];
  if (unit) return now + Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS];
  const [, hour, minute] = text.match(/^([01]?\d|2[0-3]):([0-5]\d)$/) ?? [];
  const date = new Date(hour ? now : /^\d{4}-\d\d-\d\d/.test(text) ? text.length > 10 ? text : `${text}T00:00` : NaN);
  if (hour && date.setHours(Number(hour), Number(minute), 0, 0) <= now) date.setDate(date.getDate() + 1);
  if (isNaN(date.getTime())) throw new UsageError(`--until takes 7:00, 8h or 2026-03-14T07:00, not "${text}"`);
  return date.getTime();
}

/** The run that a call belongs to: the stored one, or a new one. */
export function runFor(stored: Run | undefined, given: Run["given"], continues: boolean, now: number): Run {
  if (given.maxItems !== undefined && !/^[1-9]\d*$/.test(given.maxItems)) {
    throw new UsageError(`--max-items takes a number from 1, not "${given.maxItems}"`);
  }
  const until = given.until === undefined ? undefined : parseUntil(given.until, now);
  const isLive = stored && !stored.ended && (!!stored.kept || now < stored.dueAt + LAPSE_MS);
  const differs = (["maxItems", "until"] as const).some((key) => given[key] && given[key] !== stored?.given[key]);
  if (stored && (continues || (isLive && !differs))) return stored;
  return { given, until, taken: [], dueAt: now, kept: isLive ? stored.kept : undefined };
}

export function isOverdue({ until }: Run): boolean {
  return Date.now() >= (until ?? Infinity);
}

/** Why the run takes no more items. */
export function boundReached(run: Run): string | undefined {
  if (isOverdue(run)) return "its time is up";
  if (run.taken.length >= Number(run.given.maxItems)) return `it has had its ${counted(run.taken.length, "item")}`;
}

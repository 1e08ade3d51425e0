/** The value of `--since`. */
import { parseDurationMs } from "../../../lib/rules/duration.ts";

const DATE = /^\d{4}-\d\d-\d\d$/;
const DATE_AND_TIME = /^\d{4}-\d\d-\d\dT/;

/** The time, in epoch milliseconds, of a date, a date and time, or a duration before `now`; else `undefined`. */
export function parseSince(text: string, now: number): number | undefined {
  const agoMs = parseDurationMs(text);
  if (agoMs !== undefined) return now - agoMs;
  // Date.parse takes a bare date as UTC, but a date with a time as local.
  const dateAndTime = DATE.test(text) ? `${text}T00:00` : text;
  const at = DATE_AND_TIME.test(dateAndTime) ? Date.parse(dateAndTime) : NaN;
  return Number.isNaN(at) ? undefined : at;
}

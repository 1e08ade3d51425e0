/** The one grammar for a length of time: "90s", "5m", "1.5h", "2 days", "1w" or "1h30m", in any letter case. */

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** The longest delay that `setTimeout` takes. It would run a longer one at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

const UNITS: [RegExp, number][] = [
  [/^(s|secs?|seconds?)$/, SECOND_MS],
  [/^(m|mins?|minutes?)$/, MINUTE_MS],
  [/^(h|hrs?|hours?)$/, HOUR_MS],
  [/^(d|days?)$/, DAY_MS],
  [/^(w|weeks?)$/, 7 * DAY_MS],
];
const NUMBER = /^\d+(\.\d+)?$/;
const PART = /(\d+(?:\.\d+)?) *([a-z]+) */gy;

/** Milliseconds, or `undefined` if the text is no duration. A number with no unit is valid only with `bareUnitMs`. */
export function parseDurationMs(text: string, bareUnitMs?: number): number | undefined {
  const typed = text.trim().toLowerCase();
  if (NUMBER.test(typed)) return bareUnitMs && Math.round(Number(typed) * bareUnitMs);
  const parts = [...typed.matchAll(PART)];
  if (!typed || parts.map(([part]) => part).join("") !== typed) return undefined;
  let totalMs = 0;
  for (const [, amount, unit] of parts) {
    const unitMs = UNITS.find(([names]) => names.test(unit))?.[1];
    if (!unitMs) return undefined;
    totalMs += Number(amount) * unitMs;
  }
  return Math.round(totalMs);
}

/** A length of time in its largest whole unit: "45s", "12m", "3h" or "2d". */
export function formatDuration(lengthMs: number): string {
  if (lengthMs >= DAY_MS) return `${Math.floor(lengthMs / DAY_MS)}d`;
  if (lengthMs >= HOUR_MS) return `${Math.floor(lengthMs / HOUR_MS)}h`;
  if (lengthMs >= MINUTE_MS) return `${Math.floor(lengthMs / MINUTE_MS)}m`;
  return `${Math.floor(Math.max(0, lengthMs) / SECOND_MS)}s`;
}

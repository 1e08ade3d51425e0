/** When a job runs, in local time. */
import { UsageError } from "../../lib/basics/cli/errors.ts";
import { MINUTE_MS, parseDurationMs } from "../../lib/rules/duration.ts";

/** Each of these minutes, in each of these hours. */
export interface TimesOfDay {
  hours: number[];
  minutes: number[];
}

/** A weekly timetable. */
export interface Timetable {
  times: TimesOfDay[];
  /** Sunday is 0. */
  days: number[];
}

/** The values of `--at`, `--every` and `--on`. */
export interface TimetableFlags {
  at?: string;
  every?: string;
  on?: string;
}

export const DAY_NAMES = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
export const DAYS_IN_WEEK = 7;
export const HOURS_IN_DAY = 24;
export const MINUTES_IN_HOUR = 60;
const MINUTES_IN_DAY = HOURS_IN_DAY * MINUTES_IN_HOUR;

/** Reads `--at 9:00,17:30` or `--every 30m`, and `--on mon-fri`. */
export function parseTimetable(flags: TimetableFlags): Timetable {
  const times = parseTimes(flags);
  if (flags.on === undefined) return { times, days: range(DAYS_IN_WEEK) };
  const days = new Set(flags.on.split(",").flatMap(parseDayRange));
  return { times, days: [...days].sort() };
}

/** Reads `--interval`, as minutes. */
export function parseIntervalMinutes(text: string): number {
  const minutes = parseWholeMinutes(text);
  if (minutes && minutes <= MINUTES_IN_DAY) return minutes;
  throw new UsageError(`--interval takes whole minutes from 1 to 1440, such as 5, 30m or 1h, not "${text}"`);
}

/** A timetable for every so many minutes from midnight; none if the times would differ from hour to hour or day to day. */
export function timetableForEvery(minutes: number): Timetable | undefined {
  const days = range(DAYS_IN_WEEK);
  if (MINUTES_IN_HOUR % minutes === 0) {
    return { times: [{ hours: range(HOURS_IN_DAY), minutes: range(MINUTES_IN_HOUR, minutes) }], days };
  }
  const hours = minutes / MINUTES_IN_HOUR;
  if (!Number.isInteger(hours) || HOURS_IN_DAY % hours !== 0) return undefined;
  return { times: [{ hours: range(HOURS_IN_DAY, hours), minutes: [0] }], days };
}

/** A field as cron and systemd write it. `possible` is the number of values that the field can have. */
export function calendarField(values: number[], possible: number): string {
  return values.length === possible ? "*" : values.join(",");
}

function parseTimes({ at, every }: TimetableFlags): TimesOfDay[] {
  if (at !== undefined && every === undefined) return at.split(",").map(parseClockTime);
  if (every !== undefined && at === undefined) return parseEvery(every);
  throw new UsageError("Give either --at or --every");
}

function parseClockTime(text: string): TimesOfDay {
  const [, hour, minute] = text.trim().match(/^([01]?\d|2[0-3]):([0-5]\d)$/) ?? [];
  if (!hour) throw new UsageError(`--at takes times from 0:00 to 23:59, not "${text}"`);
  return { hours: [Number(hour)], minutes: [Number(minute)] };
}

function parseEvery(text: string): TimesOfDay[] {
  const minutes = parseWholeMinutes(text);
  const timetable = minutes && timetableForEvery(minutes);
  if (timetable) return timetable.times;
  throw new UsageError(`--every takes minutes that divide an hour or hours that divide a day (15m, 2h), not "${text}"`);
}

/** A number with no unit means minutes. */
function parseWholeMinutes(text: string): number | undefined {
  const durationMs = parseDurationMs(text, MINUTE_MS);
  if (durationMs === undefined || durationMs % MINUTE_MS !== 0) return undefined;
  return durationMs / MINUTE_MS;
}

/** Reads one day, or a range, which may run over the end of the week: "fri-mon". */
function parseDayRange(text: string): number[] {
  const spelledOut = text.trim().toLowerCase().replace(/^weekdays$/, "mon-fri").replace(/^weekends?$/, "sat-sun");
  const ends = spelledOut.split(/-|\.\./).map(dayNumber);
  if (ends.includes(-1) || ends.length > 2) throw new UsageError(`--on takes days such as mon-fri,sun, not "${text}"`);
  const [first, last = first] = ends;
  const length = (last - first + DAYS_IN_WEEK) % DAYS_IN_WEEK + 1;
  return range(length).map((offset) => (first + offset) % DAYS_IN_WEEK);
}

/** The day whose name begins with the word, or -1. One letter could stand for two days. */
function dayNumber(word: string): number {
  if (word.length < 2) return -1;
  return DAY_NAMES.findIndex((name) => name.toLowerCase().startsWith(word));
}

/** The multiples of `step` from 0 up to, but without, `end`. */
function range(end: number, step = 1): number[] {
  return Array.from({ length: end / step }, (_, index) => index * step);
}

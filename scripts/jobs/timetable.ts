/** When a scheduled prompt is sent, in local time. */
import { UsageError } from "../../lib/basics/cli/errors.ts";

export interface Timetable {
  /** Each is every one of its minutes in every one of its hours. */
  times: { hours: number[]; minutes: number[] }[];
  /** Sunday is 0. */
  days: number[];
}

export const DAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

function steps(below: number, step = 1): number[] {
  return Array.from({ length: below / step }, (_, index) => index * step);
}

/** Reads `--at 9:00,17:30` or `--every 30m`, and `--on mon-fri`. */
export function parseTimetable({ at, every, on }: { at?: string; every?: string; on?: string }): Timetable {
  if ((at === undefined) === (every === undefined)) throw new UsageError("Give either --at or --every");
  const times = at === undefined ? [parseEvery(every!)] : at.split(",").map(parseTime);
  return { times, days: on === undefined ? steps(7) : [...new Set(on.split(",").flatMap(parseDays))].sort() };
}

function parseTime(text: string): Timetable["times"][number] {
  const [, hour, minute] = text.trim().match(/^([01]?\d|2[0-3]):([0-5]\d)$/) ?? [];
  if (!hour) throw new UsageError(`--at takes times from 0:00 to 23:59, not "${text}"`);
  return { hours: [Number(hour)], minutes: [Number(minute)] };
}

function parseEvery(text: string): Timetable["times"][number] {
  const [, count, unit = "m"] = text.trim().toLowerCase().match(/^(\d+) *(?:(m|h)(?:in|inutes?|ours?)?)?$/) ?? [];
  const minutes = Number(count) * (unit === "h" ? 60 : 1);
  if (60 % minutes === 0) return { hours: steps(24), minutes: steps(60, minutes) };
  if (minutes % 60 === 0 && 1440 % minutes === 0) return { hours: steps(24, minutes / 60), minutes: [0] };
  throw new UsageError(`--every takes minutes that divide an hour or hours that divide a day (15m, 2h), not "${text}"`);
}

function parseDays(text: string): number[] {
  const range = text.trim().toLowerCase().replace(/^weekdays$/, "mon-fri").replace(/^weekends?$/, "sat-sun");
  const ends = range.split(/-|\.\./)
    .map((word) => word.length < 2 ? -1 : DAYS.findIndex((day) => day.toLowerCase().startsWith(word)));
  if (ends.includes(-1) || ends.length > 2) throw new UsageError(`--on takes days such as mon-fri,sun, not "${text}"`);
  return steps((ends.at(-1)! - ends[0] + 7) % 7 + 1).map((offset) => (ends[0] + offset) % 7);
}

/** A field as cron and systemd write it. `all` is how many values it could have. */
export function listOf(values: number[], all: number): string {
  return values.length === all ? "*" : values.join(",");
}

/** Jobs as lines for a crontab, which only the user edits. */
import process from "node:process";
import { UsageError } from "../../lib/basics/cli/errors.ts";
import { findProgram, run } from "../../lib/basics/programs.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { type Job, jobCommandLine, jobEnvironment } from "./job.ts";
import {
  calendarField,
  DAYS_IN_WEEK,
  HOURS_IN_DAY,
  MINUTES_IN_HOUR,
  type Timetable,
  timetableForEvery,
} from "./timetable.ts";

/** The words of Vixie's cron and its heirs, macOS's among them; of BusyBox; and of any to a user who may have none. */
const NO_CRONTAB = /no crontab for|No such file|not allowed to use/;

/** The job's lines. Each ends in a comment with the job's name, by which `isInCrontab` finds it. */
export function cronLines(job: Job): string[] {
  const command = cronCommand(job);
  return cronTimes(job).map((time) => `${time} ${command} >/dev/null # ${job.name}`);
}

/** Whether the user has added the job's line. */
export function isInCrontab({ name }: Job): boolean {
  return readCrontab().some((line) => line.endsWith(`# ${name}`));
}

/** The lines of the user's crontab, without comments. It throws if cron does not say what they are. */
export function readCrontab(): string[] {
  const crontab = findProgram("crontab");
  if (!crontab) return [];
  const { ok, stdout, stderr } = run([crontab, "-l"], { env: { ...process.env, LC_ALL: "C" } });
  if (!ok && !NO_CRONTAB.test(stderr)) throw new Error(`"crontab -l" failed: ${stderr.trim()}`);
  return stdout.split("\n").map((line) => line.trim()).filter((line) => line && !line.startsWith("#"));
}

function cronCommand(job: Job): string {
  // cron limits a line's length, so PATH is left out: our commands read the one that the installer stored.
  const { PATH: _, ...variables } = jobEnvironment("C.UTF-8");
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${quoteShell(value)}`);
  const command = [...assignments, ...jobCommandLine(job).map(quoteShell)].join(" ");
  if (/\n|\\\\/.test(command)) throw new Error("Cannot write a cron line with a line break or a backslash in a path");
  // cron reads a bare "%" as a line break.
  return command.replaceAll("%", "\\%");
}

function cronTimes(job: Job): string[] {
  const timetable = timetableOf(job);
  if (!timetable) return ["@reboot"];
  const days = calendarField(timetable.days, DAYS_IN_WEEK);
  return timetable.times.map(({ hours, minutes }) =>
    `${calendarField(minutes, MINUTES_IN_HOUR)} ${calendarField(hours, HOURS_IN_DAY)} * * ${days}`
  );
}

function timetableOf({ timetable, everyMinutes }: Job): Timetable | undefined {
  if (!everyMinutes) return timetable;
  const repeating = timetableForEvery(everyMinutes);
  if (repeating) return repeating;
  throw new UsageError(`cron cannot run a job every ${everyMinutes} minutes, which divide neither an hour nor a day`);
}

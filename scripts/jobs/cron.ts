/** Jobs as lines for a crontab, which only the user edits. */
import { UsageError } from "../../lib/basics/cli/errors.ts";
import { runChecked } from "../../lib/basics/programs.ts";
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

/** The job's lines. Each ends in a comment with the job's name, by which `isInCrontab` finds it. */
export function cronLines(job: Job): string[] {
  const command = cronCommand(job);
  return cronTimes(job).map((time) => `${time} ${command} >/dev/null # ${job.name}`);
}

/** Whether the user has added the job's line. */
export function isInCrontab({ name }: Job): boolean {
  try {
    const lines = runChecked("crontab", "-l").split("\n");
    return lines.some((line) => !line.startsWith("#") && line.endsWith(`# ${name}`));
  } catch {
    // crontab is missing, or it fails because the user has no crontab.
    return false;
  }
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

/** Jobs as lines for a crontab, which is the user's to edit. */
import { UsageError } from "../../lib/basics/cli/errors.ts";
import { runChecked } from "../../lib/basics/programs.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { argvOf, type Job, jobEnvironment } from "./job.ts";
import { listOf, parseTimetable, type Timetable } from "./timetable.ts";

function timetableOf({ timetable, everyMinutes }: Job): Timetable | undefined {
  try {
    return everyMinutes ? parseTimetable({ every: `${everyMinutes}m` }) : timetable;
  } catch {
    throw new UsageError(`cron cannot run a job every ${everyMinutes} minutes, which divide neither an hour nor a day`);
  }
}

/** The job's lines. Their length is limited, so the commands find `PATH` where the installer stored it. */
export function cronLines(job: Job): string[] {
  const { PATH: _, ...variables } = jobEnvironment("C.UTF-8");
  const words = [
    ...Object.entries(variables).map(([name, value]) => `${name}=${quoteShell(value)}`),
    ...argvOf(job).map(quoteShell),
  ].join(" ");
  if (/\n|\\\\/.test(words)) throw new Error("Cannot write a cron line with a line break or a backslash in a path");
  const { times, days = [] } = timetableOf(job) ?? {};
  const when = times?.map(({ hours, minutes }) => `${listOf(minutes, 60)} ${listOf(hours, 24)} * * ${listOf(days, 7)}`);
  return (when ?? ["@reboot"]).map((time) => `${time} ${words.replaceAll("%", "\\%")} >/dev/null # ${job.name}`);
}

/** Whether the user has added the job's line. */
export function isInCrontab({ name }: Job): boolean {
  try {
    return runChecked("crontab", "-l").split("\n").some((line) => /^[^#]/.test(line) && line.endsWith(`# ${name}`));
  } catch {
    return false;
  }
}

/** Jobs as systemd user units. */
import { join } from "node:path";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { xdg } from "../../lib/basics/paths.ts";
import { findProgram, runChecked } from "../../lib/basics/programs.ts";
import { quoteUnit } from "../../lib/rules/quote.ts";
import {
  currentUid,
  type Job,
  jobCommandLine,
  jobEnvironment,
  type JobFile,
  type JobState,
  type Manager,
} from "./job.ts";
import { TEMPLATES } from "./templates.ts";
import { calendarField, DAY_NAMES, DAYS_IN_WEEK, HOURS_IN_DAY, MINUTES_IN_HOUR, type Timetable } from "./timetable.ts";

/** The minutes from a timer's start to its first run. */
const FIRST_DELAY = /(?<=^OnActiveSec=)\d+(?=min)/m;

/** The service manager of Linux. */
export const systemd: Manager = {
  name: "systemd",
  program: "systemctl",
  files: unitFiles,
  enable: enableUnit,
  disable: disableUnit,
  state: unitState,
};

/** Where the user's unit of that name goes. */
export function unitPath(name: string): string {
  return join(xdg("XDG_CONFIG_HOME", ".config"), "systemd/user", name);
}

function unitFiles(job: Job): JobFile[] {
  const { service, timer } = TEMPLATES[job.template];
  const files = [{ path: unitPath(`${job.name}.service`), text: serviceText(service, job) }];
  if (timer) files.push({ path: unitPath(`${job.name}.timer`), text: timerText(timer, job) });
  return files;
}

function serviceText(template: string, job: Job): string {
  // systemd expands "$" in a command, but not in the value of a variable.
  const words = jobCommandLine(job).map((word) => quoteUnit(word.split("$").join("$$")));
  const variables = Object.entries(jobEnvironment("C.UTF-8")).map(([name, value]) => quoteUnit(`${name}=${value}`));
  const withCommand = setDirective(template, "ExecStart", [words.join(" ")]);
  return setDirective(withCommand, "Environment", variables);
}

function timerText(template: string, { timetable, everyMinutes }: Job): string {
  if (timetable) return setDirective(template, "OnCalendar", calendarEvents(timetable));
  if (!everyMinutes) return template;
  const withInterval = setDirective(template, "OnUnitActiveSec", [`${everyMinutes}min`]);
  return withInterval.replace(FIRST_DELAY, (minutes) => String(Math.min(Number(minutes), everyMinutes)));
}

/** Replaces the directive's line with one line for each value. */
function setDirective(unit: string, directive: string, values: string[]): string {
  const lines = values.map((value) => `${directive}=${value}`);
  return unit.replace(new RegExp(`^${directive}=.*`, "m"), () => lines.join("\n"));
}

function calendarEvents({ times, days }: Timetable): string[] {
  const dayNames = days.map((day) => DAY_NAMES[day].slice(0, 3));
  const onDays = days.length < DAYS_IN_WEEK ? `${dayNames.join(",")} ` : "";
  return times.map(({ hours, minutes }) =>
    `${onDays}*-*-* ${calendarField(hours, HOURS_IN_DAY)}:${calendarField(minutes, MINUTES_IN_HOUR)}:00`
  );
}

function hasTimer({ template }: Job): boolean {
  return TEMPLATES[template].timer !== undefined;
}

/** The unit that is enabled: the timer, if the job has one. */
function mainUnit(job: Job): string {
  return `${job.name}.${hasTimer(job) ? "timer" : "service"}`;
}

function enableUnit(job: Job): void {
  systemctl("daemon-reload");
  systemctl("enable", mainUnit(job));
  if (hasTimer(job)) systemctl("restart", mainUnit(job));
}

/** Only a timer is stopped. A service that is running may be in the middle of a restore. */
function disableUnit(job: Job): void {
  if (hasTimer(job)) systemctl("disable", "--now", mainUnit(job));
  else systemctl("disable", mainUnit(job));
}

function unitState(job: Job): JobState {
  const isTimerStopped = hasTimer(job) && readProperty(mainUnit(job), "ActiveState") !== "active";
  const hasFailed = readProperty(`${job.name}.service`, "ActiveState") === "failed";
  const isEnabled = readProperty(mainUnit(job), "UnitFileState") === "enabled";
  return {
    state: isEnabled && !isTimerStopped ? "active" : "inactive",
    detail: hasFailed ? `its last run failed (journalctl --user -u ${job.name})` : "",
  };
}

function readProperty(unit: string, property: string): string {
  return systemctl("show", "--value", `--property=${property}`, unit).trim();
}

function systemctl(...args: string[]): string {
  return runChecked("systemctl", "--user", ...args);
}

/** Whether the user's units start at boot, and keep running after the last logout; `undefined` if logind is silent. */
function isLingering(): boolean | undefined {
  if (!findProgram("loginctl")) return false;
  try {
    return runChecked("loginctl", "show-user", currentUid(), "--property=Linger").includes("=yes");
  } catch (error) {
    // For a user with no session, loginctl says "no" by failing.
    return messageOf(error).includes("not logged in or lingering") ? false : undefined;
  }
}

/** A sentence for the user, unless lingering is known to be on. */
export function lingeringProblem(): string | undefined {
  const lingers = isLingering();
  if (lingers === undefined) return "loginctl did not say whether jobs run with nobody logged in";
  return lingers ? undefined : "Lingering is off, so jobs run only while you are logged in";
}

/** Turns lingering on, or tells the user how to. */
export function enableLingering(): void {
  if (isLingering()) return;
  try {
    runChecked("loginctl", "--no-ask-password", "enable-linger", currentUid());
    console.log('Lingering is now on, so jobs run with nobody logged in ("loginctl disable-linger" undoes that)');
  } catch {
    warn('Until you run "sudo loginctl enable-linger $USER", jobs may run only while you are logged in');
  }
}

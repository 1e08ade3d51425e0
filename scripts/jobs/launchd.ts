/** Jobs as LaunchAgents. */
import { dirname, join } from "node:path";
import { makeDir } from "../../lib/basics/files.ts";
import { home, tilde } from "../../lib/basics/paths.ts";
import { NoAnswer, requireProgram, run, runChecked } from "../../lib/basics/programs.ts";
import { waitFor } from "../../lib/basics/wait.ts";
import { quoteXml } from "../../lib/rules/quote.ts";
import {
  currentUid,
  type Job,
  jobCommandLine,
  jobEnvironment,
  type JobState,
  type Manager,
  runsAtLogin,
} from "./job.ts";
import { isListedAsDisabled, parseService, type Service } from "./launchctl.ts";
import { TEMPLATES } from "./templates.ts";
import { DAYS_IN_WEEK, HOURS_IN_DAY, type Timetable } from "./timetable.ts";

const NO_LOGIN = "you are not logged in at the Mac's screen, and its agents run only while you are";
/** launchd gives a running job up to 20 s between SIGTERM and SIGKILL. */
const UNLOAD_TIMEOUT_MS = 25_000;
const UNLOAD_POLL_MS = 100;
/** The value under a top-level key of a template. The first group is the key. */
const TOP_LEVEL_VALUE = /(?<=^ {2}<key>(\w+)<\/key>\n {2})<(\w+)>.*?<\/\2>/gms;

/** The service manager of macOS. */
export const launchd: Manager = {
  name: "launchd",
  program: "launchctl",
  files: (job) => [{ path: plistPath(job), text: plistText(job) }],
  enable: load,
  disable: unload,
  state: agentState,
};

async function load(job: Job): Promise<void> {
  makeDir(dirname(logPath(job)));
  if (readService(job).kind === "no login") throw new Error(NO_LOGIN);
  runChecked("launchctl", "enable", serviceTarget(job));
  // With RunAtLoad, to load a job is to run it. launchd reads the plist by itself at the next login.
  if (runsAtLogin(job)) return;
  await unload(job);
  runChecked("launchctl", "bootstrap", userDomain(), plistPath(job));
}

async function unload(job: Job): Promise<void> {
  const isGone = (): boolean => readService(job).kind !== "loaded";
  if (isGone()) return;
  runChecked("launchctl", "bootout", serviceTarget(job));
  // launchd refuses to load a job that it is still unloading.
  if (!await waitFor(isGone, UNLOAD_TIMEOUT_MS, UNLOAD_POLL_MS)) {
    throw new NoAnswer("launchctl", `launchd is still unloading ${labelOf(job)} (try again in a moment)`);
  }
}

function agentState(job: Job): JobState {
  const service = readService(job);
  if (service.kind === "no login") return { state: "inactive", detail: NO_LOGIN };
  if (isListedAsDisabled(labelOf(job), runChecked("launchctl", "print-disabled", userDomain()))) {
    return { state: "inactive", detail: "it is switched off in launchd, or under Login Items in System Settings" };
  }
  if (service.kind === "not loaded") {
    return runsAtLogin(job) ? { state: "active", detail: "" } : { state: "inactive", detail: "it is not loaded" };
  }
  const { failure } = service;
  return { state: "active", detail: failure ? `its last run failed (${failure}; see ${tilde(logPath(job))})` : "" };
}

function readService(job: Job): Service {
  return parseService(run([requireProgram("launchctl"), "print", serviceTarget(job)]));
}

function labelOf({ name }: Job): string {
  return `local.${name}`;
}

function userDomain(): string {
  return `gui/${currentUid()}`;
}

function serviceTarget(job: Job): string {
  return `${userDomain()}/${labelOf(job)}`;
}

function plistPath(job: Job): string {
  return join(home(), "Library/LaunchAgents", `${labelOf(job)}.plist`);
}

function logPath({ name }: Job): string {
  return join(home(), "Library/Logs", `${name}.log`);
}

/** The template, with the job's value under each key that the template has. */
function plistText(job: Job): string {
  const variables = Object.entries(jobEnvironment("en_US.UTF-8"));
  const values: Record<string, string> = {
    Label: xmlString(labelOf(job)),
    ProgramArguments: xmlBlock("array", jobCommandLine(job).map(xmlString)),
    EnvironmentVariables: xmlBlock("dict", variables.map(([name, value]) => `<key>${name}</key>${xmlString(value)}`)),
    StartInterval: `<integer>${(job.everyMinutes ?? 0) * 60}</integer>`,
    StartCalendarInterval: xmlBlock("array", job.timetable ? calendarEntries(job.timetable) : []),
    StandardOutPath: xmlString(logPath(job)),
    StandardErrorPath: xmlString(logPath(job)),
  };
  const template = TEMPLATES[job.template].plist.replace(" By hand, replace USER.", "");
  return template.replace(TOP_LEVEL_VALUE, (original, key) => values[key] ?? original);
}

/** launchd takes no lists, so each time gets an entry. A key that is left out matches every value. */
function calendarEntries({ times, days }: Timetable): string[] {
  const dayKeys = days.length === DAYS_IN_WEEK ? [""] : integerKeys("Weekday", days);
  const entries: string[] = [];
  for (const { hours, minutes } of times) {
    const hourKeys = hours.length === HOURS_IN_DAY ? [""] : integerKeys("Hour", hours);
    const timeKeys = hourKeys.flatMap((hour) => integerKeys("Minute", minutes).map((minute) => hour + minute));
    for (const day of dayKeys) entries.push(...timeKeys.map((time) => `<dict>${day}${time}</dict>`));
  }
  return entries;
}

function integerKeys(key: string, values: number[]): string[] {
  return values.map((value) => `<key>${key}</key><integer>${value}</integer>`);
}

function xmlString(text: string): string {
  return `<string>${quoteXml(text)}</string>`;
}

function xmlBlock(tag: string, children: string[]): string {
  const lines = children.map((child) => `    ${child}\n`);
  return `<${tag}>\n${lines.join("")}  </${tag}>`;
}

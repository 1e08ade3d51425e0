/** The standing jobs: `claude-kit service`. None of them sends a prompt. */
import { UsageError, warn } from "../../lib/basics/cli/errors.ts";
import { printTable } from "../../lib/basics/cli/table.ts";
import { didYouMean } from "../../lib/rules/text.ts";
import { installJobs, type InstallOptions, isForeignUnit, stateOf, uninstallJob } from "./install.ts";
import type { Job } from "./job.ts";
import { type InstalledJob, readJobRecord } from "./records.ts";
import { lingeringProblem, unitPath } from "./systemd.ts";
import { parseIntervalMinutes } from "./timetable.ts";

/** Each standing job, by the key that the user types. */
export const SERVICES: Record<string, Job> = {
  restore: defineService("claude-restore", ["claude-restore"]),
  "ensure-session": defineService("claude-ensure-session", ["ensure-session", "main"]),
  keep: defineService("claude-keep-restore", ["claude-keep", "restore"], 5),
  snapshot: defineService("claude-snapshot", ["claude-snapshot", "save"], 15),
};

interface ServiceOptions extends InstallOptions {
  interval?: string;
  /** The projects for the `ensure-session` job. */
  projects?: string[];
}

/** One row of `claude-kit service status`. */
interface ServiceStatus {
  job: string;
  state: "active" | "inactive" | "not installed" | "unknown";
  when: string;
  manager: string | null;
  files: string[];
  detail: string;
}

function defineService(name: string, command: string[], everyMinutes?: number): Job {
  return { name, template: name, command, everyMinutes };
}

/** Installs jobs, and returns the exit status. An installed job keeps its interval and projects unless they are given. */
export function installServices(words: string[], options: ServiceOptions): Promise<number> {
  const { interval, projects } = options;
  const minutes = interval === undefined ? undefined : parseIntervalMinutes(interval);
  const jobs = selectKeys(words).map((key) => {
    const record = readJobRecord(SERVICES[key].name);
    const job: Job = record.kind === "valid" ? record.value : SERVICES[key];
    if (key === "ensure-session" && projects) return { ...job, command: ["ensure-session", ...projects] };
    if (job.everyMinutes && minutes) return { ...job, everyMinutes: minutes };
    return job;
  });
  return installJobs(jobs, options);
}

/** Removes jobs. A job whose record cannot be read stays, and is reported as an error once the others are gone. */
export async function uninstallServices(words: string[], { dryRun }: InstallOptions): Promise<void> {
  const jobs: InstalledJob[] = [];
  const problems: string[] = [];
  for (const key of selectKeys(words)) {
    const record = readJobRecord(SERVICES[key].name);
    const foreign = findForeignJob(key);
    if ("problem" in record) problems.push(record.problem);
    else if (foreign) jobs.push(foreign);
    else if (record.kind === "valid") jobs.push(record.value);
  }
  for (const job of jobs) {
    if (dryRun) console.log(`Would remove ${job.name}`);
    else await uninstallJob(job);
  }
  if (problems.length) throw new Error(problems.join("; "));
  if (!jobs.length) console.log("Nothing to remove");
}

/** Prints each job's state. It returns 1 if a job is installed but will not run, or if its state is unknown. */
export async function showServices(words: string[], json: boolean): Promise<number> {
  const rows = selectKeys(words).map(statusOf);
  if (json) console.log("%s", JSON.stringify(rows, null, 2));
  else await printTable(rows.map(({ job, state, when, manager, detail }) => [job, state, when, manager ?? "", detail]));
  const lingering = rows.some(({ manager }) => manager === "systemd") && lingeringProblem();
  if (lingering) warn(`${lingering} ("loginctl enable-linger" turns lingering on)`);
  const needsAttention = rows.some(({ state }) => state === "inactive" || state === "unknown");
  return needsAttention ? 1 : 0;
}

/** Whether the job with that key has a record. One that cannot be read counts, since the job may well be running. */
export function isInstalled(key: string): boolean {
  return readJobRecord(SERVICES[key].name).kind !== "absent";
}

/** Whether claude-session-keeper's timer is installed. */
export function hasForeignKeeper(): boolean {
  return findForeignJob("keep") !== undefined;
}

/** Warns the user unless the keeper has a timer of ours. */
export function checkKeeperTimer(): void {
  const record = readJobRecord(SERVICES.keep.name);
  if (hasForeignKeeper()) {
    warn(`claude-session-keeper's timer is still installed ("claude-keep install-timer" replaces it)`);
  } else if ("problem" in record) {
    warn(record.problem);
  } else if (record.kind === "absent") {
    warn('Nothing comes back by itself until you run "claude-keep install-timer"');
  }
}

/** The keys of the jobs that the words name; all keys if there are no words. */
function selectKeys(words: string[]): string[] {
  return words.length ? words.map(keyNamedBy) : Object.keys(SERVICES);
}

/** A job goes by its key, its unit's name or its command. */
function keyNamedBy(word: string): string {
  for (const [key, { name, command }] of Object.entries(SERVICES)) {
    if ([key, name, command[0]].includes(word)) return key;
  }
  throw new UsageError(`There is no job "${word}"${didYouMean(word, Object.keys(SERVICES))}`);
}

/** A job of the same name that another program installed. */
function findForeignJob(key: string): InstalledJob | undefined {
  const paths = ["service", "timer"].map((kind) => unitPath(`${SERVICES[key].name}.${kind}`));
  if (!paths.every(isForeignUnit)) return undefined;
  return { ...SERVICES[key], version: 1, manager: "systemd", paths };
}

function statusOf(key: string): ServiceStatus {
  const record = readJobRecord(SERVICES[key].name);
  if (record.kind === "valid") {
    const job = record.value;
    const { state, detail } = stateOf(job);
    return { job: key, state, when: describeWhen(job), manager: job.manager, files: job.paths, detail };
  }
  const when = describeWhen(SERVICES[key]);
  if (record.kind === "absent") return { job: key, state: "not installed", when, manager: null, files: [], detail: "" };
  return { job: key, state: "unknown", when, manager: null, files: [], detail: record.problem };
}

function describeWhen({ everyMinutes }: Job): string {
  return everyMinutes ? `every ${everyMinutes} min` : "at login";
}

/** Installs and removes jobs, with whichever service manager this machine has. */
import { existsSync, renameSync } from "node:fs";
import process from "node:process";
import { messageOf, UsageError, warn } from "../../lib/basics/cli/errors.ts";
import { readText, removeFile, writeAtomic } from "../../lib/basics/files.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { privacyCure } from "../../lib/basics/privacy.ts";
import { findProgram, NoAnswer, rememberPath } from "../../lib/basics/programs.ts";
import { cronLines, isInCrontab } from "./cron.ts";
import type { Job, JobFile, JobState, Manager } from "./job.ts";
import { launchd } from "./launchd.ts";
import { describeProtected, protectedFoldersInUse } from "./protected-folders.ts";
import {
  type InstalledJob,
  readJobRecords,
  readJobRecordToReplace,
  removeJobRecord,
  writeJobRecord,
} from "./records.ts";
import { enableLingering, systemd } from "./systemd.ts";

const MANAGERS = [launchd, systemd];
/** cron has no `Manager`, since the kit only prints its lines. */
const CRON = "cron";
/** Every template has these words in a comment. */
const OUR_MARK = "From claude-tmux-kit";
const SECRET_VARIABLES = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"];
const WSL_NOTE = "Jobs run only while this WSL distribution does: Windows does not start it, and no job keeps it up";

/** The flags of every command that installs a job. */
export interface InstallOptions {
  manager?: string;
  dryRun?: boolean;
  noLinger?: boolean;
}

interface PlannedJob {
  job: Job;
  files: JobFile[];
}

const reportedProblems = new Set<string>();

/** Every job that the kit has installed. A record that cannot be read is reported, once in a run. */
export function installedJobs(): InstalledJob[] {
  const { values, problems } = readJobRecords();
  for (const problem of problems) {
    if (!reportedProblems.has(problem)) warn(problem);
    reportedProblems.add(problem);
  }
  return values;
}

/** Installs the jobs, in place of any of the same names. It returns the exit status. */
export async function installJobs(jobs: Job[], options: InstallOptions): Promise<number> {
  const manager = chooseManager(options.manager);
  const plans = jobs.map((job) => ({ job, files: manager?.files(job) ?? [] }));
  if (!manager) printCronLines(jobs);
  if (options.dryRun) {
    printFiles(plans);
    return 0;
  }
  await writeJobs(plans, manager?.name ?? CRON);
  warnOfSecrets();
  if (process.env.WSL_DISTRO_NAME) warn(WSL_NOTE);
  if (manager === launchd || process.platform === "darwin") await warnOfProtectedFolders();
  if (!manager) return 0;
  if (manager === systemd && !options.noLinger) enableLingering();
  return await enableJobs(plans, manager);
}

/** The manager that was asked for, or else this machine's. `undefined` stands for cron. */
function chooseManager(name: string | undefined): Manager | undefined {
  if (name === undefined) return MANAGERS.find(({ program }) => findProgram(program));
  const manager = managerNamed(name);
  if (!manager && name !== CRON) throw new UsageError("--manager takes launchd, systemd or cron");
  return manager;
}

function managerNamed(name: string): Manager | undefined {
  return MANAGERS.find((manager) => manager.name === name);
}

function printCronLines(jobs: Job[]): void {
  const lines = jobs.flatMap(cronLines);
  warn('For cron, add the following with "crontab -e"; nothing runs until you have:');
  console.log("%s", lines.join("\n"));
}

function printFiles(plans: PlannedJob[]): void {
  for (const { path, text } of plans.flatMap(({ files }) => files)) console.log("%s", `==> ${tilde(path)}\n${text}`);
}

async function writeJobs(plans: PlannedJob[], managerName: string): Promise<void> {
  // Every old record is read first, so that one from a newer release stops the install before a job is changed.
  const oldRecords = plans.map(({ job }) => readJobRecordToReplace(job.name));
  rememberPath();
  for (const [index, { job, files }] of plans.entries()) {
    const old = oldRecords[index];
    if (old && old.manager !== managerName) await uninstallJob(old);
    writeJobRecord({ ...job, version: 1, manager: managerName, paths: files.map(({ path }) => path) });
    for (const { path, text } of files) {
      backUpIfForeign(path);
      writeAtomic(path, text, 0o644);
    }
  }
}

function warnOfSecrets(): void {
  const secret = SECRET_VARIABLES.find((name) => process.env[name]);
  if (secret) warn(`Jobs do not get ${secret}: log in to Claude Code, or put it under "env" in its settings.json`);
}

async function warnOfProtectedFolders(): Promise<void> {
  const problem = describeProtected(await protectedFoldersInUse());
  if (problem) warn(`${problem} (${privacyCure()})`);
}

/** Returns the exit status. If the manager refuses, the user gets lines for cron. */
async function enableJobs(plans: PlannedJob[], manager: Manager): Promise<number> {
  try {
    for (const { job, files } of plans) {
      await manager.enable(job);
      console.log("%s", `Installed ${tilde(files[files.length - 1].path)}`);
    }
    return 0;
  } catch (error) {
    // The manager may have taken the jobs, and with lines for cron they would then run twice.
    if (error instanceof NoAnswer) throw error;
    warn(`The files are written, but ${manager.name} did not take them: ${messageOf(error)}`);
    printCronLines(plans.map(({ job }) => job));
    return 1;
  }
}

/** Whether another program wrote the file. claude-session-keeper's units have the same names as ours. */
export function isForeignUnit(path: string): boolean {
  const text = readText(path);
  return text !== undefined && !text.includes(OUR_MARK);
}

function backUpIfForeign(path: string): void {
  if (!isForeignUnit(path)) return;
  const stamp = new Date().toISOString().replace(/[-:]|\..*/g, "");
  const backup = `${path}.backup-${stamp}`;
  renameSync(path, backup);
  console.log("%s", `The file that was there is now ${tilde(backup)}`);
}

/** Removes a job. The conversations that it started keep running. */
export async function uninstallJob(job: InstalledJob, report: (line: string) => void = console.log): Promise<void> {
  try {
    if (job.paths.some((path) => existsSync(path))) await managerNamed(job.manager)?.disable(job);
  } catch (error) {
    // The manager may go on running the job, so its record stays for another try.
    if (error instanceof NoAnswer) throw error;
    warn(messageOf(error));
  }
  for (const path of job.paths) {
    backUpIfForeign(path);
    removeFile(path);
  }
  removeJobRecord(job.name);
  const inCron = stateInCron(job, "");
  const line = `line that ends in "# ${job.name}"`;
  if (inCron.state === "active") warn(`Take the ${line} out with "crontab -e"`);
  if (inCron.state === "unknown") warn(`Your crontab may have a ${line}: ${inCron.detail}`);
  report(`Removed ${job.name}`);
}

/** Whether a job will run. A job that its manager does not run may still run from the lines for cron. */
export function stateOf(job: InstalledJob): JobState {
  const manager = managerNamed(job.manager);
  if (!manager) return stateInCron(job, "its line is not in your crontab");
  if (!job.paths.every((path) => existsSync(path))) return stateInCron(job, "its file is gone");
  try {
    return manager.state(job);
  } catch (error) {
    const detail = messageOf(error);
    const { state } = stateInCron(job, detail);
    // A systemd that cannot be reached from this shell may still be running the job.
    return { state: state === "active" ? state : "unknown", detail };
  }
}

function stateInCron(job: Job, reasonIfInactive: string): JobState {
  try {
    return isInCrontab(job) ? { state: "active", detail: "" } : { state: "inactive", detail: reasonIfInactive };
  } catch (error) {
    return { state: "unknown", detail: messageOf(error) };
  }
}

/** Installs and removes jobs, with whichever manager this machine has, and remembers them. */
import { existsSync, renameSync } from "node:fs";
import process from "node:process";
import { messageOf, UsageError, warn } from "../../lib/basics/cli/errors.ts";
import { listDir, readText, removeFile, tryJson, writeAtomic } from "../../lib/basics/files.ts";
import { statePath, tilde } from "../../lib/basics/paths.ts";
import { findProgram, rememberPath } from "../../lib/basics/programs.ts";
import { cronLines, isInCrontab } from "./cron.ts";
import type { Job, Manager } from "./job.ts";
import { launchd } from "./launchd.ts";
import { linger, systemd } from "./systemd.ts";

/** cron has no manager: we only print its lines. */
const MANAGERS = new Map<string, Manager | undefined>([["launchd", launchd], ["systemd", systemd], [
  "cron",
  undefined,
]]);
const MARK = "From claude-tmux-kit";

export interface InstallOptions {
  manager?: string;
  dryRun?: boolean;
  noLinger?: boolean;
}

/** A job as it was installed. */
export interface Installed extends Job {
  version: 1;
  manager: string;
  paths: string[];
}

function fileOf(name: string): string {
  return statePath("jobs", `${name}.json`);
}

/** Every job that we have installed. */
export function installedJobs(): Installed[] {
  return listDir(statePath("jobs")).sort().filter((name) => /^[^.].*\.json$/.test(name))
    .flatMap((name) => tryJson<Installed>(readText(statePath("jobs", name))) ?? []);
}

function chooseManager(name?: string): Manager | undefined {
  if (name !== undefined && !MANAGERS.has(name)) throw new UsageError("--manager takes launchd, systemd or cron");
  if (name) return MANAGERS.get(name);
  return findProgram("launchctl") ? launchd : findProgram("systemctl") ? systemd : undefined;
}

function printCron(jobs: Job[]): void {
  const lines = jobs.flatMap(cronLines);
  warn('For cron, add the following with "crontab -e"; nothing runs until you have:');
  console.log("%s", lines.join("\n"));
}

/** Installs the jobs, in place of any of the same names. It returns the exit code. */
export async function installJobs(jobs: Job[], options: InstallOptions): Promise<number> {
  const manager = chooseManager(options.manager);
  const planned = jobs.map((job) => ({ job, files: Object.entries(manager?.files(job) ?? {}) }));
  if (!manager) printCron(jobs);
  if (options.dryRun) {
    for (const [path, text] of planned.flatMap(({ files }) => files)) console.log("%s", `==> ${tilde(path)}\n${text}`);
    return 0;
  }
  rememberPath();
  for (const { job, files } of planned) {
    const old = installedJobs().find(({ name }) => name === job.name);
    const installed: Installed = {
      ...job,
      version: 1,
      manager: manager?.name ?? "cron",
      paths: files.map(([path]) => path),
    };
    if (old && old.manager !== installed.manager) await uninstallJob(old);
    writeAtomic(fileOf(job.name), `${JSON.stringify(installed)}\n`);
    for (const [path, text] of files) {
      keepForeignUnit(path);
      writeAtomic(path, text, 0o644);
    }
  }
  const secret = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"].find((name) =>
    process.env[name]
  );
  if (secret) warn(`Jobs do not get ${secret}: log in to Claude Code, or put it under "env" in its settings.json`);
  if (manager === systemd && !options.noLinger) linger();
  try {
    for (const { job, files } of manager ? planned : []) {
      await manager!.enable(job);
      console.log("%s", `Installed ${tilde(files.at(-1)![0])}`);
    }
    return 0;
  } catch (error) {
    warn(`The files are written, but ${manager!.name} did not take them: ${messageOf(error)}`);
    printCron(jobs);
    return 1;
  }
}

/** Whether another program wrote the file. claude-session-keeper's units have the same names as ours. */
export function isForeign(path: string): boolean {
  return readText(path)?.includes(MARK) === false;
}

function keepForeignUnit(path: string): void {
  if (!isForeign(path)) return;
  const backup = `${path}.backup-${new Date().toISOString().replace(/[-:]|\..*/g, "")}`;
  renameSync(path, backup);
  console.log("%s", `The file that was there is now ${tilde(backup)}`);
}

/** Removes a job. The conversations that it started run on. */
export async function uninstallJob(job: Installed, say: (line: string) => void = console.log): Promise<void> {
  const manager = MANAGERS.get(job.manager);
  try {
    if (job.paths.some((path) => existsSync(path))) await manager?.disable(job);
  } catch (error) {
    warn(messageOf(error));
  }
  for (const path of job.paths) {
    keepForeignUnit(path);
    removeFile(path);
  }
  removeFile(fileOf(job.name));
  if (isInCrontab(job)) warn(`Take the line that ends in "# ${job.name}" out with "crontab -e"`);
  say(`Removed ${job.name}`);
}

/** Whether a job will run, and anything else worth knowing. */
export function stateOf(job: Installed): { active: boolean; detail: string } {
  const manager = MANAGERS.get(job.manager);
  try {
    if (manager && job.paths.every((path) => existsSync(path))) return manager.state(job);
    const active = isInCrontab(job);
    return { active, detail: active ? "" : manager ? "its file is gone" : "its line is not in your crontab" };
  } catch (error) {
    return { active: isInCrontab(job), detail: messageOf(error) };
  }
}

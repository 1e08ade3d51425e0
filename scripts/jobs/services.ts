/** The standing jobs: `claude-kit service`. None of them sends a prompt. */
import { UsageError, warn } from "../../lib/basics/cli/errors.ts";
import { printTable } from "../../lib/basics/cli/table.ts";
import { didYouMean } from "../../lib/rules/text.ts";
import {
  type Installed,
  installedJobs,
  installJobs,
  type InstallOptions,
  isForeign,
  stateOf,
  uninstallJob,
} from "./install.ts";
import type { Job } from "./job.ts";
import { isLingering, unitPath } from "./systemd.ts";

const service = (name: string, command: string[], everyMinutes?: number): Job => ({
  name,
  template: name,
  command,
  everyMinutes,
});

export const SERVICES: Record<string, Job> = {
  restore: service("claude-restore", ["claude-restore"]),
  "ensure-session": service("claude-ensure-session", ["ensure-session", "main"]),
  keep: service("claude-keep-restore", ["claude-keep", "restore"], 5),
  snapshot: service("claude-snapshot", ["claude-snapshot", "save"], 15),
};

/** The jobs that the words name, each also by its unit or its command; all of them if there are no words. */
function select(words: string[]): string[] {
  const all = Object.keys(SERVICES);
  return !words.length ? all : words.map((word) => {
    const found = all.find((key) => [key, SERVICES[key].name, SERVICES[key].command[0]].includes(word));
    if (!found) throw new UsageError(`There is no job "${word}"${didYouMean(word, all)}`);
    return found;
  });
}

function installed(key: string): Installed | undefined {
  return installedJobs().find(({ name }) => name === SERVICES[key].name);
}

/** A job of the same name that we did not install. */
function foreign(key: string): Installed | undefined {
  const paths = ["service", "timer"].map((kind) => unitPath(`${SERVICES[key].name}.${kind}`));
  return paths.every(isForeign) ? { ...SERVICES[key], version: 1, manager: "systemd", paths } : undefined;
}

export function isInstalled(job: string): boolean {
  return !!installed(job);
}

/** Whether claude-session-keeper's timer is there. */
export function hasForeignKeeper(): boolean {
  return !!foreign("keep");
}

/** Says so if the keeper has no timer of ours. */
export function checkKeeperTimer(): void {
  if (foreign("keep")) {
    warn(`claude-session-keeper's timer is still installed ("claude-keep install-timer" replaces it)`);
  } else if (!installed("keep")) warn('Nothing comes back by itself until you run "claude-keep install-timer"');
}

/** Installs jobs. One that is installed already keeps its interval and projects, unless new ones are given. */
export function installServices(
  words: string[],
  options: InstallOptions & { interval?: string; projects?: string[] },
): Promise<number> {
  const { interval, projects } = options;
  const minutes = interval === undefined ? undefined : Number(interval.match(/^(\d+)(m|min)?$/)?.[1]);
  if (minutes !== undefined && !(minutes >= 1 && minutes <= 1440)) {
    throw new UsageError(`--interval takes whole minutes from 1 to 1440, not "${interval}"`);
  }
  const jobs = select(words).map((key) => {
    const job = installed(key) ?? SERVICES[key];
    if (key === "ensure-session" && projects) return { ...job, command: ["ensure-session", ...projects] };
    return { ...job, everyMinutes: job.everyMinutes && (minutes ?? job.everyMinutes) };
  });
  return installJobs(jobs, options);
}

export async function uninstallServices(words: string[], { dryRun }: InstallOptions): Promise<void> {
  const jobs = select(words).flatMap((key) => foreign(key) ?? installed(key) ?? []);
  if (!jobs.length) console.log("Nothing to remove");
  for (const job of jobs) {
    if (dryRun) console.log(`Would remove ${job.name}`);
    else await uninstallJob(job);
  }
}

/** Prints each job's state. It returns 1 if one is installed but will not run. */
export async function showServices(words: string[], json: boolean): Promise<number> {
  const items = select(words).map((key) => {
    const job = installed(key);
    const { active, detail } = job ? stateOf(job) : { active: false, detail: "" };
    const { everyMinutes } = job ?? SERVICES[key];
    const state = !job ? "not installed" : active ? "active" : "inactive";
    const when = everyMinutes ? `every ${everyMinutes} min` : "at login";
    return { job: key, state, when, manager: job?.manager ?? null, files: job?.paths ?? [], detail };
  });
  if (json) console.log("%s", JSON.stringify(items, null, 2));
  else {await printTable(
      items.map(({ job, state, when, manager, detail }) => [job, state, when, manager ?? "", detail]),
    );}
  if (items.some(({ manager }) => manager === "systemd") && !isLingering()) {
    warn('Lingering is off, so jobs run only while you are logged in ("loginctl enable-linger" turns it on)');
  }
  return Number(items.some(({ state }) => state === "inactive"));
}

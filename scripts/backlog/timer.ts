/** Starts and stops the timer that keeps runs going. Claude Code's own wake-ups die with their process. */
import { warn } from "../../lib/basics/cli/errors.ts";
import { printText } from "../../lib/basics/cli/output.ts";
import type { Config } from "../../lib/basics/config.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { installedJobs, installJobs, type InstallOptions, stateOf, uninstallJob } from "../jobs/install.ts";
import type { Job, JobState } from "../jobs/job.ts";
import type { Backlog, BacklogState, GivenBounds } from "./model.ts";
import { newRun, runFor } from "./run.ts";
import { backlogSkillCommand, tickKeptRun } from "./send-tick.ts";
import {
  BACKLOG_LOCK_WAIT_MS,
  markRunEnded,
  readAllBacklogs,
  readBacklogState,
  readUsableClaims,
  withBacklog,
  writeRun,
} from "./state.ts";
import { requireApprovedDeploy } from "./yml-commands.ts";

const JOB: Job = {
  name: "claude-backlog",
  template: "claude-backlog",
  command: ["claude-backlog", "tick"],
  everyMinutes: 5,
};

/** Whether the timer is installed, and its service manager is running it. */
export function backlogTimerState(): JobState["state"] {
  const timer = installedJobs().find(({ name }) => name === JOB.name);
  return timer ? stateOf(timer).state : "inactive";
}

/** Begins a run, installs the timer and sends the first tick. It returns the exit status. */
export async function startKeptRun(backlog: Backlog, given: GivenBounds, options: InstallOptions): Promise<number> {
  checkCanStart(backlog, given);
  const installStatus = await withTimerLock(async () => {
    checkProjectIsFree(backlog);
    const needsInstall = options.manager || backlogTimerState() !== "active";
    const status = needsInstall ? await installJobs([JOB], options) : 0;
    await keepRun(backlog, given);
    return status;
  });
  const isGoing = await tickKeptRun(backlog.name, backlog.config);
  return isGoing ? installStatus : 1;
}

/** Each of these throws now, before anything is installed, for what would otherwise fail at every tick. */
function checkCanStart(backlog: Backlog, given: GivenBounds): void {
  backlogSkillCommand();
  backlog.source.count();
  requireApprovedDeploy(backlog);
  newRun(given, Date.now());
}

/** A Claude has only one wake-up, so a project can run only one backlog. */
function checkProjectIsFree({ name, dir }: Backlog): void {
  const rival = readKeptBacklogs().kept.find((other) => other.name !== name && other.dir === dir);
  if (rival) throw new Error(`${tilde(dir)} is at work on ${tilde(rival.name)} ("claude-backlog stop" ends that)`);
}

function keepRun(backlog: Backlog, given: GivenBounds): Promise<void> {
  return withBacklog(backlog.name, () => {
    const run = runFor(readBacklogState(backlog.name)?.run, { given }, Date.now());
    writeRun(backlog, { ...run, kept: run.kept ?? { project: backlog.dir } });
  });
}

/** Ends the run at its next tick. An item that is under way stays claimed. */
export async function stopBacklogRun(name: string): Promise<void> {
  const wasGoing = await markRunEnded(name, "it was stopped");
  printText(`${tilde(name)} ${wasGoing ? "stops at its next tick" : "is not running"}`);
  warnOfHeldCheckouts(name);
  await removeUnneededTimer();
}

function warnOfHeldCheckouts(name: string): void {
  const { values: claims, problems } = readUsableClaims(name);
  for (const problem of problems) warn(problem);
  for (const { id, item, workspace } of claims) {
    if (!workspace?.target || workspace.worktree) continue;
    const holding = `"${oneLine(item.title, 60)}" still has ${tilde(workspace.dir)}`;
    warn(`${holding}, and commits there would be pushed with it ("block --item ${id}" frees it)`);
  }
}

/** Removes the timer once no run needs it. A run that cannot be read may need it. */
export async function removeUnneededTimer(): Promise<void> {
  const findTimer = () => installedJobs().find(({ name }) => name === JOB.name);
  if (!findTimer()) return;
  await withTimerLock(async () => {
    const timer = findTimer();
    const { kept, areAllRead } = readKeptBacklogs();
    if (timer && areAllRead && !kept.length) await uninstallJob(timer, warn);
  });
}

/** What the timer runs: a tick for each kept run that needs one. It returns the exit status. */
export async function tickKeptRuns(config: Config): Promise<number> {
  const { kept, areAllRead } = readKeptBacklogs();
  let status = areAllRead ? 0 : 1;
  for (const { name } of kept) {
    const isGoing = await tickKeptRun(name, config);
    if (!isGoing) status = 1;
  }
  return status;
}

/** The backlogs whose runs the timer keeps going. It warns of each backlog that cannot be read. */
function readKeptBacklogs(): { kept: BacklogState[]; areAllRead: boolean } {
  const { values, problems } = readAllBacklogs();
  for (const problem of problems) warn(problem);
  return { kept: values.filter(({ run }) => run?.kept), areAllRead: !problems.length };
}

function withTimerLock<T>(work: () => Promise<T>): Promise<T> {
  return withLock("backlog-timer", work, BACKLOG_LOCK_WAIT_MS);
}

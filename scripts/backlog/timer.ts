/** Keeps a run going from a timer, since a wake-up dies with its process. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { accountDir, accountOf } from "../../lib/adapters/claude/claude.ts";
import { isPluginOn } from "../../lib/adapters/claude/settings.ts";
import { findProject } from "../../lib/adapters/store/projects.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { listDir } from "../../lib/basics/files.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { addressOf, type Claude, isSameProcess } from "../../lib/rules/model.ts";
import { oneLine, quoteShell } from "../../lib/rules/quote.ts";
import { launchUnattended, promptPane } from "../../lib/workflows/revive/unattended.ts";
import { installedJobs, installJobs, type InstallOptions, stateOf, uninstallJob } from "../jobs/install.ts";
import type { Job } from "../jobs/job.ts";
import type { Backlog, Run } from "./model.ts";
import { WORK_SECONDS } from "./next.ts";
import { runFor } from "./run.ts";
import { knownBacklogs, readBacklogState, readClaims, withBacklog, writeRun } from "./state.ts";

const JOB: Job = {
  name: "claude-backlog",
  template: "claude-backlog",
  command: ["claude-backlog", "tick"],
  everyMinutes: 5,
};
/** Claude's own wake-up gets this long to come first. */
const GRACE_MS = 180_000;

const keptNames = (): string[] => knownBacklogs().filter((name) => readBacklogState(name)?.run?.kept);

export function isTimerActive(): boolean {
  return installedJobs().some((job) => job.name === JOB.name && stateOf(job).active);
}

/** A plugin's skills have its name in front. */
function skillCommand(): string {
  if (listDir(join(accountDir(accountOf()), "skills/backlog")).length) return "/backlog";
  if (isPluginOn()) return "/tmux-kit:backlog";
  throw new Error('Cannot find the backlog skill (run "claude-kit install")');
}

/** Begins a run, installs the timer and sends the first tick. It returns the exit status. */
export async function start(backlog: Backlog, given: Run["given"], options: InstallOptions): Promise<number> {
  const { name, dir, config } = backlog;
  skillCommand();
  backlog.source.count();
  const status = await withLock("backlog-timer", async () => {
    const rival = keptNames().find((other) => other !== name && readBacklogState(other)!.dir === dir);
    // A session has one wake-up.
    if (rival) throw new Error(`${tilde(dir)} is at work on ${tilde(rival)} ("claude-backlog stop" ends that)`);
    runFor(undefined, given, false, Date.now());
    const status = isTimerActive() && !options.manager ? 0 : await installJobs([JOB], options);
    await withBacklog(name, () => {
      const run = runFor(readBacklogState(name)?.run, given, false, Date.now());
      writeRun(backlog, { ...run, kept: run.kept ?? { project: dir } });
    });
    return status;
  }, 300_000);
  return await tickAll(config, [name]) ? status : 1;
}

/** Ends the run at its next tick. An item that is under way stays claimed. */
export async function stop(name: string): Promise<void> {
  const wasLive = await withBacklog(name, () => {
    const stored = readBacklogState(name);
    if (!stored?.run || stored.run.ended) return false;
    writeRun(stored, { ...stored.run, ended: "it was stopped", kept: undefined });
    return true;
  });
  console.log("%s", `${tilde(name)} ${wasLive ? "stops at its next tick" : "is not running"}`);
  for (
    const { id, item, workspace } of readClaims(name).filter(({ workspace }) =>
      workspace?.target && !workspace.worktree
    )
  ) {
    warn(
      `"${oneLine(item.title, 60)}" still has ${
        tilde(workspace!.dir)
      }, and commits there would be pushed with it ("block --item ${id}" frees it)`,
    );
  }
  await dropTimer();
}

/** Removes the timer once no run needs it. */
export async function dropTimer(): Promise<void> {
  const find = () => installedJobs().find(({ name }) => name === JOB.name);
  if (!find()) return;
  await withLock("backlog-timer", async () => {
    if (find() && !keptNames().length) await uninstallJob(find()!, warn);
  }, 300_000);
}

/** What the timer runs. False means that a run could not be kept going. */
export async function tickAll(config: Config, names: string[] = keptNames()): Promise<boolean> {
  let ok = true;
  for (const name of names) {
    const error = await withLock("backlog-tick", () => tick(name, config), 300_000).catch(messageOf) ?? undefined;
    if (error) warn(`${tilde(name)}: ${error}`);
    ok &&= !error;
    await withBacklog(name, () => {
      const stored = readBacklogState(name)!;
      const { kept } = stored.run!;
      if (kept && kept.error !== error) writeRun(stored, { ...stored.run!, kept: { ...kept, error } });
    });
  }
  return ok;
}

async function tick(name: string, config: Config): Promise<void> {
  const kept = readBacklogState(name)?.run?.kept;
  if (!kept) return;
  if (!existsSync(kept.project)) throw new Error(`there is no directory ${tilde(kept.project)}`);
  const project = findProject(kept.project, config);
  const launched = await launchUnattended({ project }, config);
  const { place } = launched;
  if (launched.kind === "at-dialog") {
    throw new Error(`Claude is waiting at the ${launched.dialog} in ${addressOf(place)}, for you to answer`);
  }
  const shouldSend = (claude: Claude): boolean => {
    const run = readBacklogState(name)?.run;
    if (!run?.kept) return false;
    const isAtIt = isSameProcess(run.kept.process, claude.process);
    return !isAtIt || (claude.status === "idle" && Date.now() >= run.dueAt + GRACE_MS);
  };
  const prompt = `${skillCommand()} ${quoteShell(name)} --continue`;
  const prompted = await promptPane({ place, prompt, timeoutMs: 60_000, shouldSend });
  if (prompted.kind !== "sent") return;
  const { claude } = prompted;
  await withBacklog(name, () => {
    const stored = readBacklogState(name)!;
    const now = stored.run!;
    const dueAt = Math.max(now.dueAt, Date.now() + WORK_SECONDS * 1000);
    if (now.kept) writeRun(stored, { ...now, dueAt, kept: { ...now.kept, process: claude.process } });
  });
  console.log("%s", oneLine(`${project.name}: sent a tick of ${tilde(name)} to ${addressOf(place)}`));
}

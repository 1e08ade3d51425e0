/** Runs a worktree's setup and teardown commands. */
import { closeSync, fstatSync } from "node:fs";
import process from "node:process";
import { commandEnvironment } from "../../lib/adapters/claude/variables.ts";
import type { WorktreeRecord } from "../../lib/adapters/store/worktrees.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { openLog, readBytes } from "../../lib/basics/files.ts";
import { statePath, tilde } from "../../lib/basics/paths.ts";
import { childProcess, type Environment } from "../../lib/basics/programs.ts";
import { HOUR_MS } from "../../lib/rules/duration.ts";
import { shortHash } from "../../lib/rules/text.ts";
import { portVariables } from "./ports.ts";

const SHOW_EVERY_MS = 100;

/** What a command is told about its worktree. */
export type CommandSubject = Pick<WorktreeRecord, "path" | "repo" | "name"> & { port?: number };

/** The log of a worktree's commands. */
export function worktreeLog(path: string): string {
  return statePath("worktrees", `${shortHash(path)}.log`);
}

/** The environment of the commands that run for a worktree. */
export function worktreeEnvironment({ path, repo, name, port }: CommandSubject): Environment {
  return {
    ...commandEnvironment(),
    ...portVariables(port),
    WORKTREE_NAME: name,
    WORKTREE_PATH: path,
    WORKTREE_MAIN: repo,
  };
}

/** Runs the commands in turn, and throws at the first that fails. */
export async function runWorktreeCommands(commands: string[], subject: CommandSubject): Promise<void> {
  for (const command of commands) {
    warn(`Running: ${command}`);
    const status = await runShowingLog(command, subject);
    if (status === 0) continue;
    throw new Error(`"${command}" failed with ${status} (its output is in ${tilde(worktreeLog(subject.path))})`);
  }
}

/** The output goes through a log: a server that stays would hold our stderr open, and Claude Code would wait for that. */
async function runShowingLog(command: string, subject: CommandSubject): Promise<unknown> {
  const logPath = worktreeLog(subject.path);
  const log = openLog(logPath);
  let shownBytes = fstatSync(log).size;
  const showNewOutput = (): void => {
    const bytes = readBytes(logPath, shownBytes, Infinity);
    shownBytes += bytes.length;
    if (bytes.length) process.stderr.write(bytes);
  };
  const options = { cwd: subject.path, env: worktreeEnvironment(subject) };
  const child = childProcess().spawn("/bin/sh", ["-c", command], { ...options, stdio: ["ignore", log, log] });
  const timer = setInterval(showNewOutput, SHOW_EVERY_MS);
  const { promise, resolve } = Promise.withResolvers<unknown>();
  child.on("exit", (code, signal) => resolve(code ?? signal)).on("error", resolve);
  const deadline = setTimeout(() => {
    resolve("no end after an hour");
    child.kill("SIGKILL");
  }, HOUR_MS);
  const status = await promise;
  clearTimeout(deadline);
  clearInterval(timer);
  showNewOutput();
  closeSync(log);
  return status;
}

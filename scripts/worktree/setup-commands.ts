/** Runs a worktree's setup and teardown commands. */
import { closeSync, fstatSync } from "node:fs";
import process from "node:process";
import { withoutSessionVariables } from "../../lib/adapters/claude/claude.ts";
import type { WorktreeRecord } from "../../lib/adapters/store/worktrees.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { openLog, readBytes } from "../../lib/basics/files.ts";
import { statePath, tilde } from "../../lib/basics/paths.ts";
import { childProcess, searchPath } from "../../lib/basics/programs.ts";
import { shortHash } from "../../lib/rules/text.ts";

export type Subject = Pick<WorktreeRecord, "path" | "repo" | "name"> & { port?: number };

/** The variables that hold the port, for commands and for the session. */
export function portVariables(port: number | undefined): Record<string, string> {
  return port ? { PORT: `${port}`, DEV_PORT: `${port}` } : {};
}

export function logOf(path: string): string {
  return statePath("worktrees", `${shortHash(path)}.log`);
}

/** Runs the commands in turn, and throws at the first that fails. */
export async function runCommands(commands: string[], { path, repo, name, port }: Subject): Promise<void> {
  const env = {
    ...withoutSessionVariables(process.env),
    PATH: searchPath(),
    ...portVariables(port),
    WORKTREE_NAME: name,
    WORKTREE_PATH: path,
    WORKTREE_MAIN: repo,
  };
  for (const command of commands) {
    warn(`Running: ${command}`);
    // A server that it leaves running would hold our stderr open, and Claude Code would wait for that for ever.
    const log = openLog(logOf(path));
    let shown = fstatSync(log).size;
    const show = (): void => {
      const bytes = readBytes(logOf(path), shown, Infinity);
      shown += bytes.length;
      if (bytes.length) process.stderr.write(bytes);
    };
    const child = childProcess().spawn("/bin/sh", ["-c", command], { cwd: path, env, stdio: ["ignore", log, log] });
    const timer = setInterval(show, 100);
    const status = await new Promise((resolve) =>
      child.on("exit", (code, signal) => resolve(code ?? signal)).on("error", resolve)
    );
    clearInterval(timer);
    show();
    closeSync(log);
    if (status !== 0) throw new Error(`"${command}" failed with ${status} (its output is in ${tilde(logOf(path))})`);
  }
}

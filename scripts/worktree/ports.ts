/** Gives each worktree a port of its own, for its dev server. */
import { existsSync } from "node:fs";
import { readWorktrees, type WorktreeRecord, writeWorktree } from "../../lib/adapters/store/worktrees.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { shortHash } from "../../lib/rules/text.ts";

const FIRST_PORT = 20_000;
const PORT_COUNT = 10_000;

/** Stores a new record, with the port that its name hashes to or, if another worktree has that, the next free port. */
export function registerWorktree(
  known: Pick<WorktreeRecord, "path" | "repo" | "name" | "stage">,
): Promise<WorktreeRecord> {
  return withLock("ports", () => {
    const others = readWorktrees().filter(({ path }) => path !== known.path);
    const alive = others.filter(({ path, stage }) => stage === "adding" || existsSync(path));
    const port = freePort(known.name, new Set(alive.map(({ port }) => port)));
    const record: WorktreeRecord = { version: 1, ...known, port, copies: {} };
    writeWorktree(record);
    return record;
  });
}

function freePort(name: string, taken: Set<number>): number {
  let offset = parseInt(shortHash(name), 16) % PORT_COUNT;
  for (let tries = 0; tries < PORT_COUNT && taken.has(FIRST_PORT + offset); tries++) {
    offset = (offset + 1) % PORT_COUNT;
  }
  return FIRST_PORT + offset;
}

/** The variables that hold the port, for commands and for the session. */
export function portVariables(port: number | undefined): Record<string, string> {
  return port ? { PORT: `${port}`, DEV_PORT: `${port}` } : {};
}

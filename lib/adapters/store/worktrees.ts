/** Our note on each worktree: its port, how far it is set up, and which of its files we put there. */
import { listDir, readText, removeFile, tryJson, writeAtomic } from "../../basics/files.ts";
import { statePath } from "../../basics/paths.ts";
import { shortHash } from "../../rules/text.ts";

export interface WorktreeRecord {
  version: 1;
  path: string;
  /** The main checkout. */
  repo: string;
  name: string;
  port: number;
  /** "adding" until git has made it, and "added" until its setup has succeeded. */
  stage: "adding" | "added" | "ready";
  /** The commit that its branch began at, if we made the branch. */
  base?: string;
  /** What we copied in, by relative path: a file's hash, or for a directory the time when it was last ours. */
  copies: Record<string, string | number>;
}

const fileOf = (path: string): string => statePath("worktrees", `${shortHash(path)}${shortHash(`${path}/`)}.json`);

function read(file: string): WorktreeRecord | undefined {
  const record = tryJson<WorktreeRecord>(readText(file));
  return record?.version === 1 && typeof record.path === "string" && record.copies ? record : undefined;
}

export function readWorktree(path: string): WorktreeRecord | undefined {
  const record = read(fileOf(path));
  return record?.path === path ? record : undefined;
}

/** The notes on the worktrees of every repository. */
export function readWorktrees(): WorktreeRecord[] {
  return listDir(statePath("worktrees")).filter((name) => /^\w+\.json$/.test(name))
    .flatMap((name) => read(statePath("worktrees", name)) ?? []);
}

export function writeWorktree(record: WorktreeRecord): void {
  writeAtomic(fileOf(record.path), `${JSON.stringify(record, null, 2)}\n`);
}

export function forgetWorktree(path: string): void {
  removeFile(fileOf(path));
}

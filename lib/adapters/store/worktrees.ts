/** Our record of each worktree: its port, how far it is set up, and which of its files we put there. */
import { warn } from "../../basics/cli/errors.ts";
import { listDir, removeFile, writeAtomic } from "../../basics/files.ts";
import { statePath } from "../../basics/paths.ts";
import { type Format, readAllStored, readStored, readStoredOrSetAside } from "../../basics/stored.ts";
import { either, isNumber, isText, objectWith, oneOf, optional, recordOfShape } from "../../rules/shapes.ts";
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
  /** The local branch that its branch began from, which is where a merge lands it. */
  baseBranch?: string;
  /** What we copied in, by relative path: a file's hash, or for a directory the time when it was last ours. */
  copies: Record<string, string | number>;
}

export const WORKTREE_FORMAT: Format<WorktreeRecord> = {
  isValid: objectWith<WorktreeRecord>({
    version: oneOf(1),
    path: isText,
    repo: isText,
    name: isText,
    port: isNumber,
    stage: oneOf("adding", "added", "ready"),
    base: optional(isText),
    baseBranch: optional(isText),
    copies: recordOfShape(either(isText, isNumber)),
  }),
  fix: '"worktree-create" with the name of its worktree makes a new one',
};

const reported = new Set<string>();

function fileOf(path: string): string {
  return statePath("worktrees", `${shortHash(path)}${shortHash(`${path}/`)}.json`);
}

/** A command may read one record many times. */
function reportOnce(problem: string): void {
  if (!reported.has(problem)) warn(problem);
  reported.add(problem);
}

/** A worktree's record. A file that cannot be used is reported. Nothing may be deleted for the lack of a record. */
export function readWorktree(path: string): WorktreeRecord | undefined {
  const stored = readStored(fileOf(path), WORKTREE_FORMAT);
  if ("problem" in stored) reportOnce(stored.problem);
  return stored.kind === "valid" && stored.value.path === path ? stored.value : undefined;
}

/** The files of the records of every repository's worktrees. */
export function worktreeRecordFiles(): string[] {
  const names = listDir(statePath("worktrees")).filter((name) => /^\w+\.json$/.test(name));
  return names.map((name) => statePath("worktrees", name));
}

/** The records of every repository's worktrees. Files that cannot be used are reported. */
export function readWorktrees(): WorktreeRecord[] {
  const { values, problems } = readAllStored(worktreeRecordFiles(), WORKTREE_FORMAT);
  problems.forEach(reportOnce);
  return values;
}

/** Stores a record. A damaged file is set aside first, and a newer release's file is an error. */
export function writeWorktree(record: WorktreeRecord): void {
  readStoredOrSetAside(fileOf(record.path), WORKTREE_FORMAT);
  writeAtomic(fileOf(record.path), `${JSON.stringify(record, null, 2)}\n`);
}

/** Deletes a record. A file that cannot be used stays. */
export function forgetWorktree(path: string): void {
  if (readWorktree(path)) removeFile(fileOf(path));
}

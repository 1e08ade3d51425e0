/**
 * A removed worktree, in a directory of its own below `.removed/`: `saved.json`, its `files`, and in `git` its admin
 * directory, so that the index and submodules come back too.
 */
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import type { Worktree } from "../../../lib/adapters/git/git.ts";
import { WORKTREE_FORMAT, type WorktreeRecord } from "../../../lib/adapters/store/worktrees.ts";
import { runningScript } from "../../../lib/basics/cli/errors.ts";
import { hasCode, realPath, writeAtomic } from "../../../lib/basics/files.ts";
import { findProgram } from "../../../lib/basics/programs.ts";
import { type Format, readStored, type Stored } from "../../../lib/basics/stored.ts";
import { quoteShell } from "../../../lib/rules/quote.ts";
import { isBoolean, isNumber, isText, objectWith, oneOf, optional } from "../../../lib/rules/shapes.ts";
import { copyWhole } from "../copies.ts";
import { deleteTree } from "../delete-tree.ts";
import { removeIfEmpty } from "../names.ts";

export const KEEP_LEFTOVERS_DAYS = 30;

/** What a removal has still to do. It is written down first, so that the next command can finish a killed removal. */
export interface PendingRemoval {
  /** If the admin directory still has this stamp, the check holds, and what is proved safe may go. Absent: keep all. */
  stamp?: string;
  /** The branch goes too. */
  deletesBranch: boolean;
  /** What is kept expires. */
  expires: boolean;
}

export interface SavedWorktree extends Pick<Worktree, "path" | "head" | "branch"> {
  version: 1;
  gitDir: string;
  admin: string;
  /** It keeps the commits and the staged files from git's clean-up. */
  ref: string;
  record?: WorktreeRecord;
  /** Some of its tracked files are not in `files`, and must be checked out again. */
  isPartial?: boolean;
  /** Absent if it stays until the user deletes it. */
  expiresAt?: number;
  pending?: PendingRemoval;
}

const FORMAT: Format<SavedWorktree> = {
  isValid: objectWith<SavedWorktree>({
    version: oneOf(1),
    path: isText,
    head: isText,
    branch: optional(isText),
    gitDir: isText,
    admin: isText,
    ref: isText,
    record: optional(WORKTREE_FORMAT.isValid),
    isPartial: optional(isBoolean),
    expiresAt: optional(isNumber),
    pending: optional(
      objectWith<PendingRemoval>({ stamp: optional(isText), deletesBranch: isBoolean, expires: isBoolean }),
    ),
  }),
  fix: 'the files are in "files" beside it',
};

/** The folder of a repository's removed worktrees. */
export function removedFolder(folder: string): string {
  return join(folder, ".removed");
}

/** Reads the `saved.json` in a directory. */
export function readSaved(dir: string): Stored<SavedWorktree> {
  return readStored(join(dir, "saved.json"), FORMAT);
}

/** Writes the `saved.json` in a directory. */
export function writeSaved(dir: string, saved: SavedWorktree): void {
  writeAtomic(join(dir, "saved.json"), `${JSON.stringify(saved, null, 2)}\n`);
}

/** Deletes a removed worktree's directory. `saved.json` goes last, so that a killed deletion is taken up again. */
export function deleteSaved(dir: string): void {
  for (const part of [join(dir, "files"), join(dir, "git"), dir]) deleteTree(part);
  removeIfEmpty(dirname(dir));
}

/** Moves a directory, also to another disk. `to` appears whole or not at all. */
export function moveDir(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  try {
    renameSync(from, to);
  } catch (error) {
    if (!hasCode(error, "EXDEV")) throw error;
    // After this rename, nothing that is written to the old path can be missed by the copy and then deleted.
    const aside = asideName(from);
    renameSync(from, aside);
    try {
      copyWhole(aside, to);
    } catch (failure) {
      renameSync(aside, from);
      throw failure;
    }
    rmSync(aside, { recursive: true });
  }
}

/** Where a directory waits while it is copied to another disk. */
export function asideName(dir: string): string {
  return `${dir}.moving`;
}

/** The command that brings a removed worktree back, as the user can type it. */
export function undoCommand(dir: string): string {
  const script = process.argv[1];
  const sibling = join(dirname(script), basename(script).replace(runningScript(), "worktree-remove"));
  const onPath = findProgram("worktree-remove", process.env.PATH);
  const isOnPath = !!onPath && realPath(onPath) === realPath(sibling);
  const program = isOnPath || !existsSync(sibling) ? "worktree-remove" : sibling;
  return [program, "--undo", dir].map(quoteShell).join(" ");
}

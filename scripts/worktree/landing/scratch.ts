/**
 * A scratch worktree, in which commits are combined, tested and deployed. Nobody else works there, so what runs is
 * exactly the commit, whatever the user does in their own checkouts meanwhile, and a failure leaves nothing to undo.
 */
import { accessSync, constants, existsSync, mkdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { git, type Repo, requireFullGit, type Worktree } from "../../../lib/adapters/git/git.ts";
import { messageOf, warn } from "../../../lib/basics/cli/errors.ts";
import { ifPresent, listDir, readText, removeFile } from "../../../lib/basics/files.ts";
import { isWithin, statePath, tilde } from "../../../lib/basics/paths.ts";
import { findProgram, run } from "../../../lib/basics/programs.ts";
import { HOUR_MS } from "../../../lib/rules/duration.ts";
import { adminDirs, linkedAdminDir, registeredPath } from "../admin.ts";
import { checkOutWorktree, submodulesOf } from "../checkout.ts";
import { copyWhole, isFree, listIgnored } from "../copies.ts";
import { deleteTree } from "../delete-tree.ts";
import { unlessLanding, withLanding, withRepo } from "../locks.ts";
import { removeIfEmpty } from "../names.ts";
import { INSTRUCTIONS } from "../prepare.ts";

const LOCK_REASON = "claude-tmux-kit is landing a branch";
/** Above this size, a copy of an ignored directory would take longer than most tests. */
const MAX_COPIED_KB = 1_000_000;

/** With these, git does in the scratch worktree only what it is told, and moves no branch. */
export const SCRATCH_SETTINGS = {
  "core.hooksPath": "/dev/null",
  "core.fsmonitor": "",
  "maintenance.auto": "false",
  "rerere.enabled": "false",
  "submodule.recurse": "false",
  "rebase.updateRefs": "false",
  "rebase.rebaseMerges": "false",
};

/** The scratch worktree of one landing. It is made when it is first needed. */
export interface Scratch {
  repo: Repo;
  /** Checks out a commit, and returns the directory. */
  checkOut(commit: string): Promise<string>;
  /** The same, with submodules and with copies of the checkout's ignored files, such as `node_modules` and `.env`. */
  prepareForCommands(commit: string): Promise<string>;
  /** Deletes it before the landing ends. It cannot be used afterwards. */
  discard(): Promise<void>;
}

/** Whether a worktree is a scratch one, which users are not shown. */
export function isScratch({ locked }: Worktree): boolean {
  return locked === LOCK_REASON;
}

/** Runs `work` under the repository's landing lock, with a scratch worktree for the work that is in `checkout`. */
export function withScratch<T>(repo: Repo, checkout: string, work: (scratch: Scratch) => Promise<T>): Promise<T> {
  requireFullGit("a landing");
  return withLanding(repo, async () => {
    // A landing that was killed has left its scratch worktree behind.
    await deleteScratch(repo);
    try {
      return await work(newScratch(repo, checkout));
    } finally {
      await deleteScratch(repo);
    }
  });
}

function newScratch(repo: Repo, checkout: string): Scratch {
  const options = { settings: SCRATCH_SETTINGS };
  let dir: string | undefined;
  let hasIgnoredFiles = false;
  const checkOut = async (commit: string): Promise<string> => {
    if (dir) git(dir, ["reset", "--quiet", "--hard", commit], options);
    else dir = await withRepo(repo, () => addScratch(repo, checkout, commit));
    return dir;
  };
  const prepareForCommands = async (commit: string): Promise<string> => {
    const path = await checkOut(commit);
    updateSubmodules(path);
    if (!hasIgnoredFiles) copyIgnoredFiles(repo, checkout, path);
    hasIgnoredFiles = true;
    return path;
  };
  return { repo, checkOut, prepareForCommands, discard: () => deleteScratch(repo) };
}

function addScratch(repo: Repo, checkout: string, commit: string): string {
  const path = placeFor(checkout);
  const words = ["--detach", "--lock", `--reason=${LOCK_REASON}`, "--", path, commit];
  // The sparse patterns of another checkout could leave out the very files that are to be tested.
  checkOutWorktree(repo, path, words, { settings: SCRATCH_SETTINGS, like: checkout });
  return path;
}

/** Beside the checkout, so that a path such as `../common` means the same there. The name must be free. */
function placeFor(checkout: string): string {
  const name = `${basename(checkout)}__landing`;
  const parent = isWritable(dirname(checkout)) ? dirname(checkout) : statePath("scratch");
  let path = join(parent, name);
  for (let number = 2; existsSync(path); number++) path = join(parent, `${name}-${number}`);
  return path;
}

function isWritable(dir: string): boolean {
  try {
    accessSync(dir, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function updateSubmodules(dir: string): void {
  const submodules = submodulesOf(dir);
  if (!submodules.length) return;
  const flags = ["--quiet", "--init", "--recursive", "--force"];
  git(dir, ["submodule", "update", ...flags, "--", ...submodules], { settings: SCRATCH_SETTINGS });
}

function copyIgnoredFiles(repo: Repo, checkout: string, dir: string): void {
  if (!linkedAdminDir(checkout)) return;
  const worktrees = adminDirs(repo).flatMap((admin) => registeredPath(admin) ?? []);
  for (const file of listIgnored(checkout, ["--exclude-standard"])) {
    const from = join(checkout, file);
    const isForClaude = file === INSTRUCTIONS || isWithin(file, ".claude");
    if (isForClaude || worktrees.some((path) => isWithin(path, from)) || !isFree(dir, file)) continue;
    copyOrLink(from, join(dir, file));
  }
}

function copyOrLink(from: string, to: string): void {
  try {
    if (sizeKb(from) <= MAX_COPIED_KB) return copyWhole(from, to);
    warn(`${tilde(from)} is too large to copy, so the commands get a link to it`);
  } catch (error) {
    warn(`${messageOf(error)}; the commands get a link to it`);
  }
  mkdirSync(dirname(to), { recursive: true });
  symlinkSync(from, to);
}

function sizeKb(path: string): number {
  const stat = ifPresent(() => statSync(path));
  if (!stat?.isDirectory()) return (stat?.size ?? 0) / 1000;
  return parseInt(run([findProgram("du") ?? "du", "-skH", path], { timeoutMs: HOUR_MS }).stdout);
}

function scratchAdminDirs(repo: Repo): string[] {
  return adminDirs(repo).filter((admin) => readText(join(admin, "locked"))?.trim() === LOCK_REASON);
}

/** Deletes the scratch worktree of a landing that was interrupted, unless a landing is running. */
export async function deleteAbandonedScratch(repo: Repo): Promise<void> {
  if (scratchAdminDirs(repo).length) await unlessLanding(repo, () => deleteScratch(repo));
}

/** A directory is deleted only if it and an admin directory with our lock lead to each other. */
async function deleteScratch(repo: Repo): Promise<void> {
  for (const admin of scratchAdminDirs(repo)) {
    const path = registeredPath(admin);
    try {
      if (path && linkedAdminDir(path) === admin) emptyScratch(path);
      if (path) removeIfEmpty(path);
      await withRepo(repo, () => rmSync(admin, { recursive: true }));
    } catch (error) {
      warn(`Cannot delete the scratch worktree ${tilde(path ?? admin)}: ${messageOf(error)}`);
    }
  }
}

/** `.git` goes last, so that a deletion that is killed can be taken up again. */
function emptyScratch(path: string): void {
  for (const name of listDir(path).filter((name) => name !== ".git")) deleteTree(join(path, name));
  removeFile(join(path, ".git"));
}

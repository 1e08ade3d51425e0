/** A worktree's admin directory: git's own folder for it, which has its HEAD, its index and any paused operation. */
import { existsSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { Repo, Worktree } from "../../lib/adapters/git/git.ts";
import { ifPresent, listDir, readText, resolveExistingPart } from "../../lib/basics/files.ts";
import { tilde } from "../../lib/basics/paths.ts";

/** The file or folder by which each paused operation shows. */
const OPERATIONS = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  sequencer: "cherry-pick",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  BISECT_START: "bisect",
};

/** Where the `.git` of a checkout leads, if it has one. */
export function linkedAdminDir(checkout: string): string | undefined {
  const dotGit = join(checkout, ".git");
  if (ifPresent(() => statSync(dotGit))?.isDirectory()) return dotGit;
  const link = readText(dotGit)?.match(/^gitdir: (.*)/)?.[1];
  return link && resolveExistingPart(resolve(checkout, link));
}

/** The admin directory of a checkout that must have one. */
export function adminDirOf(checkout: string): string {
  const admin = linkedAdminDir(checkout);
  if (!admin) throw new Error(`${checkout} has lost its .git file ("git worktree repair" may bring it back)`);
  return admin;
}

/** The admin directories of all the linked worktrees. */
export function adminDirs(repo: Repo): string[] {
  const folder = resolveExistingPart(join(repo.gitDir, "worktrees"));
  return listDir(folder).map((name) => join(folder, name));
}

/** The checkout that an admin directory is registered for. */
export function registeredPath(admin: string): string | undefined {
  const link = ifPresent(() => readText(join(admin, "gitdir")))?.replace(/\n$/, "");
  return link ? resolve(admin, link, "..") : undefined;
}

/** The operation that is paused in an admin directory, such as "rebase". */
export function pausedOperation(admin: string): string | undefined {
  return Object.entries(OPERATIONS).find(([name]) => existsSync(join(admin, name)))?.[1];
}

/** Whether a rebase or bisect of the branch is paused in any checkout. That checkout's HEAD is detached meanwhile. */
export function isBeingRewritten(repo: Repo, branch: string): boolean {
  const files = ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];
  return [repo.gitDir, ...adminDirs(repo)]
    .flatMap((admin) => files.map((file) => readText(join(admin, file))?.trim()))
    .some((name) => name === branch || name === `refs/heads/${branch}`);
}

/** A registered worktree whose two ends have been checked against each other. */
export interface CheckedLink {
  admin: string;
  /** Its folder is not where git has it: deleted, or moved, or on a disk that is away. */
  isMissing: boolean;
}

/**
 * Checks that a worktree and its admin directory lead to each other. It throws if they do not, as after a move or a copy
 * that git was not told of: a command would then act on one worktree's files and another's index.
 */
export function checkLink(repo: Repo, { path, branch }: Worktree, folder: string): CheckedLink {
  const admin = adminDirs(repo).find((dir) => registeredPath(dir) === path);
  if (!admin) throw new Error(`Cannot find git's own folder for ${tilde(path)} (was it moved or removed just now?)`);
  if (linkedAdminDir(path) === admin) return { admin, isMissing: false };
  if (listDir(path).length) throw brokenLink(path, "no longer leads to this repository");
  const likelyPlaces = [branch ?? basename(path), basename(path)].map((name) => join(folder, name));
  const renamed = listDir(folder).map((name) => join(folder, name)).find((dir) => linkedAdminDir(dir) === admin);
  const moved = renamed ?? likelyPlaces.find((dir) => basename(linkedAdminDir(dir) ?? "") === basename(admin));
  if (moved) throw brokenLink(moved, `was moved from ${tilde(path)} without git`);
  return { admin, isMissing: true };
}

function brokenLink(path: string, how: string): Error {
  return new Error(`${tilde(path)} ${how} (run "git worktree repair" with its path, in its main checkout)`);
}

/** From a worktree's name to its place. */
import { existsSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Repo, tryGit } from "../../lib/adapters/git/git.ts";
import { UsageError } from "../../lib/basics/cli/errors.ts";
import { hasCode, resolveExistingPart } from "../../lib/basics/files.ts";
import { isWithin, tilde } from "../../lib/basics/paths.ts";

/** Where a worktree of that name goes. It throws unless the name is valid for a branch, and stays in the folder. */
export function pathFor(repo: Repo, folder: string, name: string): string {
  if (!isBranchName(repo, name)) {
    throw new UsageError(`"${name}" is not a valid name for a branch, such as "fix-login" or "feat/x"`);
  }
  const path = join(folder, name);
  if (resolveExistingPart(path) !== path) {
    throw new Error(`Cannot use "${name}": a link leads ${tilde(path)} out of its folder`);
  }
  return path;
}

function isBranchName(repo: Repo, name: string): boolean {
  if (/^(-|HEAD$|@$)/.test(name) || /\p{Cc}/u.test(name)) return false;
  const isPlain = /^\w[\w-]*$/.test(name);
  return isPlain || tryGit(repo, ["check-ref-format", `refs/heads/${name}`]).ok;
}

/** Deletes the empty folders that a name such as "feat/x" has left between `folder` and `path`. */
export function removeEmptyParents(path: string, folder: string): void {
  for (let dir = dirname(path); dir !== folder && isWithin(dir, folder); dir = dirname(dir)) {
    if (existsSync(dir) && !removeIfEmpty(dir)) return;
  }
}

/** Deletes a directory if nothing is in it. False means that it is still there. */
export function removeIfEmpty(dir: string): boolean {
  try {
    rmdirSync(dir);
    return true;
  } catch (error) {
    return hasCode(error, "ENOENT");
  }
}

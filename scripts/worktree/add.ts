/** Has git make a worktree and its branch. If that cannot be finished, neither is left behind. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { git, type Repo, tryGit, type Worktree } from "../../lib/adapters/git/git.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { listDir, writeAtomic } from "../../lib/basics/files.ts";
import { isWithin, tilde } from "../../lib/basics/paths.ts";
import { linkedAdminDir } from "./admin.ts";
import { checkOutWorktree } from "./checkout.ts";
import { removeEmptyParents, removeIfEmpty } from "./names.ts";
import { pruneMissing } from "./removal/prune.ts";
import type { OpenedRepo } from "./settings.ts";
import { findStartPoint, type StartPoint, type WorktreeRequest } from "./start-point.ts";

/** Makes the worktree, and returns where its branch began. The caller holds the repository. */
export function addWorktree(
  { repo, settings, trees }: OpenedRepo,
  path: string,
  request: WorktreeRequest,
): StartPoint {
  const { name } = request;
  checkPlaceIsFree(trees, path, name);
  const start = findStartPoint(repo, request);
  // A worktree whose folder has gone still holds its branch and its path.
  for (const tree of trees.filter((tree) => tree.branch === name || tree.path === path)) {
    pruneMissing({ repo, settings, tree });
  }
  const hadFolder = existsSync(settings.folder);
  try {
    checkOutBranch(repo, path, name, start);
  } catch (error) {
    if (start.kind !== "existing") tryGit(repo, ["update-ref", "-d", `refs/heads/${name}`, start.commit]);
    removeEmptyParents(path, settings.folder);
    if (!hadFolder) removeIfEmpty(settings.folder);
    throw error;
  }
  if (start.kind === "remote") {
    git(repo, ["config", `branch.${name}.remote`, start.remote]);
    git(repo, ["config", `branch.${name}.merge`, `refs/heads/${name}`]);
  }
  hideFolder(repo, settings.folder);
  return start;
}

function checkPlaceIsFree(trees: Worktree[], path: string, name: string): void {
  const outer = trees.find((tree) => !tree.isMain && tree.path !== path && isWithin(path, tree.path));
  if (outer) throw new Error(`Cannot use "${name}": it would be inside the worktree ${tilde(outer.path)}`);
  if (!listDir(path).length) return;
  const fix = linkedAdminDir(path) ? 'if it was moved, "git worktree repair" with its path mends it' : "move it away";
  throw new Error(`Cannot use "${name}": ${tilde(path)} is there, and is no worktree (${fix})`);
}

function checkOutBranch(repo: Repo, path: string, name: string, start: StartPoint): void {
  const words = start.kind === "existing" ? ["--", path, name] : ["--no-track", "-b", name, "--", path, start.commit];
  const hookOutput = checkOutWorktree(repo, path, words);
  if (hookOutput === undefined) return;
  warn(`git's post-checkout hook failed, but the worktree is complete${hookOutput && `:\n${hookOutput}`}`);
}

/** Keeps a folder of worktrees that lies inside the main checkout out of that checkout's status. */
function hideFolder(repo: Repo, folder: string): void {
  const isInCheckout = !repo.bare && folder !== repo.dir && isWithin(folder, repo.dir);
  if (isInCheckout && !existsSync(join(folder, ".gitignore"))) writeAtomic(join(folder, ".gitignore"), "*\n", 0o644);
}

/** `worktree-remove --merged`. */
import process from "node:process";
import { openRepo, type Repo, tryGit, type Worktree } from "../../../lib/adapters/git/git.ts";
import { readWorktree } from "../../../lib/adapters/store/worktrees.ts";
import { messageOf, warn } from "../../../lib/basics/cli/errors.ts";
import { printLine } from "../../../lib/basics/cli/output.ts";
import type { Config } from "../../../lib/basics/config.ts";
import { isMerged, mainlines } from "../branches.ts";
import { openWithWorktrees } from "../settings.ts";
import { type RemoveOptions, removeWorktree } from "./remove.ts";
import { tidyRemoved } from "./tidy.ts";

/** Removes each worktree whose branch had commits, and is merged. False means that one of them could not be removed. */
export async function removeMerged(config: Config, { dryRun }: RemoveOptions): Promise<boolean> {
  const { repo, settings, trees } = await openWithWorktrees(openRepo(process.cwd()), config);
  if (!dryRun) await tidyRemoved(repo, settings);
  const refs = mainlines(repo);
  const finished = trees.filter((tree) => isFinished(repo, tree, refs));
  if (!finished.length) printLine("No worktree is finished");
  let isAllRemoved = true;
  for (const tree of finished) {
    try {
      await removeWorktree({ repo, settings, tree }, { dryRun });
    } catch (error) {
      isAllRemoved = false;
      warn(messageOf(error));
    }
  }
  return isAllRemoved;
}

function isFinished(repo: Repo, tree: Worktree, mainlineRefs: string[]): boolean {
  if (tree.isMain || !tree.branch) return false;
  const isMainline = mainlineRefs.some((ref) => ref.endsWith(`/${tree.branch}`));
  return !isMainline && !hasHadNoCommit(repo, tree) && isMerged(repo, tree.head, mainlineRefs);
}

function hasHadNoCommit(repo: Repo, { path, head, branch }: Worktree): boolean {
  const record = readWorktree(path);
  if (record) return record.base === head;
  const reflog = tryGit(repo, ["reflog", "--format=%gs", `refs/heads/${branch}`]).stdout;
  return /^branch: Created from .*\n$/.test(reflog);
}

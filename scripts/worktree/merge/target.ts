/** The branch that a worktree lands on. */
import type { Repo, Worktree } from "../../../lib/adapters/git/git.ts";
import { readWorktree } from "../../../lib/adapters/store/worktrees.ts";
import { branchAt, defaultBranch, tipOf } from "../branches.ts";

/** The branch that the worktree began from, or else the repository's default branch, or else the main checkout's. */
export function usualTarget(repo: Repo, { path, branch }: Worktree): string | undefined {
  const begunFrom = readWorktree(path)?.baseBranch;
  if (begunFrom && begunFrom !== branch && tipOf(repo, begunFrom)) return begunFrom;
  return defaultBranch(repo) ?? (branchAt(repo) || undefined);
}

/** Moves a local branch forward, together with its checkout, and leaves the user's changes there as they are. */
import { gitCommand, listWorktrees, type Repo, tryGit, type Worktree } from "../../../lib/adapters/git/git.ts";
import { runningScript, warn } from "../../../lib/basics/cli/errors.ts";
import { tilde } from "../../../lib/basics/paths.ts";
import { type Output, runAsync } from "../../../lib/basics/programs.ts";
import { HOUR_MS } from "../../../lib/rules/duration.ts";
import { adminDirOf, isBeingRewritten, linkedAdminDir, pausedOperation } from "../admin.ts";
import { containsCommit, tipOf } from "../branches.ts";
import { withRepo } from "../locks.ts";

/** Throws if someone is in the middle of an operation on the branch. A moved branch would spoil it, or be undone by it. */
export function requireBranchAtRest(repo: Repo, trees: Worktree[], branch: string): void {
  const checkout = checkoutOf(trees, branch);
  // The index of such a checkout would stay behind, and its next commit would undo what has landed.
  if (checkout && !linkedAdminDir(checkout)) {
    const fix = '"git worktree repair" with its new path mends a move, and "git worktree prune" a deletion';
    throw new Error(`Cannot move ${branch}: its checkout is not at ${tilde(checkout)} (${fix})`);
  }
  const paused = checkout && pausedOperation(adminDirOf(checkout));
  if (paused) throw new Error(`Cannot move ${branch}: a ${paused} is under way in ${tilde(checkout)}`);
  if (isBeingRewritten(repo, branch)) throw new Error(`Cannot move ${branch}: a rebase or bisect of it is under way`);
}

function checkoutOf(trees: Worktree[], branch: string): string | undefined {
  return trees.find((tree) => tree.branch === branch)?.path;
}

/** Moves the branch from one commit to a later one. False means that the branch was no longer at `from`. */
export async function fastForward(
  repo: Repo,
  branch: string,
  { from, to }: { from: string; to: string },
): Promise<boolean> {
  const trees = await withRepo(repo, () => listWorktrees(repo));
  requireBranchAtRest(repo, trees, branch);
  const checkout = checkoutOf(trees, branch);
  const isStillAtStart = (): boolean => tipOf(repo, branch) === from;
  if (checkout && !isStillAtStart()) return false;
  const { ok, stderr } = checkout
    ? await fastForwardCheckout(checkout, branch, to)
    : tryGit(repo, ["update-ref", "-m", `${runningScript()}: fast-forward`, `refs/heads/${branch}`, to, from]);
  if (!ok && isStillAtStart()) {
    throw new Error(`Cannot move ${branch}: ${stderr.trim().replace(/^(error|fatal): /, "")}`);
  }
  return ok && containsCommit(repo, tipOf(repo, branch) ?? from, to);
}

/** Fast-forwards a checkout that is on that branch. git refuses if a file of the user's, even an ignored one, is in the way. */
export function fastForwardCheckout(checkout: string, branch: string, commit: string): Promise<Output> {
  const flags = ["--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash"];
  return runUncut(checkout, ["merge", ...flags, commit], { [`branch.${branch}.mergeOptions`]: "" });
}

/** Puts a worktree's branch at the commit that stands for it now. The old commits stay in the branch's reflog. */
export async function replaceBranch(checkout: string, branch: string, commit: string): Promise<void> {
  const flags = ["--quiet", "--no-overwrite-ignore", "--no-recurse-submodules", "--no-track"];
  const { stderr } = await runUncut(checkout, ["checkout", ...flags, "-B", branch, commit]);
  // A post-checkout hook that fails makes git fail too, after the move.
  if (tipOf(checkout, branch) !== commit) warn(`${branch} stays as it was: ${stderr.trim()}`);
}

/** A kill of this script does not reach this git, which would otherwise leave the user's checkout half updated. */
function runUncut(checkout: string, args: string[], settings?: Record<string, string>): Promise<Output> {
  const { argv, env } = gitCommand(checkout, args, { settings });
  return runAsync(argv, { env, detached: true, timeoutMs: HOUR_MS });
}

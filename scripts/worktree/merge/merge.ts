/** `worktree-merge`: lands a worktree's branch on its target, and removes the worktree. */
import { isCallingClaude } from "../../../lib/adapters/claude/caller.ts";
import { listWorktrees } from "../../../lib/adapters/git/git.ts";
import { messageOf, warn } from "../../../lib/basics/cli/errors.ts";
import { printLine } from "../../../lib/basics/cli/output.ts";
import { tilde } from "../../../lib/basics/paths.ts";
import { counted } from "../../../lib/rules/text.ts";
import { adminDirOf, linkedAdminDir, pausedOperation } from "../admin.ts";
import { branchAt, commitsOnlyIn, defaultBranch, shortCommit, tipOf } from "../branches.ts";
import type { FoundWorktree } from "../find.ts";
import { combine, type Combined } from "../landing/combine.ts";
import { wouldConflict } from "../landing/conflicts.ts";
import { fastForward, replaceBranch, requireBranchAtRest } from "../landing/local-branch.ts";
import { type Scratch, withScratch } from "../landing/scratch.ts";
import { withRepo } from "../locks.ts";
import { claudesInWorktree } from "../occupants.ts";
import { removeWorktree } from "../removal/remove.ts";
import { conflictError, type Merge, type MergeOptions, requireMergeable, testCommit } from "./checks.ts";
import { earlierLanding, writeLandingNote } from "./note.ts";
import { proposeMerge } from "./propose.ts";
import { requireTarget } from "./target.ts";

/** How often the target may move while the tests run before the merge gives up. */
const MAX_ROUNDS = 5;

/** Merges one worktree, and prints what it did. If it throws before the target has moved, everything is as it was. */
export function mergeWorktree(found: FoundWorktree, options: MergeOptions): Promise<void> {
  if (options.dryRun) return Promise.resolve(previewMerge(planMerge(found, options), options));
  return withScratch(found.repo, found.tree.path, async (scratch) => {
    // The merges that came first may have taken long.
    const trees = await withRepo(found.repo, () => listWorktrees(found.repo));
    const tree = trees.find(({ path }) => path === found.tree.path);
    if (!tree) throw new Error(`${tilde(found.tree.path)} was merged or removed meanwhile`);
    const merge = planMerge({ ...found, tree }, options);
    if (options.pr) return await proposeMerge(merge, scratch);
    requireBranchAtRest(merge.repo, trees, merge.target);
    const landed = await land(merge, scratch);
    // Once the worktree is gone, a second run would have no merge to clear up after.
    await scratch.discard();
    if (merge.stays) await keepWorktree(merge, landed, options);
    else await removeLanded(merge);
  });
}

function planMerge(found: FoundWorktree, { into, squash, pr, keep }: MergeOptions): Merge {
  const { repo, tree } = found;
  const { path, branch } = tree;
  if (!branch) {
    const operation = linkedAdminDir(path) && pausedOperation(adminDirOf(path));
    throw new Error(`Not merging ${tilde(path)}: ${operation ? `a ${operation} is under way` : "it is on no branch"}`);
  }
  if (branch === defaultBranch(repo)) {
    throw new Error(`Not merging ${branch}: it is the default branch, and a merge would rebase or delete it`);
  }
  const target = into ?? requireTarget(repo, tree, branch);
  if (target === branch) throw new Error(`Cannot merge ${branch} into itself (give --into another branch)`);
  if (!pr && !tipOf(repo, target)) throw new Error(`Cannot merge into "${target}": there is no such local branch`);
  const stays = !!keep || !!pr || claudesInWorktree(path).some(isCallingClaude);
  const merge: Merge = { ...found, branch, target, method: squash ? "squash" : "rebase", stays };
  requireMergeable(merge);
  return merge;
}

function previewMerge(merge: Merge, { pr }: MergeOptions): void {
  const { repo, settings, tree, branch, target, method, stays } = merge;
  const tip = tipOf(repo, target);
  if (tip && wouldConflict(repo, tip, tree.head)) throw new Error(`${branch} would conflict with ${target}`);
  const commits = counted(commitsOnlyIn(repo, [tree.head], tip ? [tip] : []).length, "commit");
  printLine(`Would ${method} ${commits} of ${branch} onto ${target}`);
  const test = settings.own.test.at(0) ?? settings.theirs.test.at(0) ?? settings.backlog.test;
  printLine(test ? `Would run: ${test}` : "Would run no tests, since no test command is set");
  printLine(pr ? `Would push ${branch}, and open a pull request` : `Would fast-forward ${target}`);
  if (!stays) printLine(`Would remove ${tree.path} and its branch`);
}

/** Combines, tests and fast-forwards, again if the target moves meanwhile. It returns the commit that has the work. */
async function land(merge: Merge, scratch: Scratch): Promise<string> {
  const { repo, tree, branch, target, method } = merge;
  const { path, head } = tree;
  for (let round = 1; round <= MAX_ROUNDS; round++) {
    const onto = tipOf(repo, target);
    if (!onto) throw new Error(`Cannot merge into ${target}: it was deleted meanwhile`);
    const since = earlierLanding(repo, tree, onto)?.head;
    const combined: Combined = since === head
      ? { kind: "combined", commit: onto }
      : await combine(scratch, { head, onto, method, since });
    if (combined.kind === "conflict") throw conflictError(merge, target, combined);
    const { commit } = combined;
    if (commit === onto) {
      printLine(`${target} already has all of ${branch}`);
      return commit;
    }
    await testCommit(merge, scratch, commit);
    if (commit !== head) writeLandingNote(path, { head, landedAs: commit });
    if (await fastForward(repo, target, { from: onto, to: commit })) {
      const commits = counted(commitsOnlyIn(repo, [commit], [onto]).length, "commit");
      printLine(`Merged ${branch} into ${target}: ${commits}, now at ${shortCommit(commit)}`);
      return commit;
    }
    warn(`${target} has moved meanwhile; starting again from where it is now`);
  }
  throw new Error(`Not merging ${branch}: ${target} keeps moving`);
}

async function keepWorktree({ repo, tree, branch }: Merge, landed: string, { keep }: MergeOptions): Promise<void> {
  const isUnchanged = tipOf(repo, branch) === tree.head && branchAt(tree.path) === branch;
  if (isUnchanged && landed !== tree.head) await replaceBranch(tree.path, branch, landed);
  if (!keep) printLine(`Kept ${tree.path}, since this Claude runs in it; "worktree-merge" from outside removes it`);
}

async function removeLanded(merge: Merge): Promise<void> {
  try {
    await removeWorktree(merge, { closesClaude: true, landedAt: merge.tree.head });
  } catch (error) {
    throw new Error(`${merge.branch} has landed, but its worktree stays. ${messageOf(error)}`);
  }
}

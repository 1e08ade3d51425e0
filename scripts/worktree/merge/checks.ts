/** What a merge asks of a worktree before it lands anything: no unsaved work, no busy Claude, and passing tests. */
import { gitLines } from "../../../lib/adapters/git/git.ts";
import { readWorktree } from "../../../lib/adapters/store/worktrees.ts";
import { warn } from "../../../lib/basics/cli/errors.ts";
import { tilde } from "../../../lib/basics/paths.ts";
import { checkLink } from "../admin.ts";
import { approveCommands } from "../approval.ts";
import type { FoundWorktree } from "../find.ts";
import type { Conflict } from "../landing/combine.ts";
import { runGuarded } from "../landing/guarded-command.ts";
import type { Scratch } from "../landing/scratch.ts";
import { otherClaudesIn, reasonsNotToClose, whereItRuns } from "../occupants.ts";
import { isLockedByUser } from "../removal/prune.ts";
import type { RepoWorktreeSettings } from "../settings.ts";
import { worktreeEnvironment, worktreeLog } from "../setup-commands.ts";
import { findUnsavedWork, listReasons } from "../unsaved-work.ts";

export interface MergeOptions {
  into?: string;
  squash?: boolean;
  /** Push the branch and open a pull request, and leave the target alone. */
  pr?: boolean;
  /** The worktree and its Claude stay. */
  keep?: boolean;
  dryRun?: boolean;
}

/** One merge of one worktree. */
export interface Merge extends FoundWorktree {
  branch: string;
  target: string;
  method: "rebase" | "squash";
  /** The worktree is not removed afterwards. */
  stays: boolean;
}

/** The branch conflicts with its target. */
export class MergeConflict extends Error {}

/** The error for a conflict. `theirs` is the branch, local or remote, that the worktree must be rebased on. */
export function conflictError({ branch }: Merge, theirs: string, { output }: Conflict): MergeConflict {
  const lines = listReasons(output.split("\n"));
  return new MergeConflict(`${branch} conflicts with ${theirs}:\n${lines}\nRebase it on ${theirs}, then merge again`);
}

/** Throws unless the worktree is at the commit that the merge is for, and has nothing under way. */
export function requireMergeable({ repo, settings, tree, branch, stays }: Merge): void {
  const { path, head, locked } = tree;
  if (checkLink(repo, tree, settings.folder).isMissing) {
    throw new Error(`Not merging ${branch}: ${tilde(path)} is missing`);
  }
  const { uncommitted, local } = findUnsavedWork(path, settings.source);
  const reasons = [...uncommitted, ...claudeReasons(path, { stays })];
  const [commit, ref] = gitLines(path, ["rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"]);
  if (commit !== head || ref !== `refs/heads/${branch}`) reasons.push("it has moved to another commit meanwhile");
  if (reasons.length) throw new Error(`Not merging ${branch}:\n${listReasons(reasons)}`);
  if (stays) return;
  const keepsIt = [...local, ...isLockedByUser(tree) ? [`it is locked${locked && `: ${locked}`}`] : []];
  if (!keepsIt.length) return;
  throw new Error(`Not merging ${branch}:\n${listReasons(keepsIt)}\n--keep merges it and leaves the worktree`);
}

function claudeReasons(path: string, { stays }: { stays: boolean }): string[] {
  const claudes = otherClaudesIn(path);
  if (!stays) return reasonsNotToClose(path, claudes);
  return claudes.filter(({ status }) => status !== "idle").map((claude) =>
    `its Claude, ${whereItRuns(claude)}, is busy`
  );
}

/** The test command: the user's for worktrees, or else the repository's, or else the user's for backlogs. */
export function testCommandOf({ own, theirs, approval, backlog }: RepoWorktreeSettings): string | undefined {
  if (own.test.length) return own.test[0];
  if (!approval || !theirs.test.length) return backlog.test || undefined;
  if (approveCommands(approval)) return theirs.test[0];
  throw new Error('Not merging untested: the test command is not approved ("worktree-create --approve" approves it)');
}

/** Runs the tests on a commit, in the scratch worktree. It throws `CommandFailed` if they fail. */
export async function testCommit(merge: Merge, scratch: Scratch, commit: string): Promise<void> {
  const { repo, settings, tree, branch } = merge;
  const command = testCommandOf(settings);
  if (!command) return warn('No tests were run, since "worktrees.test" is not set');
  const cwd = await scratch.prepareForCommands(commit);
  const { name = branch, port } = readWorktree(tree.path) ?? {};
  const env = worktreeEnvironment({ path: cwd, repo: repo.dir, name, port });
  const { timeoutMinutes } = settings.backlog;
  await runGuarded({ name: "test", command, cwd, env, logPath: worktreeLog(tree.path), timeoutMinutes });
  // Tests take long enough for someone to have gone on working.
  requireMergeable(merge);
}

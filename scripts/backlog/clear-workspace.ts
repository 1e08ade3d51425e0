/** Clears an item's workspace away when the item has ended. */
import { existsSync } from "node:fs";
import { git } from "../../lib/adapters/git/git.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { containsCommit, tipOf } from "../worktree/branches.ts";
import { lookUp, requireWorktree } from "../worktree/find.ts";
import { removeWorktree } from "../worktree/removal/remove.ts";
import { type Backlog, type Claim, type GitWorkspace, isGitWorkspace, type ItemOutcome } from "./model.ts";

/**
 * Removes the item's worktree and branch, unless they hold work that is nowhere else.
 * The result says where any work on the item now is; it is `undefined` if the item never had a workspace.
 */
export async function clearWorkspace(
  backlog: Backlog,
  claim: Claim,
  outcome: ItemOutcome,
): Promise<string | undefined> {
  const { workspace } = claim;
  if (!workspace?.dir) return undefined;
  const kept = workspace.worktree && isGitWorkspace(workspace)
    ? await removeIfSpent(backlog, claim, workspace, outcome)
    : [];
  if (existsSync(workspace.dir)) return `any work on it is in ${tilde(workspace.dir)}`;
  if (workspace.branch && tipOf(backlog.dir, workspace.branch)) {
    return `any work on it is on the branch ${workspace.branch}`;
  }
  return kept.at(0) ?? "it had no work, so nothing was kept";
}

/** The result is the removal's lines about what it has kept. */
async function removeIfSpent(
  { dir, config }: Backlog,
  { pushed, landed }: Claim,
  workspace: GitWorkspace,
  { how }: ItemOutcome,
): Promise<string[]> {
  const head = tipOf(dir, workspace.branch);
  const isInPush = !!head && !!pushed && containsCommit(dir, pushed, head);
  const isReleased = how === "done" && (isInPush || (!!pushed && head === landed));
  const isSpent = head === workspace.start || isReleased;
  const kept: string[] = [];
  try {
    if (existsSync(workspace.dir) && (isSpent || how === "done")) {
      const found = requireWorktree(await lookUp(workspace.dir, config), "remove");
      await removeWorktree(found, {
        landedAt: isSpent ? head : undefined,
        say: warn,
        sayKept: (line) => kept.push(line),
      });
    } else if (head === workspace.start || (isReleased && isInPush)) {
      git(dir, ["branch", "-D", "--", workspace.branch]);
    }
  } catch (error) {
    warn(messageOf(error));
  }
  return kept;
}

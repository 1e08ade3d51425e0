/** What has been done in an item's workspace. */
import { join } from "node:path";
import { commitOf, git, gitLines } from "../../lib/adapters/git/git.ts";
import { composed, tilde } from "../../lib/basics/paths.ts";
import { tipOf } from "../worktree/branches.ts";
import { readStatus } from "../worktree/unsaved-work.ts";
import { type Backlog, type GitWorkspace, isGitWorkspace, type Workspace } from "./model.ts";

const MAX_SHOWN = 20;
const CLAUDES_OWN_FILE = /(^|\/)\.claude\/(settings\.local\.json|scheduled_tasks\.\w+)$/;

/** The files with uncommitted changes, except the list itself and Claude Code's own. */
export function uncommittedFiles({ name }: Backlog, dir: string): string[] {
  const top = git(dir, ["rev-parse", "--show-toplevel"]);
  const files = readStatus(dir).map(({ file }) => file);
  return files.filter((file) => composed(join(top, file)) !== name && !CLAUDES_OWN_FILE.test(file));
}

/** The item's last commit. It is read from the item's branch, whatever is checked out. */
export function itemHead({ dir, branch }: GitWorkspace): string {
  // An earlier release could begin an item on a detached HEAD.
  const head = branch ? tipOf(dir, branch) : commitOf(dir, "HEAD");
  if (!head) {
    throw new Error(`The item's branch ${branch} is gone from ${tilde(dir)} (bring it back, or block the item)`);
  }
  return head;
}

/** The item's commits and uncommitted files so far. */
export function progressOf(backlog: Backlog, workspace: Workspace): { commits: string[]; uncommitted: string[] } {
  if (!isGitWorkspace(workspace)) return { commits: [], uncommitted: [] };
  const { dir, start, branch } = workspace;
  const range = `${start}..${tipOf(dir, branch) ?? "HEAD"}`;
  const format = ["--first-parent", "--no-commit-header", "--format=%h %s", "-n", `${MAX_SHOWN}`];
  return {
    commits: gitLines(dir, ["rev-list", ...format, range, "--"]),
    uncommitted: uncommittedFiles(backlog, dir).slice(0, MAX_SHOWN),
  };
}

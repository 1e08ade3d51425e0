/** Makes way for a new worktree where git still has one whose folder has gone. */
import type { Worktree } from "../../../lib/adapters/git/git.ts";
import { readWorktree, writeWorktree } from "../../../lib/adapters/store/worktrees.ts";
import { warn } from "../../../lib/basics/cli/errors.ts";
import { tilde } from "../../../lib/basics/paths.ts";
import { checkLink } from "../admin.ts";
import type { FoundWorktree } from "../find.ts";
import { listWorkInAdminDir } from "../unsaved-work.ts";
import { beginRemoval, finishRemoval, unregister } from "./take-away.ts";

/** Takes the missing worktree out of git, and keeps what git had of it. The caller holds the repository. */
export function pruneMissing(found: FoundWorktree): void {
  const { repo, settings, tree } = found;
  const link = checkLink(repo, tree, settings.folder);
  if (isLockedByUser(tree)) {
    throw new Error(`The worktree ${tilde(tree.path)} is missing, and locked ("git worktree unlock" frees it)`);
  }
  const expires = !listWorkInAdminDir(link.admin).length;
  const removal = beginRemoval(found, link, { deletesBranch: false, expires }, warn);
  // The record at that path is by now the new worktree's.
  const record = readWorktree(tree.path);
  unregister(removal);
  finishRemoval(removal).forEach(warn);
  if (record) writeWorktree(record);
}

/** Claude Code locks each worktree that it makes, and so does a removal. Those locks protect nothing from us. */
export function isLockedByUser({ locked }: Worktree): boolean {
  return locked !== undefined && !/^claude/i.test(locked);
}

/** `worktree-remove --undo`: puts a removed worktree back where it was. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { git, listWorktrees, openRepo, type Repo, tryGit, type Worktree } from "../../../lib/adapters/git/git.ts";
import { writeWorktree } from "../../../lib/adapters/store/worktrees.ts";
import { warn } from "../../../lib/basics/cli/errors.ts";
import { listDir, writeAtomic } from "../../../lib/basics/files.ts";
import { tilde } from "../../../lib/basics/paths.ts";
import { registeredPath } from "../admin.ts";
import { tipOf } from "../branches.ts";
import { copyWhole } from "../copies.ts";
import { ignoreIn } from "../ignores.ts";
import { withRepo, withWorktree } from "../locks.ts";
import { removeIfEmpty } from "../names.ts";
import { registerWorktree } from "../ports.ts";
import { ourFiles } from "../prepare.ts";
import { deleteSaved, moveDir, readSaved, type SavedWorktree } from "./saved.ts";
import { dropRemovingLock } from "./take-away.ts";

/** Brings back the worktree that is saved in `dir`, and returns its path. */
export async function undoRemoval(dir: string): Promise<string> {
  const saved = requireSaved(dir);
  const { path, record } = saved;
  if (!existsSync(saved.gitDir)) {
    throw new Error(
      `Cannot bring it back until its repository is at ${tilde(saved.gitDir)} again; ${whereItIs(dir, saved)}`,
    );
  }
  const repo = openRepo(saved.gitDir);
  await withWorktree(path, () => withRepo(repo, () => putBack(repo, dir, saved)));
  if (record) {
    const { port } = await registerWorktree(record);
    writeWorktree({ ...record, port, stage: saved.isPartial ? "added" : record.stage });
  }
  deleteSaved(dir);
  if (saved.isPartial) {
    warn('Its copies and build output were not kept ("worktree-create" with its name sets it up again)');
  }
  return path;
}

function requireSaved(dir: string): SavedWorktree {
  const stored = readSaved(dir);
  if ("problem" in stored) throw new Error(stored.problem);
  if (stored.kind === "absent" || !existsSync(join(dir, "files"))) {
    throw new Error(`${tilde(dir)} is not a worktree that --force saved, or that a removal kept`);
  }
  if (stored.value.pending) {
    throw new Error(`The removal of ${tilde(stored.value.path)} is not finished (run "worktree-remove" for it again)`);
  }
  return stored.value;
}

function whereItIs(dir: string, { ref }: SavedWorktree): string {
  return `its files are in ${tilde(dir)}/files, and its commits and staged files at ${ref}`;
}

function putBack(repo: Repo, dir: string, saved: SavedWorktree): void {
  const { path, record, ref } = saved;
  const byHand = whereItIs(dir, saved);
  if (listDir(path).length) throw new Error(`Cannot bring it back while ${tilde(path)} is in use; ${byHand}`);
  const admin = freeAdminDir(saved);
  if (admin !== saved.admin && existsSync(join(dir, "git/modules"))) {
    throw new Error(`Cannot bring back its submodules while another worktree has ${tilde(saved.admin)}; ${byHand}`);
  }
  const others = listWorktrees(repo).filter((tree) => tree.path !== path);
  if (existsSync(admin)) throw new Error(`git still has a worktree at ${tilde(path)} (remove that first); ${byHand}`);
  copyWhole(join(dir, "git"), admin);
  writeAtomic(join(dir, "files/.git"), `gitdir: ${admin}\n`, 0o644);
  removeIfEmpty(path);
  moveDir(join(dir, "files"), path);
  dropRemovingLock(admin);
  reattachBranch(repo, saved, others);
  if (saved.isPartial) checkOutMissingFiles(path);
  if (record) ignoreIn(repo, admin, ourFiles(record, repo.dir));
  // The worktree's reflog holds its earlier commits again, and its index the staged files.
  git(repo, ["update-ref", "-d", ref]);
}

/** The worktree's old admin directory, or one with a number if another worktree has taken that. */
function freeAdminDir(saved: SavedWorktree): string {
  const isTaken = (admin: string): boolean => existsSync(admin) && registeredPath(admin) !== saved.path;
  let admin = saved.admin;
  for (let number = 1; isTaken(admin); number++) admin = `${saved.admin}${number}`;
  return admin;
}

function reattachBranch(repo: Repo, { path, head, branch }: SavedWorktree, others: Worktree[]): void {
  if (!branch) return;
  const tip = tipOf(repo, branch);
  if (!tip) return void git(repo, ["branch", "--", branch, head]);
  if (tip === head && !others.some((tree) => tree.branch === branch)) return;
  git(path, ["update-ref", "--no-deref", "HEAD", head]);
  warn(`${branch} has moved on or is checked out elsewhere, so the worktree's HEAD is detached`);
}

function checkOutMissingFiles(path: string): void {
  const missing = git(path, ["ls-files", "-z", "--deleted"]);
  if (missing) tryGit(path, ["checkout-index", "--index", "-z", "--stdin"], { input: missing });
}

/**
 * The one way in which a worktree goes. It is first moved, whole, to `.removed/`. Only there is anything deleted, and
 * only what is proved safe. Each step can be run again, so the next command finishes a removal that was killed.
 */
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import process from "node:process";
import { commitOf, git, listWorktrees, type Repo, tryGit } from "../../../lib/adapters/git/git.ts";
import { forgetWorktree, readWorktree } from "../../../lib/adapters/store/worktrees.ts";
import { listDir, readText, removeFile } from "../../../lib/basics/files.ts";
import { DAY_MS } from "../../../lib/rules/duration.ts";
import { oneLine } from "../../../lib/rules/quote.ts";
import { type CheckedLink, linkedAdminDir } from "../admin.ts";
import { isReached, shortCommit } from "../branches.ts";
import type { FoundWorktree } from "../find.ts";
import { dropOwnIgnores } from "../ignores.ts";
import { removeEmptyParents, removeIfEmpty } from "../names.ts";
import type { RepoWorktreeSettings } from "../settings.ts";
import { worktreeLog } from "../setup-commands.ts";
import { anchor, commitsAtRisk, stampOf, unknownAdminEntries } from "./history.ts";
import {
  asideName,
  deleteSaved,
  KEEP_LEFTOVERS_DAYS,
  moveDir,
  type PendingRemoval,
  removedFolder,
  type SavedWorktree,
  undoCommand,
  writeSaved,
} from "./saved.ts";
import { siftFiles } from "./sift.ts";

export const REMOVING_LOCK = "claude-tmux-kit is removing it";
const MAX_NAMED = 3;

/** Prints a line for the user. */
export type Say = (line: string) => void;

/** A removal that is under way, in its directory below `.removed/`. */
export interface Removal {
  repo: Repo;
  settings: RepoWorktreeSettings;
  dir: string;
  saved: SavedWorktree & { pending: PendingRemoval };
  say: Say;
}

/** Writes down what is to be done, and moves the worktree's files. The caller holds the repository. */
export function beginRemoval(found: FoundWorktree, link: CheckedLink, pending: PendingRemoval, say: Say): Removal {
  const { repo, settings, tree: { path, head, branch, locked } } = found;
  const { admin } = link;
  const name = `${basename(admin)}-${new Date().toISOString().replace(/\D/g, "")}`;
  const dir = join(removedFolder(settings.folder), name);
  const ref = `refs/claude-tmux/removed/${name}`;
  const record = readWorktree(path);
  const isPartial = link.isMissing;
  const saved = {
    version: 1 as const,
    path,
    head,
    branch,
    gitDir: repo.gitDir,
    admin,
    ref,
    record,
    isPartial,
    pending,
  };
  writeSaved(dir, saved);
  writeFileSync(join(dir, ".gitignore"), "*\n");
  // Without a lock, a "git worktree prune" would delete the admin directory as soon as the files have moved.
  if (locked === undefined) writeFileSync(join(admin, "locked"), REMOVING_LOCK);
  // Nothing can be started from a directory that is gone.
  process.chdir(repo.gitDir);
  const removal = { repo, settings, dir, saved, say };
  try {
    if (link.isMissing) mkdirSync(join(dir, "files"));
    else moveDir(path, join(dir, "files"));
  } catch (error) {
    if (!existsSync(join(dir, "files"))) abandonRemoval(removal);
    throw error;
  }
  return removal;
}

/** Takes back a removal that has not yet moved any file. */
export function abandonRemoval({ dir, saved: { path, admin } }: Removal): void {
  if (existsSync(asideName(path)) && !existsSync(path)) renameSync(asideName(path), path);
  dropRemovingLock(admin);
  deleteSaved(dir);
}

/** Unlocks a worktree if the lock is that of a removal. */
export function dropRemovingLock(admin: string): void {
  if (readText(join(admin, "locked")) === REMOVING_LOCK) removeFile(join(admin, "locked"));
}

/** Takes the worktree out of git, with a ref for whatever only it holds there. The caller holds the repository. */
export function unregister(removal: Removal): void {
  const { repo, dir, saved } = removal;
  const { admin, pending } = saved;
  if (!existsSync(join(dir, "git"))) {
    if (pending.stamp && pending.stamp !== stampOf(admin)) keepEverything(removal);
    keepDetachedCommits(removal);
    const atRisk = commitsAtRisk(repo, saved, saved.pending);
    if (atRisk.length || !saved.pending.stamp) anchor(repo, saved, atRisk);
    moveDir(admin, join(dir, "git"));
  }
  // A new worktree may have taken the name since.
  if (!existsSync(admin)) dropOwnIgnores(repo, admin);
  removal.say(`Removed ${oneLine(saved.path)}`);
  if (saved.pending.deletesBranch) deleteBranch(removal);
}

/** Someone has committed or staged something since the check. */
function keepEverything({ dir, saved }: Removal): void {
  saved.pending = { deletesBranch: false, expires: false };
  const head = tryGit(saved.admin, ["--git-dir=.", "rev-parse", "--verify", "--quiet", "HEAD"]).stdout.trim();
  saved.head = head || saved.head;
  writeSaved(dir, saved);
}

function keepDetachedCommits({ repo, saved: { head, branch }, say }: Removal): void {
  if (branch || isReached(repo, head, "--branches", "--tags", "--remotes")) return;
  const kept = `detached-${shortCommit(head)}`;
  git(repo, ["branch", kept, head]);
  say(`Its detached commits are kept on the branch ${kept}`);
}

function deleteBranch({ repo, saved: { head, branch }, say }: Removal): void {
  if (!branch || listWorktrees(repo).some((tree) => tree.branch === branch)) return;
  // Given the old commit, git refuses if the branch has moved since.
  if (!tryGit(repo, ["update-ref", "-d", `refs/heads/${branch}`, head]).ok) return;
  if (readText(join(repo.gitDir, "config"))?.includes(`[branch "${branch}"]`)) {
    tryGit(repo, ["config", "--remove-section", `branch.${branch}`]);
  }
  say(`Deleted the branch ${branch} (it was ${shortCommit(head)})`);
}

/** Deletes what is proved safe. The result is the lines that say what stays, and how to get it back. */
export function finishRemoval(removal: Removal): string[] {
  const { repo, dir, saved: { pending, ...saved } } = removal;
  forgetPlace(removal);
  const hasAnchor = !!commitOf(repo, saved.ref);
  const leftovers = pending.stamp ? sift(removal, { hasAnchor }) : undefined;
  if (leftovers?.length === 0) {
    deleteSaved(dir);
    return [];
  }
  if (!hasAnchor) git(repo, ["update-ref", saved.ref, saved.head]);
  const expiresAt = pending.expires ? Date.now() + KEEP_LEFTOVERS_DAYS * DAY_MS : undefined;
  writeSaved(dir, { ...saved, expiresAt, isPartial: saved.isPartial || !!leftovers });
  if (leftovers) return [describeKept(nameSome(leftovers), dir, pending)];
  if (saved.isPartial) return [describeKept("the missing worktree's index and reflog", dir, pending)];
  return ["Its work is saved. This brings it back:", `  ${undoCommand(dir)}`];
}

function forgetPlace({ settings, saved: { path } }: Removal): void {
  // A new worktree may have been made there since.
  if (linkedAdminDir(path)) return;
  forgetWorktree(path);
  removeFile(worktreeLog(path));
  removeEmptyParents(path, settings.folder);
}

/** Sifts the worktree, and names all that stays of it. */
function sift({ repo, settings, dir, saved }: Removal, { hasAnchor }: { hasAnchor: boolean }): string[] {
  const root = join(dir, "files");
  const files = existsSync(root) ? siftFiles(repo, settings, dir, saved) : [];
  const inGit = unknownAdminEntries(join(dir, "git"))
    .map((name) => name === "modules" ? "its submodules' repositories" : `git's ${name}`);
  const commits = hasAnchor ? ["the commits that no branch has"] : [];
  if (files.length || inGit.length || commits.length) return [...files, ...inGit, ...commits];
  removeFile(join(root, ".git"));
  // Someone whose shell is still in the folder may have written a file since it was sifted.
  return removeIfEmpty(root) ? [] : listDir(root);
}

function nameSome(names: string[]): string {
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
  return names.slice(0, MAX_NAMED).join(", ") + more;
}

function describeKept(what: string, dir: string, { expires }: PendingRemoval): string {
  const howLong = expires ? `for ${KEEP_LEFTOVERS_DAYS} days` : "until you delete it";
  return `Kept ${oneLine(what)} in .removed/ ${howLong}; to get it back: ${undoCommand(dir)}`;
}

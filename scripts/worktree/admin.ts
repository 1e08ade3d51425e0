/** git's own folder for a worktree, and the list in it of the files that only that worktree ignores. */
import { basename, join, resolve } from "node:path";
import { git, type Repo, tryGit } from "../../lib/adapters/git/git.ts";
import { readText, writeAtomic } from "../../lib/basics/files.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { shortHash } from "../../lib/rules/text.ts";

const CONFIG = "claude-tmux.config";

/** git cannot add or remove two worktrees of one repository at once. */
export function withRepo<T>(repo: Repo, work: () => T | Promise<T>): Promise<T> {
  return withLock(`repo-${shortHash(repo.gitDir)}`, work, 600_000);
}

/** Keeps two of our commands from working on one worktree. Take it before `withRepo`. */
export function withWorktree<T>(path: string, work: () => T | Promise<T>): Promise<T> {
  return withLock(`worktree-${shortHash(path)}`, work, 1_800_000);
}

export function adminDirOf(path: string): string {
  const link = readText(join(path, ".git"))?.match(/^gitdir: (.*)/)?.[1];
  if (!link) throw new Error(`${path} has lost its .git file ("git worktree repair" may bring it back)`);
  return resolve(path, link);
}

const sectionOf = (admin: string): string => `includeIf.gitdir:**/worktrees/${basename(admin)}`;

/** Whether the repository's settings lead to this worktree's own list. */
export function hasOwnIgnores(repo: Repo, admin: string): boolean {
  return !!readText(join(repo.gitDir, "config"))?.includes(`worktrees/${basename(admin)}/${CONFIG}`);
}

/**
 * Has git ignore these files in one worktree. `info/exclude` would hide them in the main checkout too. The list takes
 * the place of the user's global one, so it begins with a copy of that.
 */
export function ignoreIn(repo: Repo, admin: string, files: string[]): void {
  const list = join(admin, "claude-tmux.exclude");
  const ours = files.map((file) => `/${file.replace(/[\\*?[ ]/g, "\\$&")}\n`).join("");
  const texts = {
    [list]: `${readText(repo.excludesFile) ?? ""}\n${ours}`,
    [join(admin, CONFIG)]: `[core]\n\texcludesFile = ${JSON.stringify(list)}\n`,
  };
  for (const [path, text] of Object.entries(texts)) if (readText(path) !== text) writeAtomic(path, text, 0o644);
  if (hasOwnIgnores(repo, admin)) return;
  git(repo.gitDir, ["config", `${sectionOf(admin)}.path`, `worktrees/${basename(admin)}/${CONFIG}`]);
}

export function dropOwnIgnores(repo: Repo, admin: string): void {
  if (hasOwnIgnores(repo, admin)) tryGit(repo.gitDir, ["config", "--remove-section", sectionOf(admin)]);
}

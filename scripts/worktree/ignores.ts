/** The list of the files that only one worktree ignores. `info/exclude` would hide them in the main checkout too. */
import { basename, join } from "node:path";
import { git, type Repo, tryGit } from "../../lib/adapters/git/git.ts";
import { readText, writeAtomic } from "../../lib/basics/files.ts";

const CONFIG = "claude-tmux.config";
const LIST = "claude-tmux.exclude";

function sectionOf(admin: string): string {
  return `includeIf.gitdir:**/worktrees/${basename(admin)}`;
}

/** Whether the repository's settings lead to this worktree's own list. */
export function hasOwnIgnores(repo: Repo, admin: string): boolean {
  return !!readText(join(repo.gitDir, "config"))?.includes(`worktrees/${basename(admin)}/${CONFIG}`);
}

/** Has git ignore these files in one worktree. The list replaces the user's global list, so it begins with a copy of that. */
export function ignoreIn(repo: Repo, admin: string, files: string[]): void {
  const patterns = files.map((file) => `/${file.replace(/[\\*?[ ]/g, "\\$&")}\n`).join("");
  writeIfChanged(join(admin, LIST), `${readText(repo.excludesFile) ?? ""}\n${patterns}`);
  writeIfChanged(join(admin, CONFIG), `[core]\n\texcludesFile = ${JSON.stringify(join(admin, LIST))}\n`);
  if (hasOwnIgnores(repo, admin)) return;
  git(repo, ["config", `${sectionOf(admin)}.path`, `worktrees/${basename(admin)}/${CONFIG}`]);
}

function writeIfChanged(path: string, text: string): void {
  if (readText(path) !== text) writeAtomic(path, text, 0o644);
}

/** Takes a removed worktree's list out of the repository's settings. */
export function dropOwnIgnores(repo: Repo, admin: string): void {
  if (hasOwnIgnores(repo, admin)) tryGit(repo, ["config", "--remove-section", sectionOf(admin)]);
}

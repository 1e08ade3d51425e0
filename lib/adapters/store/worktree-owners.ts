/**
 * The repository that a directory is, or was, a worktree of. A transcript outlasts its worktree, so `worktree-owners/`
 * has a note of each worktree that a conversation has been seen in: a file that holds the repository's path.
 */
import { existsSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import { hasCode, readText, writeAtomic } from "../../basics/files.ts";
import { mayHang } from "../../basics/mounts.ts";
import { statePath } from "../../basics/paths.ts";
import { shortHash } from "../../rules/text.ts";
import { readWorktree } from "./worktrees.ts";

/** The directory and each of its parents, short of the top. */
export function foldersUpFrom(dir: string): string[] {
  return dirname(dir) === dir ? [] : [dir, ...foldersUpFrom(dirname(dir))];
}

/** The main checkouts, or bare repositories, of the worktrees that the directory is or was in. */
export function repositoriesAbove(dir: string): string[] {
  return foldersUpFrom(dir).flatMap((folder) => presentOwner(folder) ?? formerOwner(folder) ?? []);
}

const noted = new Set<string>();

/** Makes `repositoriesAbove` give the same answer after the directory's worktree has been removed. */
export function noteWorktreesAbove(dir: string): void {
  if (!isAbsolute(dir)) return;
  for (const folder of foldersUpFrom(dir).filter((folder) => !noted.has(folder))) {
    const repo = presentOwner(folder);
    if (repo && readText(noteFile(folder)) !== repo) writeAtomic(noteFile(folder), repo);
    noted.add(folder);
  }
}

function noteFile(dir: string): string {
  return statePath("worktree-owners", `${shortHash(dir)}${shortHash(`${dir}/`)}`);
}

function presentOwner(dir: string): string | undefined {
  const link = readGitLink(dir)?.match(/^gitdir: (.+)\/worktrees\/[^/\n]+$/m)?.[1];
  return link ? resolve(dir, link).replace(/\/\.(git|bare)$/, "") : readWorktree(dir)?.repo;
}

/** A repository that has since been made at the same path is a project of its own. */
function formerOwner(dir: string): string | undefined {
  const repo = readText(noteFile(dir));
  return repo && (mayHang(dir) || !existsSync(`${dir}/.git`)) ? repo : undefined;
}

function readGitLink(dir: string): string | undefined {
  try {
    return mayHang(dir) ? undefined : readText(`${dir}/.git`);
  } catch (error) {
    // In a main checkout, ".git" is a directory.
    if (!hasCode(error, "EISDIR", "EACCES", "EPERM", "ELOOP", "ENAMETOOLONG")) throw error;
  }
}

/** Bare layouts: a folder that holds a bare repository and its worktrees. They are read from files, without git. */
import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { readText } from "../../basics/files.ts";
import { isWithin } from "../../basics/paths.ts";

/**
 * The folder of the bare layout that has a worktree at `dir`. That is "shop" for "shop/main" beside "shop/.bare",
 * "shop/.git" or "shop/repo.git", and "shop.git" for "shop.git/main". Nothing outside that folder is read.
 */
export function bareLayoutOf(dir: string): string | undefined {
  try {
    const gitDir = sharedGitDir(dir);
    const folder = gitDir && folderWithBoth(dir, gitDir);
    if (!folder) return undefined;
    const isBare = /^\s*bare\s*=\s*true\s*$/im.test(readText(`${gitDir}/config`) ?? "");
    return isBare ? folder : undefined;
  } catch {
    // A folder that cannot be read keeps its plain name.
    return undefined;
  }
}

/** The git directory that a linked worktree shares with its repository. */
function sharedGitDir(dir: string): string | undefined {
  if (!statSync(`${dir}/.git`, { throwIfNoEntry: false })?.isFile()) return undefined;
  const link = readText(`${dir}/.git`)?.match(/^gitdir: (.+)\/worktrees\/[^/\n]+$/m)?.[1];
  return link && resolve(dir, link);
}

function folderWithBoth(dir: string, gitDir: string): string | undefined {
  const parent = dirname(gitDir);
  const isHidden = basename(gitDir).startsWith(".");
  if (isHidden) return isWithin(dirname(dir), parent) ? parent : undefined;
  if (isWithin(dirname(dir), gitDir)) return gitDir;
  return dirname(dir) === parent ? parent : undefined;
}

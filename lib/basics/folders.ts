/** Knows a folder again after it has been renamed or moved on its disk. */
import { lstatSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { hasCode, listDir, realPath } from "./files.ts";
import { mayHang } from "./mounts.ts";
import { composed } from "./paths.ts";

/** As `realPath`, for a project's folder. One that is refused keeps its path, so that it hides no other project. */
export function realFolder(dir: string): string {
  try {
    return realPath(dir);
  } catch (error) {
    if (!hasCode(error, "EACCES", "EPERM")) throw error;
    return composed(dir);
  }
}

/** A folder's number on its disk, and its time of birth, since a disk uses a number again. A disk's own number changes. */
export function folderIdOf(dir: string): string | undefined {
  const stat = statIfLocal(dir);
  return stat?.isDirectory() && stat.birthtimeMs > 0 ? `${stat.ino}:${Math.floor(stat.birthtimeMs)}` : undefined;
}

function statIfLocal(path: string): Stats | undefined {
  try {
    return mayHang(path) ? undefined : lstatSync(path);
  } catch {
    // A folder that is missing or refused has no id, and is then not followed.
    return undefined;
  }
}

/** Whether the path is known to lead nowhere. */
export function isMissing(dir: string): boolean {
  try {
    return !mayHang(dir) && !statSync(dir, { throwIfNoEntry: false });
  } catch (error) {
    return hasCode(error, "ENOTDIR");
  }
}

/** Where a missing folder is now, if it or one of its parents was renamed, or if it was moved into one of `places`. */
export function findMovedFolder(dir: string, id: string | undefined, places: string[] = []): string | undefined {
  if (!id || !isMissing(dir)) return undefined;
  let renamed = dir;
  while (isMissing(dirname(renamed))) renamed = dirname(renamed);
  const siblings = childrenOf(dirname(renamed));
  const candidates = [
    ...siblings.map((sibling) => join(sibling, relative(renamed, dir))),
    ...siblings.map((sibling) => join(sibling, basename(dir))),
    ...places.flatMap(childrenOf),
  ];
  const found = candidates.find((candidate) => !isInBin(candidate) && folderIdOf(candidate) === id);
  return found && realPath(found);
}

function childrenOf(dir: string): string[] {
  return mayHang(dir) ? [] : readableChildren(dir);
}

/** The paths in a directory; none if it is refused. */
export function readableChildren(dir: string): string[] {
  try {
    return listDir(dir).map((name) => composed(join(dir, name)));
  } catch (error) {
    if (!hasCode(error, "EACCES", "EPERM")) throw error;
    return [];
  }
}

/** A folder in the bin, or among removed worktrees, was not moved to be worked in. */
export function isInBin(dir: string): boolean {
  return /\/(\.Trash|Trash\/files|\.removed)(\/|$)/.test(dir);
}

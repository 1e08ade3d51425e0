/** The proofs that an untracked file exists elsewhere, or holds nothing. A file that cannot be read has no proof. */
import { type Dirent, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ifPresent } from "../../../lib/basics/files.ts";
import { type Mark, markOf } from "../copies.ts";
import { blobIdOf } from "../hashes.ts";
import { isOnlyOurSettings, LOCAL_SETTINGS } from "../local-settings.ts";

const REPOSITORY_MARKS = [".git", ".hg", ".svn", ".jj"];
const BARE_REPOSITORY_MARKS = ["HEAD", "objects", "refs"];

/** What the proofs go by. */
export interface Origins {
  /** Where the worktree's files are now. */
  root: string;
  /** Where they were. */
  path: string;
  /** The checkout that copies came from. */
  source?: string;
  copies: Record<string, Mark>;
}

/** A directory's entries. */
export function entriesOf(dir: string): Dirent[] {
  return readdirSync(dir, { withFileTypes: true });
}

function isRepository(entries: Dirent[]): boolean {
  const has = (name: string): boolean => entries.some((entry) => entry.name === name);
  return REPOSITORY_MARKS.some(has) || BARE_REPOSITORY_MARKS.every(has);
}

/** Whether there is a repository in the directory, at any depth. */
export function holdsRepository(dir: string): boolean {
  const entries = entriesOf(dir);
  return isRepository(entries) ||
    entries.some((entry) => entry.isDirectory() && holdsRepository(`${dir}/${entry.name}`));
}

/**
 * All that is at an untracked path, innermost first, if each piece has a proof; otherwise `undefined`.
 * A directory goes whole or stays whole, since half of one would be of no use to whoever brings it back.
 */
export function provedPieces(file: string, origins: Origins, copiedAt?: number): string[] | undefined {
  const path = join(origins.root, file);
  const stat = lstatSync(path);
  const mark = origins.copies[file];
  // A file that is moved in keeps its old times, but the directory that it enters does not.
  const markTime = typeof mark === "number" ? mark : copiedAt;
  const isUntouched = markTime !== undefined && Math.max(stat.mtimeMs, stat.ctimeMs) <= markTime;
  if (!stat.isDirectory()) return isUntouched || isProvedFile(file, stat, origins) ? [file] : undefined;

  const entries = entriesOf(path);
  if (isRepository(entries)) return undefined;
  const pieces: string[][] = [];
  for (const { name } of entries) {
    const inner = provedPieces(`${file}/${name}`, origins, isUntouched ? markTime : undefined);
    if (!inner) return undefined;
    pieces.push(inner);
  }
  return [...pieces.flat(), file];
}

function isProvedFile(file: string, stat: Stats, { root, path, source, copies }: Origins): boolean {
  const here = join(root, file);
  if (stat.isSocket() || stat.isFIFO()) return true;
  if (stat.isSymbolicLink()) {
    const isOurLink = !!source && resolve(path, dirname(file), readlinkSync(here)) === join(source, file);
    return isOurLink || (!!source && hasSameBytes(here, join(source, file)));
  }
  if (!stat.isFile()) return false;
  if (typeof copies[file] === "string" && markOf(here) === copies[file]) return true;
  if (file === LOCAL_SETTINGS && isOnlyOurSettings(readFileSync(here, "utf8"), path)) return true;
  return !!source && hasSameBytes(here, join(source, file));
}

/** Whether two files, or two links, have the same content. */
export function hasSameBytes(path: string, other: string): boolean {
  const stat = lstatSync(path);
  const otherStat = ifPresent(() => lstatSync(other));
  if (otherStat?.size !== stat.size) return false;
  const isSameKind = stat.isSymbolicLink() ? otherStat.isSymbolicLink() : stat.isFile() && otherStat.isFile();
  return isSameKind && blobIdOf(path, stat) === blobIdOf(other, otherStat);
}

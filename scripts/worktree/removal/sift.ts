/**
 * Deletes, from a worktree that has been moved to `.removed/`, each file that is proved safe, and nothing else.
 * The proofs compare bytes, so that no git setting and no missing record can make a file seem safe.
 */
import { type Dirent, lstatSync, mkdtempSync, rmdirSync, rmSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { git, type Repo, splitAtNul, tryGit } from "../../../lib/adapters/git/git.ts";
import { removeFile } from "../../../lib/basics/files.ts";
import { blobIdOf } from "../hashes.ts";
import { removeEmptyParents } from "../names.ts";
import type { RepoWorktreeSettings } from "../settings.ts";
import { entriesOf, hasSameBytes, holdsRepository, type Origins, provedPieces } from "./proofs.ts";
import { type RebuiltRule, rebuiltRule } from "./rebuilt.ts";
import type { SavedWorktree } from "./saved.ts";

const SUBMODULE_MODE = "160000";

/** What a commit holds. */
interface Tracked {
  /** The id of each file. */
  blobs: Map<string, string>;
  dirs: Set<string>;
  submodules: Set<string>;
}

interface Sifting {
  origins: Origins;
  tracked: Tracked;
  isRebuilt: RebuiltRule;
  kept: string[];
  /** Tracked files whose bytes are not those of the commit. */
  differing: string[];
}

/** Sifts the files in `dir`, and returns those that stay. A directory that stays whole is named once, with a final "/". */
export function siftFiles(repo: Repo, settings: RepoWorktreeSettings, dir: string, saved: SavedWorktree): string[] {
  const root = join(dir, "files");
  const source = settings.source === saved.path ? undefined : settings.source;
  const sifting: Sifting = {
    origins: { root, path: saved.path, source, copies: saved.record?.copies ?? {} },
    tracked: readTracked(repo, saved.head),
    isRebuilt: rebuiltRule(settings.rebuilt),
    kept: [],
    differing: [],
  };
  for (const entry of entriesOf(root)) {
    if (entry.name !== ".git") siftEntry(entry.name, entry, sifting);
  }
  const changed = siftFiltered(repo, dir, saved.head, sifting.differing);
  return [...changed, ...sifting.kept];
}

function readTracked(repo: Repo, commit: string): Tracked {
  const tracked: Tracked = { blobs: new Map(), dirs: new Set(), submodules: new Set() };
  for (const item of splitAtNul(git(repo, ["ls-tree", "-r", "-t", "-z", "--full-tree", commit]))) {
    const tab = item.indexOf("\t");
    const [mode, type, id] = item.slice(0, tab).split(" ");
    const file = item.slice(tab + 1);
    if (mode === SUBMODULE_MODE) tracked.submodules.add(file);
    else if (type === "tree") tracked.dirs.add(file);
    else tracked.blobs.set(file, id);
  }
  return tracked;
}

/** Whatever goes wrong with an entry, such as a name that is not UTF-8 or a file that arrives meanwhile, it stays. */
function siftEntry(file: string, entry: Dirent, sifting: Sifting): void {
  const keep = (): void => void sifting.kept.push(entry.isDirectory() ? `${file}/` : file);
  const blob = sifting.tracked.blobs.get(file);
  try {
    if (entry.isDirectory() && sifting.tracked.dirs.has(file)) siftTrackedDir(file, sifting);
    else if (blob && (entry.isFile() || entry.isSymbolicLink())) siftTrackedFile(file, blob, sifting);
    else if (!deleteUntracked(file, entry, sifting)) keep();
  } catch {
    keep();
  }
}

function siftTrackedDir(dir: string, sifting: Sifting): void {
  const path = `${sifting.origins.root}/${dir}`;
  const countStaying = (): number => sifting.kept.length + sifting.differing.length;
  const before = countStaying();
  for (const entry of entriesOf(path)) siftEntry(`${dir}/${entry.name}`, entry, sifting);
  if (countStaying() === before) rmdirSync(path);
}

function siftTrackedFile(file: string, blob: string, sifting: Sifting): void {
  const path = `${sifting.origins.root}/${file}`;
  if (blobIdOf(path, lstatSync(path), blob) === blob) unlinkSync(path);
  else sifting.differing.push(file);
}

/** Deletes an untracked file or directory if it is proved safe. False means that it stays. */
function deleteUntracked(file: string, entry: Dirent, { origins, tracked, isRebuilt }: Sifting): boolean {
  const path = join(origins.root, file);
  if (!tracked.submodules.has(file) && isRebuilt(file, entry.isDirectory() ? "directory" : "file")) {
    if (entry.isDirectory() && holdsRepository(path)) return false;
    rmSync(path, { recursive: true });
    return true;
  }
  const pieces = provedPieces(file, origins);
  for (const piece of pieces ?? []) deleteOne(join(origins.root, piece));
  return !!pieces;
}

function deleteOne(path: string): void {
  if (lstatSync(path).isDirectory()) rmdirSync(path);
  else unlinkSync(path);
}

/**
 * A checkout filter, or a setting for line ends, makes a file differ from its commit. Such a file is safe if checking it
 * out again gives the same bytes. The result lists the files for which it does not.
 */
function siftFiltered(repo: Repo, dir: string, commit: string, files: string[]): string[] {
  if (!files.length) return [];
  const fresh = mkdtempSync(join(dir, "fresh-"));
  const env = { GIT_DIR: repo.gitDir, GIT_WORK_TREE: fresh, GIT_INDEX_FILE: `${fresh}.index` };
  try {
    tryGit(fresh, ["read-tree", commit], { env });
    tryGit(fresh, ["checkout-index", "-z", "--stdin"], { env, input: files.join("\0") });
    const same = new Set(files.filter((file) => hasSameBytes(join(dir, "files", file), join(fresh, file))));
    for (const file of same) {
      unlinkSync(join(dir, "files", file));
      removeEmptyParents(join(dir, "files", file), join(dir, "files"));
    }
    return files.filter((file) => !same.has(file));
  } finally {
    rmSync(fresh, { recursive: true, force: true });
    removeFile(env.GIT_INDEX_FILE);
  }
}

/** The folder of snapshots, and the places where the tools before this one kept theirs. */
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { currentSocket } from "../../lib/adapters/tmux/tmux.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { readUserFile } from "../../lib/basics/cli/input.ts";
import {
  ifPresent,
  linkAtomic,
  listDir,
  readBytes,
  readText,
  realPath,
  removeFile,
  sweepTemporaryFiles,
  writeAtomic,
} from "../../lib/basics/files.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { expandHome, home, tilde, xdg } from "../../lib/basics/paths.ts";
import { isSameState, parseSnapshot, type Snapshot } from "./format.ts";

const KEEP = 100;
const MAX_BYTES = 50e6;

/** A snapshot that has been read. */
export interface StoredSnapshot extends Snapshot {
  path: string;
}

function folder(): string {
  return join(xdg("XDG_CACHE_HOME", ".cache"), "tmux-claude-resurrect", "snapshots");
}

function copyFile(): string {
  return join(home(), ".tmux/resurrect/claude-sessions.json");
}

function olderFiles(): string[] {
  return [copyFile(), join(home(), ".tmux/claude-sessions/claude_save.txt")];
}

function filesIn(dir: string): string[] {
  return listDir(dir).filter((name) => /^snapshot-.*\.json$/.test(name)).map((name) => join(dir, name));
}

/** tmux-claude-resurrect's folder is the same as ours, unless `XDG_CACHE_HOME` moves ours. */
function allFiles(): string[] {
  return [...new Set([folder(), join(home(), ".cache/tmux-claude-resurrect/snapshots")])].flatMap(filesIn);
}

/** Names are in local time, which can run backwards, so the time inside a file decides. */
function newestFirst(paths: string[]): string[] {
  const timeOf = (path: string): number =>
    Number(new TextDecoder().decode(readBytes(path, 0, 200)).match(/"timestamp":\s*([\d.]+)/)?.[1]) * 1000 ||
    (ifPresent(() => statSync(path).mtimeMs) ?? 0);
  return paths.toSorted().reverse().map((path) => ({ path, at: timeOf(path) })).sort((a, b) => b.at - a.at)
    .map(({ path }) => path);
}

function read(path: string): StoredSnapshot {
  const text = readUserFile(path, MAX_BYTES);
  try {
    if (text === undefined) throw new Error("it is not there");
    return { ...parseSnapshot(text, currentSocket(), statSync(path).mtimeMs), path };
  } catch (error) {
    throw new Error(`Cannot read ${tilde(path)}: ${messageOf(error)}`);
  }
}

function* readEach(paths: string[]): Generator<StoredSnapshot> {
  for (const path of paths) {
    try {
      yield read(path);
    } catch (error) {
      warn(messageOf(error));
    }
  }
}

function isShelved(text: string | undefined): boolean {
  return newestFirst(allFiles()).some((path) => readText(path) === text);
}

/** Every snapshot, newest first, read as it is asked for. A damaged one is reported and passed over. */
export function snapshots(): Generator<StoredSnapshot> {
  return readEach(
    newestFirst([...allFiles(), ...olderFiles().filter((path) => existsSync(path) && !isShelved(readText(path)))]),
  );
}

/** The newest snapshot that has a conversation in it. */
export function lastGoodSnapshot(): StoredSnapshot | undefined {
  return snapshots().find(({ conversations }) => conversations.length > 0);
}

/** The snapshot with that name, with or without its `snapshot-` and `.json`, or at that path. */
export function findSnapshot(word: string): StoredSnapshot {
  const names = [word, `${word}.json`, `snapshot-${word}.json`];
  const path =
    [...allFiles(), join(folder(), "latest"), ...olderFiles()].find((path) => names.includes(basename(path))) ??
      resolve(expandHome(word));
  if (!existsSync(path)) throw new Error(`Cannot find the snapshot "${word}" (see "claude-snapshot list")`);
  return read(path);
}

/** Adds a snapshot, unless it repeats the latest. `make` runs under the lock, so that saves keep their order. */
export function shelve(
  make: () => Promise<{ text: string; count: number }>,
): Promise<{ path: string; count: number; isNew: boolean }> {
  return withLock("snapshots", async () => {
    const { text, count } = await make();
    const latest = join(folder(), "latest");
    const before = readText(latest);
    const isNew = !before || !isSameState(before, text);
    const path = isNew ? add(text, Date.now()) : realPath(latest);
    if (isNew) linkAtomic(latest, basename(path));
    // Creating this folder would make tmux-resurrect look there for its own saves.
    if (count && existsSync(dirname(copyFile()))) copy(isNew ? text : before);
    if (isNew) prune(count > 0);
    return { path, count, isNew };
  }, 60_000);
}

/** A second save in one second takes the next second's name. */
function add(text: string, at: number): string {
  const stamp = new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
  const path = join(folder(), `snapshot-${stamp.replace(/[-:]/g, "").replace("T", "-")}.json`);
  if (existsSync(path)) return add(text, at + 1000);
  writeAtomic(path, text);
  return path;
}

function copy(text: string): void {
  const old = readText(copyFile());
  if (old === text) return;
  // Version 1 kept only this file, so it may be all that is left of those conversations.
  if (old && !old.includes('"claude_tmux"') && !isShelved(old)) add(old, statSync(copyFile()).mtimeMs);
  writeAtomic(copyFile(), text);
}

function prune(latestIsGood: boolean): void {
  sweepTemporaryFiles(folder());
  const paths = filesIn(folder());
  if (paths.length <= KEEP) return;
  const ordered = newestFirst(paths);
  const latest = join(folder(), basename(realPath(join(folder(), "latest"))));
  const good = latestIsGood ? latest : readEach(ordered).find(({ conversations }) => conversations.length > 0)?.path;
  const spare = ordered.filter((path) => path !== latest && path !== good);
  for (const path of spare.slice(KEEP - paths.length)) removeFile(path);
}

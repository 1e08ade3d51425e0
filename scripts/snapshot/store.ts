/** Adds a snapshot to the folder, and deletes the oldest ones. It destroys no file that it cannot read. */
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { warn } from "../../lib/basics/cli/errors.ts";
import {
  linkAtomic,
  readText,
  realPath,
  removeFile,
  sweepTemporaryFiles,
  writeAtomic,
} from "../../lib/basics/files.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { setAside } from "../../lib/basics/stored.ts";
import { MINUTE_MS, SECOND_MS } from "../../lib/rules/duration.ts";
import { hasConversations, readSnapshot, readSnapshotFiles } from "./folder.ts";
import { isSameState } from "./format.ts";
import {
  isInSnapshotFolder,
  latestSnapshotLink,
  newestSnapshotFirst,
  resurrectCopyFile,
  snapshotFilesIn,
  snapshotFolder,
} from "./paths.ts";

const MAX_SNAPSHOTS = 100;
const LOCK_TIMEOUT_MS = MINUTE_MS;

/** What a save did. `count` is the number of conversations, and `path` is the file that holds them. */
export interface SaveResult {
  kind: "saved" | "unchanged";
  path: string;
  count: number;
}

/** Stores a snapshot, unless it repeats the latest. `take` runs under the lock, so that saves keep their order. */
export function storeSnapshot(take: () => Promise<{ text: string; count: number }>): Promise<SaveResult> {
  return withLock("snapshots", async (): Promise<SaveResult> => {
    const { text, count } = await take();
    const latestText = readText(latestSnapshotLink());
    if (latestText && isSameState(latestText, text)) {
      if (count) updateResurrectCopy(latestText);
      return { kind: "unchanged", path: realPath(latestSnapshotLink()), count };
    }
    const path = writeNewFile(text, Date.now());
    linkAtomic(latestSnapshotLink(), basename(path));
    if (count) updateResurrectCopy(text);
    deleteOldest({ path, count });
    return { kind: "saved", path, count };
  }, LOCK_TIMEOUT_MS);
}

/** A second save within one second takes the next second's name. */
function writeNewFile(text: string, at: number): string {
  const path = join(snapshotFolder(), `snapshot-${localStamp(at)}.json`);
  if (existsSync(path)) return writeNewFile(text, at + SECOND_MS);
  writeAtomic(path, text);
  return path;
}

/** The local time as `YYYYMMDD-HHMMSS`. */
function localStamp(at: number): string {
  const shifted = new Date(at - new Date(at).getTimezoneOffset() * MINUTE_MS);
  const [date, time] = shifted.toISOString().replace(/[-:]/g, "").split(/[T.]/);
  return `${date}-${time}`;
}

function updateResurrectCopy(text: string): void {
  const file = resurrectCopyFile();
  // Creating this folder would make tmux-resurrect look there for its own saves.
  if (!existsSync(dirname(file))) return;
  if (readText(file) === text || !prepareToDiscard(file)) return;
  rescueOtherToolsCopy(file);
  writeAtomic(file, text);
}

/** Version 1 of tmux-claude-resurrect kept only this file, so it may be the last trace of its conversations. */
function rescueOtherToolsCopy(file: string): void {
  const text = readText(file);
  if (!text || text.includes('"claude_tmux"') || isInSnapshotFolder(text)) return;
  writeNewFile(text, statSync(file).mtimeMs);
}

/** Keeps the folder at its maximum size. The latest snapshot stays, and so does the newest with a conversation. */
function deleteOldest(latest: { path: string; count: number }): void {
  sweepTemporaryFiles(snapshotFolder());
  const paths = snapshotFilesIn(snapshotFolder());
  const excess = paths.length - MAX_SNAPSHOTS;
  if (excess <= 0) return;
  const ordered = newestSnapshotFirst(paths);
  const lastGood = latest.count ? latest : readSnapshotFiles(ordered).find(hasConversations);
  const others = ordered.filter((path) => path !== latest.path && path !== lastGood?.path);
  for (const path of others.slice(-excess)) {
    if (prepareToDiscard(path)) removeFile(path);
  }
}

/** Returns whether the path may be overwritten or deleted. A damaged file is set aside first, and a newer one stays. */
function prepareToDiscard(path: string): boolean {
  const stored = readSnapshot(path);
  if (stored.kind === "newer" || stored.kind === "unreadable") {
    warn(`${stored.problem}, so it is left as it is`);
    return false;
  }
  if (stored.kind === "damaged") warn(`${tilde(path)} was damaged, and is kept as ${tilde(setAside(path))}`);
  return true;
}

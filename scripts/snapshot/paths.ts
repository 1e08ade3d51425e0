/** Where snapshots are: in the kit's folder, and in the places where earlier tools kept theirs. */
import { statSync } from "node:fs";
import { join } from "node:path";
import { ifPresent, listDir, readBytes, readText } from "../../lib/basics/files.ts";
import { home, xdg } from "../../lib/basics/paths.ts";

/** A snapshot's `timestamp` is within this much of the start of its file. */
const HEAD_BYTES = 200;

/** The folder that the kit saves to. */
export function snapshotFolder(): string {
  return join(xdg("XDG_CACHE_HOME", ".cache"), "tmux-claude-resurrect", "snapshots");
}

/** The link to the snapshot that was saved last. */
export function latestSnapshotLink(): string {
  return join(snapshotFolder(), "latest");
}

/** The copy of the last snapshot with a conversation, which is also version 1's only file. */
export function resurrectCopyFile(): string {
  return join(home(), ".tmux/resurrect/claude-sessions.json");
}

/** The files outside any folder of snapshots. They need not exist. */
export function singleSnapshotFiles(): string[] {
  return [resurrectCopyFile(), join(home(), ".tmux/claude-sessions/claude_save.txt")];
}

/** The snapshots in one folder. */
export function snapshotFilesIn(dir: string): string[] {
  return listDir(dir).filter((name) => /^snapshot-.*\.json$/.test(name)).map((name) => join(dir, name));
}

/** The snapshots in our folder and in tmux-claude-resurrect's. The two differ only if `XDG_CACHE_HOME` is set. */
export function filesInSnapshotFolders(): string[] {
  const folders = new Set([snapshotFolder(), join(home(), ".cache/tmux-claude-resurrect/snapshots")]);
  return [...folders].flatMap(snapshotFilesIn);
}

/** Whether a folder of snapshots has a file with exactly this text. */
export function isInSnapshotFolder(text: string | undefined): boolean {
  return newestSnapshotFirst(filesInSnapshotFolders()).some((path) => readText(path) === text);
}

/** Sorts by the time inside each file, because the names are in local time, which can run backwards. */
export function newestSnapshotFirst(paths: string[]): string[] {
  const timed = paths.toSorted().reverse().map((path) => ({ path, at: savedAt(path) }));
  return timed.sort((a, b) => b.at - a.at).map(({ path }) => path);
}

function savedAt(path: string): number {
  const head = new TextDecoder().decode(readBytes(path, 0, HEAD_BYTES));
  const seconds = Number(head.match(/"timestamp":\s*([\d.]+)/)?.[1]);
  if (seconds) return seconds * 1000;
  return ifPresent(() => statSync(path).mtimeMs) ?? 0;
}

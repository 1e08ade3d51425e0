/** Reads the stored snapshots. */
import { existsSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { currentSocket } from "../../lib/adapters/tmux/tmux.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { readUserFile } from "../../lib/basics/cli/input.ts";
import { readText, realPath } from "../../lib/basics/files.ts";
import { expandHome, tilde } from "../../lib/basics/paths.ts";
import type { Stored } from "../../lib/basics/stored.ts";
import type { Snapshot } from "./format.ts";
import { parseJsonSnapshot, parseSnapshot, UnusableSnapshot } from "./parse.ts";
import {
  filesInSnapshotFolders,
  isInSnapshotFolder,
  latestSnapshotLink,
  newestSnapshotFirst,
  singleSnapshotFiles,
} from "./paths.ts";

const MAX_SNAPSHOT_BYTES = 50e6;

/** A snapshot, with the path that it was read from. */
export interface StoredSnapshot extends Snapshot {
  path: string;
}

/** Reads one snapshot. It never throws, so that one bad file does not hide the others. */
export function readSnapshot(path: string): Stored<StoredSnapshot> {
  try {
    const text = readUserFile(path, MAX_SNAPSHOT_BYTES);
    if (text === undefined) return { kind: "absent" };
    const parse = realPath(path).endsWith(".json") ? parseJsonSnapshot : parseSnapshot;
    return { kind: "valid", value: { ...parse(text, currentSocket(), statSync(path).mtimeMs), path } };
  } catch (error) {
    if (!(error instanceof UnusableSnapshot)) return { kind: "unreadable", problem: messageOf(error) };
    return { kind: error.kind, problem: `Cannot read ${tilde(path)}: ${error.message}` };
  }
}

/** Reads each file when its snapshot is asked for. A file that cannot be used is reported and skipped. */
export function* readSnapshotFiles(paths: string[]): Generator<StoredSnapshot> {
  for (const path of paths) {
    const stored = readSnapshot(path);
    if (stored.kind === "valid") yield stored.value;
    else if (stored.kind !== "absent") warn(stored.problem);
  }
}

/** Every snapshot that can be used, newest first. The others are reported. */
export function snapshots(): Generator<StoredSnapshot> {
  const singles = singleSnapshotFiles().filter((path) => existsSync(path) && !isInSnapshotFolder(readText(path)));
  return readSnapshotFiles(newestSnapshotFirst([...filesInSnapshotFolders(), ...singles]));
}

/** Whether restoring the snapshot would bring back any conversation. */
export function hasConversations({ conversations }: Snapshot): boolean {
  return conversations.length > 0;
}

/** The newest snapshot that has a conversation in it. */
export function lastGoodSnapshot(): StoredSnapshot | undefined {
  return snapshots().find(hasConversations);
}

/** The snapshot with that name, with or without its `snapshot-` and `.json`, or else the one at that path. */
export function findSnapshot(word: string): StoredSnapshot {
  const names = [word, `${word}.json`, `snapshot-${word}.json`];
  const known = [...filesInSnapshotFolders(), latestSnapshotLink(), ...singleSnapshotFiles()];
  const path = known.find((path) => names.includes(basename(path))) ?? resolve(expandHome(word));
  const stored = readSnapshot(path);
  if (stored.kind === "valid") return stored.value;
  if (stored.kind === "absent") throw new Error(`Cannot find the snapshot "${word}" (see "claude-snapshot list")`);
  throw new Error(stored.problem);
}

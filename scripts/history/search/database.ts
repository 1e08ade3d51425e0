/** Opens the search index. The index holds nothing that the files do not, so it can always be deleted. */
import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { warn } from "../../../lib/basics/cli/errors.ts";
import type { Config } from "../../../lib/basics/config.ts";
import { listDir, makeDir } from "../../../lib/basics/files.ts";
import { withLock } from "../../../lib/basics/lock.ts";
import { xdg } from "../../../lib/basics/paths.ts";
import { MINUTE_MS } from "../../../lib/rules/duration.ts";
import { shortHash } from "../../../lib/rules/text.ts";
import { historyPath } from "../export-files.ts";
import { INDEX_LAYOUT, INDEX_TABLES } from "./schema.ts";
import { type Database, isDamage, openDatabase } from "./sqlite.ts";
import { updateIndex } from "./update-index.ts";

/** The holder may be making the first index of a large history. */
const LOCK_TIMEOUT_MS = 30 * MINUTE_MS;
const PRAGMAS = `PRAGMA busy_timeout = ${MINUTE_MS}; PRAGMA page_size = 16384; PRAGMA synchronous = OFF;`;

/** A path in the folder of the caller's account's index, which has the conversations of all covered accounts. */
export function cachePath(name = "", layout = INDEX_LAYOUT): string {
  const folder = `recall-${layout}-${shortHash(historyPath())}`;
  return join(xdg("XDG_CACHE_HOME", ".cache"), "claude-tmux", folder, name);
}

/** Runs `work` while no other process can write the index in that folder. */
function withIndexLock<T>(folder: string, work: () => T | Promise<T>): Promise<T> {
  return withLock(`index-${shortHash(folder)}`, work, LOCK_TIMEOUT_MS);
}

/** Deletes an index, and the last query with it. */
function deleteIndex(folder: string): void {
  rmSync(folder, { recursive: true, force: true });
}

/** Deletes the index of every account, since each can hold the conversations of the others. */
export async function deleteAllIndexes(): Promise<void> {
  const parent = dirname(cachePath());
  const folders = listDir(parent).filter((name) => name.startsWith("recall-")).map((name) => join(parent, name));
  for (const folder of folders) await withIndexLock(folder, () => deleteIndex(folder));
}

/** Brings the index up to date, and then reads from it. A damaged index is rebuilt. */
export function withUpdatedIndex<T>(config: Config, read: (db: Database) => T): Promise<T> {
  const updateAndRead = async (db: Database): Promise<T> => {
    await updateIndex(db, config);
    return read(db);
  };
  return withIndexLock(cachePath(), async () => {
    for (let layout = 1; layout < INDEX_LAYOUT; layout++) deleteIndex(cachePath("", layout));
    try {
      return await withIndex(updateAndRead);
    } catch (error) {
      if (!isDamage(error)) throw error;
      warn("The index was damaged, and is being made again");
      deleteIndex(cachePath());
      return await withIndex(updateAndRead);
    }
  });
}

/** Opens the index as it is, with no lock and no update. */
export async function withIndex<T>(work: (db: Database) => T | Promise<T>): Promise<T> {
  makeDir(cachePath());
  const db = openDatabase(cachePath("index.db"));
  try {
    db.exec(PRAGMAS + INDEX_TABLES);
    return await work(db);
  } finally {
    db.close();
  }
}

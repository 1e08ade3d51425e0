/** The search index. It holds nothing that the files do not, so it can always be deleted. */
import { rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf, warn } from "../../../lib/basics/cli/errors.ts";
import type { Config } from "../../../lib/basics/config.ts";
import { makeDir } from "../../../lib/basics/files.ts";
import { withLock } from "../../../lib/basics/lock.ts";
import { expandHome, home, tilde, xdg } from "../../../lib/basics/paths.ts";
import { shortHash } from "../../../lib/rules/text.ts";
import { documentsIn, MAX_DOCUMENT_BYTES } from "../documents.ts";
import { accountPath, historyPath, isForgotten, stampOf } from "../export-files.ts";
import { requestUpdate } from "../qmd.ts";
import { allSources } from "../sources.ts";
import { exportAll, progress } from "../sync.ts";
import { readDocument } from "./document.ts";
import { type Database, isDamage, openDatabase } from "./sqlite.ts";
import { forIndex } from "./words.ts";

/** A passage's rowid is its file's number times this, plus its own. */
export const PER_FILE = 1_000_000;
const COMMIT_EVERY_BYTES = 8e6;
const SCHEMA = `
  CREATE TABLE IF NOT EXISTS stamps (path TEXT PRIMARY KEY, stamp TEXT) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS files (number INTEGER PRIMARY KEY, path TEXT UNIQUE, id TEXT, project TEXT, dir TEXT, title TEXT);
  CREATE TABLE IF NOT EXISTS times (passage INTEGER PRIMARY KEY, at INTEGER);
  CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5(title, text, tokenize = 'porter unicode61 remove_diacritics 2');`;

/** A path in the current account's cache. A new layout of the index takes a new number. */
export function cachePath(name = ""): string {
  return join(xdg("XDG_CACHE_HOME", ".cache"), "claude-tmux", `recall-1-${shortHash(historyPath())}`, name);
}

export function withIndexLock<T>(work: () => T | Promise<T>): Promise<T> {
  return withLock(`index-${shortHash(cachePath())}`, work, 1_800_000);
}

export function deleteIndex(): void {
  rmSync(cachePath(), { recursive: true, force: true });
}

/** Reads from the index, after it has caught up if `config` is given. A damaged one is made again. */
export async function withIndex<T>(config: Config | undefined, read: (db: Database) => T): Promise<T> {
  const attempt = async (): Promise<T> => {
    makeDir(cachePath());
    const db = openDatabase(cachePath("index.db"));
    try {
      db.exec(`PRAGMA busy_timeout = 60000; PRAGMA page_size = 16384; PRAGMA synchronous = OFF; ${SCHEMA}`);
      if (config) await catchUp(db, config);
      return read(db);
    } finally {
      db.close();
    }
  };
  return await (config ? withIndexLock : (work: () => Promise<T>) => work())(() =>
    attempt().catch((error) => {
      if (!isDamage(error) || !config) throw error;
      warn("The index was damaged, and is being made again");
      deleteIndex();
      return attempt();
    })
  );
}

async function catchUp(db: Database, config: Config): Promise<void> {
  const [{ all }] = db.prepare("SELECT json_group_object(path, stamp) AS 'all' FROM stamps").all() as { all: string }[];
  const stamps: Record<string, string> = JSON.parse(all);
  const stamp = db.prepare("INSERT OR REPLACE INTO stamps VALUES (?, ?)");
  const folders = [
    historyPath(),
    accountPath("Clippings"),
    ...config.history.notes.map((dir) => resolve(home(), expandHome(dir))),
  ];
  const list = (): Set<string> => new Set(folders.flatMap(documentsIn));
  let documents = list();

  // An export that has gone is made again, and so is one that other settings would have made.
  const isLost = Object.keys(stamps).some((path) => path.endsWith(".md") && !documents.has(path));
  const settings = shortHash(JSON.stringify(config.history.exclude));
  const sources = allSources().map((source) => ({ ...source, stamp: `${stampOf(source.path)} ${settings}` }));
  const due = sources.filter(({ path, stamp }) => isLost || stamps[path] !== stamp);
  const { written, failed } = await exportAll(due, config);
  if (written) {
    documents = list();
    requestUpdate(config);
  }

  const present = new Set(sources.map(({ path }) => path));
  const gone = Object.keys(stamps).filter((path) => !documents.has(path) && !present.has(path));
  const changed = [...documents].map((path) => ({ path, now: stampOf(path) })).filter(({ path, now }) =>
    now !== stamps[path]
  );
  if (!due.length && !gone.length && !changed.length) return;
  // Fewer merges and larger pages than FTS5's own make a large first index quicker.
  db.exec(`BEGIN; INSERT INTO passages (passages, rank) VALUES ('automerge', 8), ('pgsz', 16000)`);
  for (const source of due) if (!failed.includes(source)) stamp.run(source.path, source.stamp);
  const replace = replacer(db);
  for (const path of gone) {
    replace(path, false);
    db.prepare("DELETE FROM stamps WHERE path = ?").run(path);
  }
  const report = progress("Indexing", changed.length);
  let bytes = 0;
  for (const [index, { path, now = "" }] of changed.entries()) {
    const isLarge = parseInt(now) > MAX_DOCUMENT_BYTES;
    if (isLarge) {
      warn(
        `${tilde(path)} is over ${
          MAX_DOCUMENT_BYTES / 1e6
        } MB, so it is not searched (see "specstory-sync --outliers")`,
      );
    }
    replace(path, !!now && !isLarge);
    stamp.run(path, now);
    if ((bytes += parseInt(now) || 0) > COMMIT_EVERY_BYTES) {
      db.exec("COMMIT; BEGIN");
      bytes = 0;
    }
    report(index + 1);
  }
  db.exec("COMMIT");
}

/** A function that takes a file out of the index and, with `read`, puts it in as it is now. */
function replacer(db: Database): (path: string, read: boolean) => void {
  const take = db.prepare("DELETE FROM files WHERE path = ? RETURNING number");
  const drops = ["passages", "times"].map((table) => db.prepare(`DELETE FROM ${table} WHERE rowid BETWEEN ? AND ?`));
  const addFile = db.prepare("INSERT INTO files (path, id, project, dir, title) VALUES (?, ?, ?, ?, ?)");
  const addPassage = db.prepare("INSERT INTO passages (rowid, title, text) VALUES (CAST(? AS INTEGER), ?, ?)");
  const addTime = db.prepare("INSERT INTO times VALUES (?, ?)");
  return (path, read) => {
    for (const { number } of take.all(path) as { number: number }[]) {
      for (const drop of drops) drop.run(number * PER_FILE, (number + 1) * PER_FILE - 1);
    }
    const document = read ? tryRead(path) : undefined;
    if (!document || (document.id && isForgotten(document.id))) return;
    const { id, project, dir, title, passages } = document;
    const first = Number(addFile.run(path, id, project, dir, title).lastInsertRowid) * PER_FILE;
    for (const [index, { text, at }] of passages.entries()) {
      addPassage.run(first + index, index ? "" : forIndex(title), forIndex(text));
      addTime.run(first + index, at);
    }
  };
}

function tryRead(path: string): ReturnType<typeof readDocument> | undefined {
  try {
    return readDocument(path);
  } catch (error) {
    warn(`Cannot read ${tilde(path)}: ${messageOf(error)}`);
  }
}

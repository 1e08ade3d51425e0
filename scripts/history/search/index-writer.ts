/** The statements that change the search index. */
import type { SearchDocument } from "./document.ts";
import { ROWIDS_PER_FILE } from "./schema.ts";
import type { Database } from "./sqlite.ts";
import { toIndexText } from "./words.ts";

/** A first index is committed in steps, so that an interrupted run keeps most of its work. */
const MAX_UNCOMMITTED_BYTES = 8e6;

/** An open transaction on the index. */
export interface IndexWriter {
  add(path: string, document: SearchDocument): void;
  /** Removes all that the index has on a file, including its stamp. */
  remove(path: string): void;
  setStamp(path: string, stamp: string): void;
  /** Counts the bytes of a finished file, and begins a new transaction once there are many. */
  commitIfLarge(fileBytes: number): void;
  commit(): void;
}

/** Begins a transaction. */
export function indexWriter(db: Database): IndexWriter {
  // Fewer merges and larger pages than FTS5's defaults make a large first index quicker.
  db.exec("BEGIN; INSERT INTO passages (passages, rank) VALUES ('automerge', 8), ('pgsz', 16000)");
  const insertFile = db.prepare("INSERT INTO files (path, id, project, dir, title) VALUES (?, ?, ?, ?, ?)");
  const setLastPassage = db.prepare("UPDATE files SET lastPassage = ? WHERE number = ?");
  const insertPassage = db.prepare("INSERT INTO passages (rowid, title, text) VALUES (CAST(? AS INTEGER), ?, ?)");
  const insertTime = db.prepare("INSERT INTO times VALUES (?, ?)");
  const insertStamp = db.prepare("INSERT OR REPLACE INTO stamps VALUES (?, ?)");
  const deleteFile = db.prepare<{ number: number }>("DELETE FROM files WHERE path = ? RETURNING number");
  const deletePassages = db.prepare("DELETE FROM passages WHERE rowid BETWEEN ? AND ?");
  const deleteTimes = db.prepare("DELETE FROM times WHERE rowid BETWEEN ? AND ?");
  const deleteStamp = db.prepare("DELETE FROM stamps WHERE path = ?");
  let uncommittedBytes = 0;

  return {
    add(path, { id, project, dir, title, passages, lastExchange }) {
      const fileNumber = Number(insertFile.run(path, id, project, dir, title).lastInsertRowid);
      for (const [position, { text, at }] of passages.entries()) {
        const rowid = fileNumber * ROWIDS_PER_FILE + position;
        insertPassage.run(rowid, position === 0 ? toIndexText(title) : "", toIndexText(text));
        insertTime.run(rowid, at);
      }
      if (lastExchange !== undefined) setLastPassage.run(fileNumber * ROWIDS_PER_FILE + lastExchange, fileNumber);
    },
    remove(path) {
      for (const { number } of deleteFile.all(path)) {
        const first = number * ROWIDS_PER_FILE;
        const last = first + ROWIDS_PER_FILE - 1;
        deletePassages.run(first, last);
        deleteTimes.run(first, last);
      }
      deleteStamp.run(path);
    },
    setStamp(path, stamp) {
      insertStamp.run(path, stamp);
    },
    commitIfLarge(fileBytes) {
      uncommittedBytes += fileBytes;
      if (uncommittedBytes <= MAX_UNCOMMITTED_BYTES) return;
      db.exec("COMMIT; BEGIN");
      uncommittedBytes = 0;
    },
    commit() {
      db.exec("COMMIT");
    },
  };
}

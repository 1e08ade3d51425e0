/** The tables of the search index. */

/** A new layout takes a new number, and so a new folder: no release ever opens another layout's index. */
export const INDEX_LAYOUT = 2;

/** A passage's rowid is its file's number times this, plus the passage's position in the file. */
export const ROWIDS_PER_FILE = 1_000_000;

/**
 * `stamps` says which state of each transcript and document was seen, and `times` when each passage was written.
 * `lastPassage` is the rowid at which a conversation's last exchange in that file begins; a note or a subagent has none.
 */
export const INDEX_TABLES = `
  CREATE TABLE IF NOT EXISTS stamps (path TEXT PRIMARY KEY, stamp TEXT) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS files (
    number INTEGER PRIMARY KEY, path TEXT UNIQUE, id TEXT, project TEXT, dir TEXT, title TEXT, lastPassage INTEGER);
  CREATE TABLE IF NOT EXISTS times (passage INTEGER PRIMARY KEY, at INTEGER);
  CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5(title, text, tokenize = 'porter unicode61 remove_diacritics 2');`;

/** Reads from the search index. */
import { resolve } from "node:path";
import { expandHome } from "../../../lib/basics/paths.ts";
import { oneLine } from "../../../lib/rules/quote.ts";
import { type IndexedPlace, placesOfProject, type ProjectFilter } from "./project-filter.ts";
import { ROWIDS_PER_FILE } from "./schema.ts";
import type { Database } from "./sqlite.ts";
import { fromIndexText, toMatch } from "./words.ts";

/** The mark before each match in an excerpt. It is a private-use character, which means nothing to a terminal. */
export const MATCH_START = "\ue000";
/** The mark after each match in an excerpt. */
export const MATCH_END = "\ue001";

const MAX_EXCERPT_CHARS = 400;
const MAX_START_CHARS = 160;
const MAX_CHARS_BEFORE_MATCH = 200;
const MIN_ID_PREFIX_CHARS = 8;

/** Whether the project and directory of a file are among those in a JSON list. */
const IS_IN_PLACES = `(? = '' OR (project, coalesce(dir, '')) IN (
  SELECT json_extract(value, '$.project'), json_extract(value, '$.dir') FROM json_each(nullif(?, ''))))`;
/** Each conversation's or note's best passage. A match in the title counts four times. An empty filter lets all pass. */
const BEST_PASSAGES = `
  WITH found AS MATERIALIZED (SELECT rowid AS passage, bm25(passages, 4, 1) AS score FROM passages WHERE passages MATCH ?)
  SELECT id, project, title, at, path, passage, min(score) AS best
  FROM found JOIN times USING (passage) JOIN files ON number = passage / ${ROWIDS_PER_FILE}
  WHERE at >= ? AND (? = '' OR ? IN (id, path)) AND ${IS_IN_PLACES}
  GROUP BY coalesce(id, path) ORDER BY best, at DESC LIMIT CAST(? AS INTEGER)`;
/** Each conversation's last exchange. */
const LAST_PASSAGES = `
  SELECT id, project, title, max(at) AS at, path, passage
  FROM files JOIN times ON passage = lastPassage
  WHERE at >= ? AND (? = '' OR ? = id) AND ${IS_IN_PLACES}
  GROUP BY id ORDER BY 4 DESC, id LIMIT CAST(? AS INTEGER)`;
const PASSAGE_START = `SELECT substr(text, 1, ${
  2 * MAX_EXCERPT_CHARS
}) AS start FROM passages WHERE rowid = CAST(? AS INTEGER)`;
const PLACES = "SELECT DISTINCT project, coalesce(dir, '') AS dir FROM files";
const SNIPPET = `
  SELECT snippet(passages, 1, '${MATCH_START}', '${MATCH_END}', '…', 24) AS snippet
  FROM passages WHERE passages MATCH ? AND rowid = CAST(? AS INTEGER)`;
const NAMED_FILES = `
  SELECT id, path FROM files WHERE id = ? OR (length(?) >= ${MIN_ID_PREFIX_CHARS} AND instr(id, ?) = 1) OR path = ?`;

/** What narrows a search. */
export interface SearchFilter {
  /** A hit must be of this project. */
  project?: ProjectFilter;
  /** The earliest time of a hit, in epoch milliseconds. */
  since?: number;
  /** The one conversation's id, or note's path, to search in. */
  only?: string;
  limit: number;
  /** The last word of the query is still being typed. */
  isTyping?: boolean;
}

/** A file in the index. `id` is its conversation, and null for a note. */
export interface IndexedFile {
  id: string | null;
  path: string;
}

/** The best passage of a conversation or a note. */
export interface Hit extends IndexedFile {
  project: string;
  title: string;
  at: number;
  /** The passage's position in its file. */
  passage: number;
  excerpt: string;
}

/** The best hits, one for each conversation or note. A blank query gives the conversations, latest first. */
export function searchIndex(db: Database, query: string, filter: SearchFilter): Hit[] {
  const { since = 0, only = "", limit, isTyping, project } = filter;
  const places = project ? JSON.stringify(placesOfProject(project, db.prepare<IndexedPlace>(PLACES).all())) : "";
  const narrowing = [since, only, only, places, places, limit];
  if (!query.trim()) {
    const selectStart = db.prepare<{ start: string }>(PASSAGE_START);
    const rows = db.prepare<Row>(LAST_PASSAGES).all(...narrowing);
    return rows.map((row) => toHit(row, oneLine(toExcerpt(selectStart.all(row.passage)[0].start), MAX_START_CHARS)));
  }
  const match = toMatch(query, { isTyping });
  if (!match) return [];
  const selectSnippet = db.prepare<{ snippet: string }>(SNIPPET);
  const rows = db.prepare<Row>(BEST_PASSAGES).all(match, ...narrowing);
  return rows.map((row) => toHit(row, toExcerpt(selectSnippet.all(match, row.passage)[0].snippet)));
}

/** A hit as a query selects it: `passage` is a rowid. */
type Row = Omit<Hit, "excerpt">;

function toHit({ id, project, title, at, path, passage: rowid }: Row, excerpt: string): Hit {
  return { id, project, title, at, path, passage: rowid % ROWIDS_PER_FILE, excerpt };
}

function toExcerpt(snippet: string): string {
  const joined = fromIndexText(snippet).replaceAll(MATCH_END + MATCH_START, "");
  const line = oneLine(joined.replace(/\s+/g, " "));
  // A long run with no space is one word to SQLite, so its snippet can be of any length.
  const from = Math.max(0, line.indexOf(MATCH_START) - MAX_CHARS_BEFORE_MATCH);
  return oneLine(line.slice(from), MAX_EXCERPT_CHARS);
}

/** The conversation that the text is the id of or, failing that, the conversation with the best hit for the text. */
export function bestConversationFor(db: Database, text: string, filter: SearchFilter): string | undefined {
  const [named] = findIndexedFiles(db, text, "");
  return named?.id ?? searchIndex(db, text, filter).find(({ id }) => id)?.id ?? undefined;
}

/** The files of the conversation whose id is or begins with the word, in order, or the note at that path. */
export function requireIndexedFiles(db: Database, word: string): IndexedFile[] {
  const files = findIndexedFiles(db, word, resolve(expandHome(word)));
  if (!files.length) throw new Error(`Cannot find "${word}" (give the id, or a note's path, from a search)`);
  return files;
}

function findIndexedFiles(db: Database, idStart: string, notePath: string): IndexedFile[] {
  const files = db.prepare<IndexedFile>(NAMED_FILES).all(idStart, idStart, idStart, notePath);
  const ids = [...new Set(files.map(({ id }) => id))];
  if (ids.length > 1) throw new Error(`"${idStart}" could be ${ids.join(" or ")}`);
  // Without its extension, the first part's name is the start of the others' names, and so sorts first.
  const stemOf = ({ path }: IndexedFile): string => path.replace(/\.md$/, "");
  return files.sort((a, b) => stemOf(a).localeCompare(stemOf(b), "en", { numeric: true }));
}

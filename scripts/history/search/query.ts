/** Questions to the index. */
import { oneLine } from "../../../lib/rules/quote.ts";
import { PER_FILE } from "./database.ts";
import type { Database } from "./sqlite.ts";
import { fromIndex, toMatch } from "./words.ts";

/** Around each match in an excerpt. Private-use characters, which mean nothing to a terminal. */
export const [OPEN, CLOSE] = ["\ue000", "\ue001"];

export interface Filter {
  /** A project's name, or its directory. */
  project?: { name: string; dir: string };
  since?: number;
  /** A conversation's id, or a note's path. */
  only?: string;
  limit: number;
  /** The last word is still being typed. */
  partial?: boolean;
}

/** A conversation's or a note's best passage. */
export interface Hit {
  id: string | null;
  project: string;
  title: string;
  at: number;
  path: string;
  /** Which of the file's passages it is. */
  passage: number;
  excerpt: string;
}

/** The best hits, one for each conversation or note. */
export function search(db: Database, query: string, { project, since = 0, only, limit, partial }: Filter): Hit[] {
  const match = toMatch(query, partial);
  if (!match) return [];
  const rows = db.prepare(`
    WITH found AS MATERIALIZED (SELECT rowid AS passage, bm25(passages, 4, 1) AS score FROM passages WHERE passages MATCH ?)
    SELECT id, project, title, at, path, passage, min(score) AS best
    FROM found JOIN times USING (passage) JOIN files ON number = passage / ${PER_FILE}
    WHERE at >= ? AND (? = '' OR ? IN (id, path))
      AND (? = '' OR dir = ? OR lower(?) IN (lower(project), lower(substr(project, 1, instr(project, '@') - 1))))
    GROUP BY coalesce(id, path) ORDER BY best, at DESC LIMIT CAST(? AS INTEGER)`)
    .all(
      match,
      since,
      only ?? "",
      only ?? "",
      project?.name ?? "",
      project?.dir ?? "",
      project?.name ?? "",
      limit,
    ) as Hit[];
  const snippet = db.prepare(
    `SELECT snippet(passages, 1, '${OPEN}', '${CLOSE}', '…', 24) AS text FROM passages WHERE passages MATCH ? AND rowid = CAST(? AS INTEGER)`,
  );
  return rows.map(({ id, project, title, at, path, passage }) => {
    const [{ text }] = snippet.all(match, passage) as { text: string }[];
    const excerpt = oneLine(fromIndex(text).replaceAll(CLOSE + OPEN, "").replace(/\s+/g, " "));
    // A long run with no space is one word to SQLite.
    const from = Math.max(0, excerpt.indexOf(OPEN) - 200);
    return { id, project, title, at, path, passage: passage % PER_FILE, excerpt: oneLine(excerpt.slice(from), 400) };
  });
}

/** The files of the conversation whose id is or begins with the word, in order; or the note at that path. */
export function filesOf(db: Database, word: string, path: string): { id: string | null; path: string }[] {
  const rows = db.prepare(
    "SELECT id, path FROM files WHERE id = ? OR (length(?) >= 8 AND instr(id, ?) = 1) OR path = ?",
  )
    .all(word, word, word, path) as { id: string | null; path: string }[];
  const ids = [...new Set(rows.map(({ id }) => id))];
  if (ids.length > 1) throw new Error(`"${word}" could be ${ids.join(" or ")}`);
  const order = (path: string): string => path.replace(/\.md$/, "");
  return rows.sort((a, b) => order(a.path).localeCompare(order(b.path), "en", { numeric: true }));
}

/** Brings the search index up to date: it exports the transcripts that changed, then indexes the files that changed. */
import { resolve } from "node:path";
import type { TranscriptSource } from "../../../lib/adapters/claude/transcript-files.ts";
import { exclusionsStamp, isExcluded, isForgotten } from "../../../lib/adapters/store/exclusions.ts";
import { messageOf, warn } from "../../../lib/basics/cli/errors.ts";
import type { Config } from "../../../lib/basics/config.ts";
import { resolveExistingPart } from "../../../lib/basics/files.ts";
import { expandHome, home, tilde } from "../../../lib/basics/paths.ts";
import { arrayOf, isText, parseJsonAs } from "../../../lib/rules/shapes.ts";
import { type Histories, readHistories } from "../accounts.ts";
import { documentsIn, MAX_DOCUMENT_BYTES } from "../documents.ts";
import { sizeInStamp, stampOf } from "../export-files.ts";
import { progressReporter } from "../progress.ts";
import { requestQmdUpdate } from "../qmd.ts";
import { exportEachAccount } from "../sync.ts";
import { holdsExcludedLines } from "../visits.ts";
import { readDocument, type SearchDocument } from "./document.ts";
import { indexWriter } from "./index-writer.ts";
import { DamagedDatabase, type Database } from "./sqlite.ts";

const ALL_STAMPS = "SELECT json_group_array(path) AS paths, json_group_array(stamp) AS stamps FROM stamps";

/** The stamp that each transcript and document had when the index last saw it, by path. */
type Stamps = Map<string, string>;

interface StampedFile {
  path: string;
  stamp: string;
}

/** What the index does not know yet. */
interface IndexChanges {
  /** Transcripts that have just been exported. */
  exported: StampedFile[];
  /** Paths of transcripts and documents that no longer exist. */
  gone: string[];
  /** Documents that are new or different. */
  changed: StampedFile[];
}

/** Makes the index match the transcripts, exports and notes as they are now. */
export async function updateIndex(db: Database, config: Config): Promise<void> {
  const changes = await exportAndCompare(readStamps(db), config);
  if (changes.exported.length || changes.gone.length || changes.changed.length) writeChanges(db, changes, config);
}

function readStamps(db: Database): Stamps {
  // Two JSON lists are quicker to fetch than thousands of rows, and quicker to parse than one object.
  const [row] = db.prepare<{ paths: string; stamps: string }>(ALL_STAMPS).all();
  const [paths, stamps] = [row.paths, row.stamps].map((json) => parseJsonAs(arrayOf(isText), json));
  if (!paths || !stamps) throw new DamagedDatabase("Cannot read the stamps in the index");
  const byPath: Stamps = new Map();
  paths.forEach((path, index) => byPath.set(path, stamps[index]));
  return byPath;
}

/** This is most of a search's time, so it makes no object for a file that has not changed. */
async function exportAndCompare(stamps: Stamps, config: Config): Promise<IndexChanges> {
  const histories = await readHistories(config);
  let documents = listDocuments(histories, config);
  const transcripts = new Set<string>();
  for (const { sources } of histories.accounts) for (const { path } of sources) transcripts.add(path);
  const findGone = (): string[] => [...stamps.keys()].filter((path) => !documents.has(path) && !transcripts.has(path));
  let gone = findGone();

  // An export that has gone is made again, and so is an export that the old exclusions prevented.
  const mayLackExport = gone.some((path) => path.endsWith(".md"));
  const exclusions = exclusionsStamp(config);
  const due = histories.accounts.map(({ account, sources }) => {
    const stale: (TranscriptSource & StampedFile)[] = [];
    for (const source of sources) {
      const stamp = `${stampOf(source.path)} ${exclusions}`;
      if (mayLackExport || stamp !== stamps.get(source.path)) stale.push({ ...source, stamp });
    }
    return { account, sources: stale };
  });
  const { written, failed } = await exportEachAccount(due, config);
  if (written) {
    documents = listDocuments(histories, config);
    gone = findGone();
    requestQmdUpdate(config);
  }

  const changed: StampedFile[] = [];
  for (const path of documents) {
    const stamp = stampOf(path) ?? "";
    if (stamp !== stamps.get(path)) changed.push({ path, stamp });
  }
  const exported = due.flatMap(({ sources }) => sources).filter((source) => !failed.includes(source));
  return { exported, gone, changed };
}

function listDocuments({ accounts, superseded }: Histories, { history }: Config): Set<string> {
  const noteFolders = history.notes.map((dir) => resolve(home(), expandHome(dir)));
  const folders = [...accounts.flatMap(({ history, clippings }) => [history, clippings]), ...noteFolders];
  const realFolders = folders.map(resolveExistingPart);
  const distinct = folders.filter((_, index) => realFolders.indexOf(realFolders[index]) === index);
  const documents = new Set(distinct.flatMap(documentsIn));
  for (const path of superseded) documents.delete(path);
  return documents;
}

function writeChanges(db: Database, { exported, gone, changed }: IndexChanges, config: Config): void {
  const writer = indexWriter(db);
  for (const { path, stamp } of exported) writer.setStamp(path, stamp);
  for (const path of gone) writer.remove(path);

  const reportProgress = progressReporter("Indexing", changed.length);
  for (const [index, file] of changed.entries()) {
    writer.remove(file.path);
    const document = readIfSearchable(file, config);
    if (document) writer.add(file.path, document);
    writer.setStamp(file.path, file.stamp);
    writer.commitIfLarge(sizeInStamp(file.stamp));
    reportProgress(index + 1);
  }
  writer.commit();
}

/** The document, unless it is missing, oversized, unreadable, excluded or of a forgotten conversation. */
function readIfSearchable({ path, stamp }: StampedFile, config: Config): SearchDocument | undefined {
  if (!stamp) return undefined;
  if (sizeInStamp(stamp) > MAX_DOCUMENT_BYTES) {
    const limit = `${MAX_DOCUMENT_BYTES / 1e6} MB`;
    warn(`${tilde(path)} is over ${limit}, so it is not searched (see "specstory-sync --outliers")`);
    return undefined;
  }
  try {
    const document = readDocument(path);
    if (document.problem) warn(`${document.problem}; it is searched as plain text`);
    const { id, head } = document;
    if (head && (isExcluded(head, config) || holdsExcludedLines(head, config))) return undefined;
    return id && isForgotten(id) ? undefined : document;
  } catch (error) {
    warn(`Cannot read ${tilde(path)}: ${messageOf(error)}`);
  }
}

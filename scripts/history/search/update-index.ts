/** Brings the search index up to date: it exports the transcripts that changed, then indexes the files that changed. */
import { resolve } from "node:path";
import { exclusionsStamp, isExcluded, isForgotten } from "../../../lib/adapters/store/exclusions.ts";
import { messageOf, warn } from "../../../lib/basics/cli/errors.ts";
import type { Config } from "../../../lib/basics/config.ts";
import { resolveExistingPart } from "../../../lib/basics/files.ts";
import { expandHome, home, tilde } from "../../../lib/basics/paths.ts";
import { isText, parseJsonAs, recordOfShape } from "../../../lib/rules/shapes.ts";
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

/** The stamp that each transcript and document had when the index last saw it, by path. */
type Stamps = Record<string, string>;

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
  // One JSON text is quicker to fetch than thousands of rows.
  const [{ json }] = db.prepare<{ json: string }>("SELECT json_group_object(path, stamp) AS json FROM stamps").all();
  const stamps = parseJsonAs(recordOfShape(isText), json);
  if (!stamps) throw new DamagedDatabase("Cannot read the stamps in the index");
  return stamps;
}

async function exportAndCompare(stamps: Stamps, config: Config): Promise<IndexChanges> {
  const histories = await readHistories(config);
  let documents = listDocuments(histories, config);
  const knownPaths = Object.keys(stamps);

  // An export that has gone is made again, and so is an export that the old exclusions prevented.
  const mayLackExport = knownPaths.some((path) => path.endsWith(".md") && !documents.has(path));
  const exclusions = exclusionsStamp(config);
  const due = histories.accounts.map(({ account, sources }) => ({
    account,
    sources: sources
      .map((source) => ({ ...source, stamp: `${stampOf(source.path)} ${exclusions}` }))
      .filter(({ path, stamp }) => mayLackExport || stamps[path] !== stamp),
  }));
  const { written, failed } = await exportEachAccount(due, config);
  if (written) {
    documents = listDocuments(histories, config);
    requestQmdUpdate(config);
  }

  const transcripts = new Set(histories.accounts.flatMap(({ sources }) => sources).map(({ path }) => path));
  const stampedDocuments = [...documents].map((path) => ({ path, stamp: stampOf(path) ?? "" }));
  return {
    exported: due.flatMap(({ sources }) => sources).filter((source) => !failed.includes(source)),
    gone: knownPaths.filter((path) => !documents.has(path) && !transcripts.has(path)),
    changed: stampedDocuments.filter(({ path, stamp }) => stamp !== stamps[path]),
  };
}

function listDocuments({ accounts, superseded }: Histories, { history }: Config): Set<string> {
  const noteFolders = history.notes.map((dir) => resolve(home(), expandHome(dir)));
  const folders = [...accounts.flatMap(({ history, clippings }) => [history, clippings]), ...noteFolders];
  const realFolders = folders.map(resolveExistingPart);
  const distinct = folders.filter((_, index) => realFolders.indexOf(realFolders[index]) === index);
  return new Set(distinct.flatMap(documentsIn).filter((path) => !superseded.has(path)));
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

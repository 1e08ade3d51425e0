/**
 * Makes `history.exclude` hold for what was exported before. An export may be the last copy of its conversation, so
 * none is deleted: it moves to History-excluded, where no index reads it, and moves back when its exclusion ends.
 */
import { existsSync, readdirSync, readFileSync, renameSync, statSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { coveredAccounts, inAccount } from "../../lib/adapters/store/accounts.ts";
import { exclusionsStamp, isExcluded, isForgotten } from "../../lib/adapters/store/exclusions.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { ifPresent, listDir, readText, removeFile, writeAtomic } from "../../lib/basics/files.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { MINUTE_MS } from "../../lib/rules/duration.ts";
import { counted } from "../../lib/rules/text.ts";
import { accountPath, historyPath, idInPartName, readPart } from "./export-files.ts";
import { withExportLock } from "./export.ts";
import { type ExportHead, MAX_HEADING_BYTES } from "./part.ts";
import { requestQmdUpdate } from "./qmd.ts";
import { cachePath, deleteAllIndexes } from "./search/database.ts";
import { holdsExcludedLines } from "./visits.ts";

const EXCLUDED_FOLDER = "History-excluded";
/** The file beside the index that says which exclusions the exports were last sorted by. */
const APPLIED_FILE = "exclusions";
const LOCK_TIMEOUT_MS = 30 * MINUTE_MS;

/** The files of one conversation in one project's folder. A file that is not ours is a group of its own. */
interface ExportGroup {
  id?: string;
  /** The name of the project's folder. */
  folder: string;
  paths: string[];
}

/** Sorts every account's exports by today's exclusions. Without `always`, it does so only if those have changed. */
export async function applyExclusions(config: Config, { always = false } = {}): Promise<void> {
  const stamp = `${exclusionsStamp(config)} ${JSON.stringify(coveredAccounts(config))}`;
  const isApplied = (): boolean => readText(cachePath(APPLIED_FILE)) === stamp;
  if (!always && isApplied()) return;
  await withLock("exclusions", async () => {
    let isComplete = true;
    for (const account of coveredAccounts(config)) {
      await inAccount(account, () => sortExports(config)).catch((error) => {
        warn(`Cannot apply history.exclude to an account's exports: ${messageOf(error)}`);
        isComplete = false;
      });
    }
    if (isComplete && !isApplied()) writeAtomic(cachePath(APPLIED_FILE), stamp);
  }, LOCK_TIMEOUT_MS);
}

async function sortExports(config: Config): Promise<void> {
  const excludedFolder = accountPath(EXCLUDED_FOLDER);
  const leaving = config.history.exclude.length ? groupsIn(historyPath()).filter((one) => mustLeave(one, config)) : [];
  // After a DELETE, SQLite would keep the words in its free pages. The indexes go first, so that a kill leaves none.
  if (leaving.length) await deleteAllIndexes();
  for (const group of leaving) await moveGroup(group, excludedFolder);

  const returning = groupsIn(excludedFolder).filter((group) => mayReturn(group, config));
  for (const group of returning) await moveGroup(group, historyPath());

  if (leaving.length || returning.length) requestQmdUpdate(config, { cleanup: leaving.length > 0 });
  if (!leaving.length) return;
  const files = counted(leaving.flatMap(({ paths }) => paths).length, "file");
  warn(`Moved ${files} of excluded projects to ${tilde(excludedFolder)}; delete that folder if you want no copy`);
}

function groupsIn(top: string): ExportGroup[] {
  const isVisible = (name: string): boolean => !name.startsWith(".");
  return listDir(top).filter(isVisible).flatMap((folder) => {
    const entries = ifPresent(() => readdirSync(join(top, folder), { withFileTypes: true })) ?? [];
    const names = entries.filter((entry) => entry.isFile()).map(({ name }) => name).filter(isVisible);
    const groups = Map.groupBy(names, (name) => idInPartName(name) ?? name);
    return [...groups.values()].map((group) => ({
      id: idInPartName(group[0]),
      folder,
      paths: group.map((name) => join(top, folder, name)),
    }));
  });
}

/** A file without a usable head belongs to the project that its folder is for. */
function mustLeave({ folder, paths }: ExportGroup, config: Config): boolean {
  const heads = paths.flatMap(headOf);
  if (heads.length) return heads.some((head) => isExcluded(head, config) || holdsExcludedLines(head, config));
  return isExcluded({ project: folder, dir: readText(historyPath(folder, ".directory")) ?? "" }, config);
}

function headOf(path: string): ExportHead[] {
  const stored = readPart(path, MAX_HEADING_BYTES);
  return stored.kind === "valid" ? [stored.value.head] : [];
}

/** A conversation that has been exported again meanwhile keeps its newer export. */
function mayReturn(group: ExportGroup, config: Config): boolean {
  const isInTheWay = group.paths.some((path) => existsSync(historyPath(group.folder, basename(path))));
  return !isInTheWay && !(group.id && isForgotten(group.id)) && !mustLeave(group, config);
}

async function moveGroup({ id, folder, paths }: ExportGroup, top: string): Promise<void> {
  const moveAll = (): void => paths.forEach((path) => moveFile(path, join(top, folder, basename(path))));
  await (id ? withExportLock(id, moveAll) : moveAll());
}

/** It copies, since History may be a link to another disk. A file that is in the way keeps a name of its own. */
function moveFile(from: string, to: string): void {
  const stat = statSync(from, { throwIfNoEntry: false });
  if (!stat) return;
  if (existsSync(to)) renameSync(to, join(dirname(to), `.${Date.now()}-${basename(to)}`));
  writeAtomic(to, readFileSync(from));
  utimesSync(to, stat.atime, stat.mtime);
  removeFile(from);
}

/** Every file of a conversation that an exclusion has moved out of the current account's History. */
export function excludedFilesOf(id: string): string[] {
  const folders = listDir(accountPath(EXCLUDED_FOLDER)).map((name) => accountPath(EXCLUDED_FOLDER, name));
  const isOfConversation = (name: string): boolean => idInPartName(name.replace(/^\.\d+-/, "")) === id;
  return folders.flatMap((dir) => listDir(dir).filter(isOfConversation).map((name) => join(dir, name)));
}

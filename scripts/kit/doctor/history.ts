/** Checks the search index and the exports. */
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf } from "../../../lib/basics/cli/errors.ts";
import { fileSize, readBytes, resolveExistingPart } from "../../../lib/basics/files.ts";
import { tilde, xdg } from "../../../lib/basics/paths.ts";
import { findProgram } from "../../../lib/basics/programs.ts";
import { counted } from "../../../lib/rules/text.ts";
import { documentsIn, MAX_DOCUMENT_BYTES } from "../../history/documents.ts";
import { historyPath } from "../../history/export-files.ts";
import { hasExportHead, parsePart } from "../../history/part.ts";
import { cachePath } from "../../history/search/database.ts";
import { fault, type Finding, orHealthy, warning } from "./finding.ts";
import { STORED_FILE_CURES } from "./stored-files.ts";

const SYNCED_NAME =
  /^(Dropbox|OneDrive|Google ?Drive|Nextcloud|ownCloud|iCloud ?Drive|Mobile Documents|CloudStorage)\b/i;
/** Syncthing, Dropbox and Resilio leave these at the top of a folder that they sync. */
const SYNC_MARKS = [".stfolder", ".dropbox.cache", ".sync/ID"];
/** Enough for the head of nearly any export. */
const HEAD_BYTES = 8192;

/** Checks that neither our index nor qmd's is in a folder that is synced. */
export function checkIndex(): Finding[] {
  const folders = [cachePath()];
  if (findProgram("qmd")) folders.push(join(xdg("XDG_CACHE_HOME", ".cache"), "qmd"));
  const findings = folders.flatMap((folder) => {
    const synced = syncedFolderAbove(folder);
    if (!synced) return [];
    const message = `${tilde(folder)} is inside ${tilde(synced)}, whose syncing can damage a database`;
    return fault(message, "set XDG_CACHE_HOME to a folder outside it");
  });
  return orHealthy(findings, "not in a synced folder");
}

function syncedFolderAbove(path: string): string | undefined {
  for (let dir = resolveExistingPart(path); dir !== "/"; dir = dirname(dir)) {
    if (SYNCED_NAME.test(basename(dir)) || SYNC_MARKS.some((mark) => existsSync(join(dir, mark)))) return dir;
  }
  return undefined;
}

/** Checks that each export can be read, and is small enough to be indexed. */
export function checkHistory(): Finding[] {
  const files = documentsIn(historyPath());
  return orHealthy([...files.flatMap(checkExport), ...checkSizes(files)], counted(files.length, "export"));
}

/** A file without our head is the user's own, or an older tool's, and has no format to break. */
function checkExport(path: string): Finding[] {
  const readStart = (maxBytes: number): string => new TextDecoder().decode(readBytes(path, 0, maxBytes));
  try {
    const start = readStart(HEAD_BYTES);
    if (!hasExportHead(start) || parsePart(path, start).kind === "valid") return [];
    const part = parsePart(path, readStart(MAX_DOCUMENT_BYTES));
    return "problem" in part ? [warning(part.problem, STORED_FILE_CURES[part.kind])] : [];
  } catch (error) {
    return [warning(`Cannot read ${tilde(path)}: ${messageOf(error)}`, STORED_FILE_CURES.unreadable)];
  }
}

function checkSizes(files: string[]): Finding[] {
  const large = files.filter((path) => fileSize(path) > MAX_DOCUMENT_BYTES);
  if (!large.length) return [];
  const message = `${counted(large.length, "file")} over ${MAX_DOCUMENT_BYTES / 1e6} MB, such as ${tilde(large[0])}`;
  const cure = 'run "specstory-sync --outliers"';
  // Without qmd, a large file is only left out of searches.
  return [findProgram("qmd") ? fault(message, cure) : warning(message, cure)];
}

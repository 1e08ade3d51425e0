/** Checks the search index and the exports. */
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileSize, resolveExistingPart } from "../../../lib/basics/files.ts";
import { tilde, xdg } from "../../../lib/basics/paths.ts";
import { findProgram } from "../../../lib/basics/programs.ts";
import { counted } from "../../../lib/rules/text.ts";
import { documentsIn, MAX_DOCUMENT_BYTES } from "../../history/documents.ts";
import { historyPath } from "../../history/export-files.ts";
import { cachePath } from "../../history/search/database.ts";
import { fault, type Finding, healthy, orHealthy, warning } from "./finding.ts";

const SYNCED_NAME =
  /^(Dropbox|OneDrive|Google ?Drive|Nextcloud|ownCloud|iCloud ?Drive|Mobile Documents|CloudStorage)\b/i;
/** Syncthing, Dropbox and Resilio leave these at the top of a folder that they sync. */
const SYNC_MARKS = [".stfolder", ".dropbox.cache", ".sync/ID"];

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

/** Checks that no export is too large to be indexed. */
export function checkHistory(): Finding[] {
  const files = documentsIn(historyPath());
  const large = files.filter((path) => fileSize(path) > MAX_DOCUMENT_BYTES);
  if (!large.length) return [healthy(counted(files.length, "export"))];
  const message = `${counted(large.length, "file")} over ${MAX_DOCUMENT_BYTES / 1e6} MB, such as ${tilde(large[0])}`;
  const cure = 'run "specstory-sync --outliers"';
  // Without qmd, a large file is only left out of searches.
  return [findProgram("qmd") ? fault(message, cure) : warning(message, cure)];
}

/** Checks of what the kit has stored. */
import { accessSync, constants, existsSync, statfsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { readRecords } from "../../../lib/adapters/store/conversations.ts";
import { messageOf, redirectWarnings } from "../../../lib/basics/cli/errors.ts";
import { fileSize, resolveExistingPart } from "../../../lib/basics/files.ts";
import { statePath, tilde, xdg } from "../../../lib/basics/paths.ts";
import { findProgram } from "../../../lib/basics/programs.ts";
import { quoteShell } from "../../../lib/rules/quote.ts";
import { counted } from "../../../lib/rules/text.ts";
import { backlogProblems } from "../../backlog/state.ts";
import { documentsIn, MAX_DOCUMENT_BYTES } from "../../history/documents.ts";
import { historyPath } from "../../history/export-files.ts";
import { cachePath } from "../../history/search/database.ts";
import { readKeptRows } from "../../keep/list-file.ts";
import { snapshots } from "../../snapshot/folder.ts";
import { fault, type Findings, ok, warning } from "./finding.ts";

const SYNCED_NAME =
  /^(Dropbox|OneDrive|Google ?Drive|Nextcloud|ownCloud|iCloud ?Drive|Mobile Documents|CloudStorage)\b/i;
/** Syncthing, Dropbox and Resilio leave these at the top of a folder that they keep. */
const SYNC_MARKS = [".stfolder", ".dropbox.cache", ".sync/ID"];

export function stores(): Findings {
  const { records, problems } = readRecords();
  const found: Findings = [...problems, ...readKeptRows().problems].map((problem) =>
    fault(problem, "mend or delete it; the others are still used")
  );
  redirectWarnings((problem) => found.push(warning(problem, "delete that snapshot")));
  const saved = [...snapshots()].length;
  redirectWarnings(() => {});
  found.push(...backlogProblems().map((problem) => fault(problem, "follow that advice; the other backlogs still run")));
  if (existsSync(statePath())) {
    const dir = quoteShell(statePath());
    const { bavail, bsize } = statfsSync(statePath());
    if (bavail * bsize < 10e6) found.push(fault(`the disk of ${dir} is full`, "free some space"));
    if (statSync(statePath()).mode & 0o077) found.push(warning(`others can read ${dir}`, `chmod 700 ${dir}`));
    try {
      for (const path of [statePath(), statePath("conversations")].filter(existsSync)) accessSync(path, constants.W_OK);
    } catch (error) {
      found.push(fault(`nothing can be recorded: ${messageOf(error)}`, `make ${dir} yours, and writable`));
    }
  }
  return [...found, ok(`${counted(records.length, "conversation")}, ${counted(saved, "snapshot")}`)];
}

function syncedAbove(path: string): string | undefined {
  for (let dir = resolveExistingPart(path); dir !== "/"; dir = dirname(dir)) {
    if (SYNCED_NAME.test(basename(dir)) || SYNC_MARKS.some((mark) => existsSync(join(dir, mark)))) return dir;
  }
}

export function index(): Findings {
  const folders = [cachePath(), ...findProgram("qmd") ? [join(xdg("XDG_CACHE_HOME", ".cache"), "qmd")] : []];
  const found = folders.filter(syncedAbove).map((folder) =>
    fault(
      `${tilde(folder)} is inside ${tilde(syncedAbove(folder)!)}, whose syncing can damage a database`,
      "set XDG_CACHE_HOME to a folder outside it",
    )
  );
  return found.length ? found : [ok("not in a synced folder")];
}

export function history(): Findings {
  const files = documentsIn(historyPath());
  const large = files.filter((path) => fileSize(path) > MAX_DOCUMENT_BYTES);
  if (!large.length) return [ok(counted(files.length, "export"))];
  // Without qmd, they are only left out of searches.
  const level = findProgram("qmd") ? fault : warning;
  return [
    level(
      `${counted(large.length, "file")} over ${MAX_DOCUMENT_BYTES / 1e6} MB, such as ${tilde(large[0])}`,
      'run "specstory-sync --outliers"',
    ),
  ];
}

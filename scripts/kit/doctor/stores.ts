/** Checks what the kit has stored, and that it can store more. */
import { accessSync, constants, existsSync, statfsSync, statSync } from "node:fs";
import { readRecords } from "../../../lib/adapters/store/conversations.ts";
import { messageOf, redirectWarnings } from "../../../lib/basics/cli/errors.ts";
import { statePath } from "../../../lib/basics/paths.ts";
import { quoteShell } from "../../../lib/rules/quote.ts";
import { counted } from "../../../lib/rules/text.ts";
import { readKeptRows } from "../../keep/list-file.ts";
import { snapshots } from "../../snapshot/folder.ts";
import { fault, type Finding, healthy, warning } from "./finding.ts";
import { checkStoredFiles } from "./stored-files.ts";

const MIN_FREE_BYTES = 10e6;

/** Names every stored file that cannot be used, and checks the state directory. */
export function checkStores(): Finding[] {
  const { records, problems } = readRecords();
  const saved = readSnapshots();
  return [
    ...[...problems, ...readKeptRows().problems].map((problem) =>
      fault(problem, "mend or delete it; the others are still used")
    ),
    ...checkStoredFiles(),
    ...saved.problems.map((problem) =>
      warning(problem, "upgrade if a newer release wrote it; otherwise delete that snapshot")
    ),
    ...checkStateDirectory(),
    healthy(`${counted(records.length, "conversation")}, ${counted(saved.count, "snapshot")}`),
  ];
}

function readSnapshots(): { count: number; problems: string[] } {
  const problems: string[] = [];
  redirectWarnings((problem) => problems.push(problem));
  const count = [...snapshots()].length;
  redirectWarnings(() => {});
  return { count, problems };
}

function checkStateDirectory(): Finding[] {
  if (!existsSync(statePath())) return [];
  const dir = quoteShell(statePath());
  const findings: Finding[] = [];
  const { bavail, bsize } = statfsSync(statePath());
  if (bavail * bsize < MIN_FREE_BYTES) findings.push(fault(`the disk of ${dir} is full`, "free some space"));
  if (statSync(statePath()).mode & 0o077) findings.push(warning(`others can read ${dir}`, `chmod 700 ${dir}`));
  try {
    for (const path of [statePath(), statePath("conversations")].filter(existsSync)) accessSync(path, constants.W_OK);
  } catch (error) {
    findings.push(fault(`nothing can be recorded: ${messageOf(error)}`, `make ${dir} yours, and writable`));
  }
  return findings;
}

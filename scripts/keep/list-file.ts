/** Reads and changes `sessions.tsv`, the keeper's list. Lines that do not change keep their exact text. */
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import { readUserFile } from "../../lib/basics/cli/input.ts";
import { readText, realPath, sweepTemporaryFiles, writeAtomic } from "../../lib/basics/files.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { expandHome, tilde } from "../../lib/basics/paths.ts";
import { formatRow, isSameRow, KEPT_LIST_HEADER, type KeptLine, type KeptRow, parseLines } from "./list-format.ts";

const MAX_LIST_BYTES = 1e6;
const BYTE_ORDER_MARK = "\ufeff";

function listFile(): string {
  return join(resolve(expandHome(process.env.CLAUDE_KEEP_HOME || "~/.claude-keep")), "sessions.tsv");
}

function readLines(): KeptLine[] {
  return parseLines(readUserFile(listFile(), MAX_LIST_BYTES) || KEPT_LIST_HEADER);
}

/** The valid rows, and a sentence for each line that is not valid. */
export function readKeptRows(): { rows: KeptRow[]; problems: string[] } {
  const rows: KeptRow[] = [];
  const problems: string[] = [];
  for (const [index, { row, problem }] of readLines().entries()) {
    if (row) rows.push(row);
    if (problem) problems.push(`Cannot use line ${index + 1} of ${tilde(listFile())}: ${problem}`);
  }
  return { rows, problems };
}

/** Changes rows under the lock. `change` returns `null` to delete a row. `append` gets the rows that remain. */
export function updateRows(
  change: (row: KeptRow) => KeptRow | null,
  append: (rows: KeptRow[]) => KeptRow[] = () => [],
): Promise<void> {
  return withLock("keep-registry", () => {
    const lines = readLines();
    const before = joinLines(lines);
    const changed = lines.flatMap((line) => changeLine(line, change) ?? []);
    const added = append(changed.flatMap(({ row }) => row ?? []));
    const ending = before.match(/\r\n?|\n/)?.[0] ?? "\n";
    const after = appendRows(joinLines(changed), added, ending);
    if (after !== before) writeList(after);
  });
}

function joinLines(lines: KeptLine[]): string {
  return lines.map(({ text }) => text).join("");
}

function changeLine(line: KeptLine, change: (row: KeptRow) => KeptRow | null): KeptLine | undefined {
  if (!line.row) return line;
  const row = change(line.row);
  if (!row) return undefined;
  return isSameRow(row, line.row) ? line : { row, text: formatRow(row, line.text) };
}

function appendRows(text: string, rows: KeptRow[], ending: string): string {
  if (!rows.length) return text;
  const missingEnding = /[^\r\n]$/.test(text) ? ending : "";
  return text + missingEnding + rows.map((row) => formatRow(row, ending)).join("");
}

function writeList(text: string): void {
  const file = realPath(listFile());
  // A spreadsheet needs the byte-order mark to read the file as UTF-8 again.
  const mark = readText(file)?.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  writeAtomic(file, mark + text);
  sweepTemporaryFiles(dirname(file));
}

/** The keeper's registry file. Only the lines that change are written anew. */
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import { readUserFile } from "../../lib/basics/cli/input.ts";
import { readText, realPath, sweepTemporaryFiles, writeAtomic } from "../../lib/basics/files.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { expandHome, tilde } from "../../lib/basics/paths.ts";
import { didYouMean } from "../../lib/rules/text.ts";
import { formatRow, HEADER, type KeptRow, keptTitle, type Line, parseLines } from "./list-format.ts";

const MAX_BYTES = 1e6;

/** Where the registry is. */
export function registryFile(): string {
  return join(resolve(expandHome(process.env.CLAUDE_KEEP_HOME || "~/.claude-keep")), "sessions.tsv");
}

function readLines(): Line[] {
  return parseLines(readUserFile(registryFile(), MAX_BYTES) || HEADER);
}

/** The rows that can be read, and a line for each that cannot. */
export function readKeptRows(): { rows: KeptRow[]; problems: string[] } {
  const lines = readLines();
  return {
    rows: lines.flatMap(({ row }) => row ?? []),
    problems: lines.flatMap(({ problem }, index) =>
      problem ? `Cannot use line ${index + 1} of ${tilde(registryFile())}: ${problem}` : []
    ),
  };
}

/** Changes rows under the lock. `change` returns `null` to delete one; `more` gives any to append. */
export function updateRows(
  change: (row: KeptRow) => KeptRow | null,
  more = (_rows: KeptRow[]): KeptRow[] => [],
): Promise<void> {
  return withLock("keep-registry", () => {
    const lines = readLines();
    const before = lines.map(({ text }) => text).join("");
    const rows: KeptRow[] = [];
    let after = lines.map(({ text, row }) => {
      const changed = row && change(row);
      if (changed) rows.push(changed);
      if (JSON.stringify(changed) === JSON.stringify(row)) return text;
      return changed ? formatRow(changed, text) : "";
    }).join("");
    const ending = before.match(/\r\n?|\n/)?.[0] ?? "\n";
    for (const row of more(rows)) after += (/[^\r\n]$/.test(after) ? ending : "") + formatRow(row, ending);
    if (after === before) return;
    const file = realPath(registryFile());
    // A spreadsheet needs the byte-order mark to read the file as UTF-8 again.
    const mark = readText(file)?.startsWith("\ufeff") ? "\ufeff" : "";
    writeAtomic(file, mark + after);
    sweepTemporaryFiles(dirname(file));
  });
}

/** The rows that a word names, by the most exact reading that finds any: name, title, last part of it, start of id. */
export function rowsNamed(word: string, rows: KeptRow[]): KeptRow[] {
  const title = keptTitle({ name: word });
  const readings: ((row: KeptRow) => boolean)[] = [
    (row) => row.name === word,
    (row) => keptTitle(row) === title,
    (row) => row.name.endsWith(`/${title}`) || row.name === `claude-${title}`,
    (row) => word.length >= 8 && row.id.startsWith(word),
  ];
  return readings.map((reading) => rows.filter(reading)).find((found) => found.length) ?? [];
}

/** The one row that a word names. */
export function findKeptRow(word: string, rows: KeptRow[]): KeptRow {
  const found = rowsNamed(word, rows);
  if (!found.length) throw new Error(`Nothing is kept as "${word}"${didYouMean(word, rows.map(keptTitle))}`);
  if (new Set(found.map(({ id }) => id)).size > 1) {
    throw new Error(`"${word}" could be ${found.map(({ name, id }) => `${name} (${id})`).join(" or ")}`);
  }
  return found[0];
}

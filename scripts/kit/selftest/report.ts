/** The selftest's report. Users paste it in public, so it has versions and fixed sentences, and little else. */
import { mask } from "../../../lib/rules/mask.ts";
import { oneLine } from "../../../lib/rules/quote.ts";
import { ASSUMPTIONS, type Outcome } from "./assumptions.ts";

/** One line of the report. `selftest --json` prints these fields, so their names are released. */
export interface ReportRow extends Omit<Outcome, "detail"> {
  step: string;
  assumption: string;
  detail: string | null;
  /** What the user loses, if the assumption broke. */
  effect: string | null;
}

/** The words that would tell who ran the selftest, or where. */
export interface PrivateWords {
  folders: string[];
  names: string[];
}

const MARKS = { held: "✓", broke: "✗", "not tried": "-" };
const NAME_COLUMNS = Math.max(...Object.keys(ASSUMPTIONS).map((name) => name.length));
const STEP_COLUMNS = Math.max(...Object.values(ASSUMPTIONS).map(({ step }) => step.length));
const MAX_DETAIL_CHARS = 300;

/** An outcome as the report has it. */
export function toRow({ name, result, detail }: Outcome, words: PrivateWords): ReportRow {
  const { step, text, loss } = ASSUMPTIONS[name];
  const effect = result === "broke" ? loss : null;
  return { step, name, assumption: text, result, detail: anonymous(detail, words) || null, effect };
}

/** A program's error as one line, with no secret, address, folder, or name of the user or the machine. */
export function anonymous(text: string, { folders, names }: PrivateWords): string {
  // A known folder goes first, because its name may hold a space.
  const withoutFolders = folders.filter((folder) => folder.length > 1)
    .reduce((rest, folder) => rest.replaceAll(folder, "/…"), mask(text))
    .replace(/\b[a-z][\w+.-]*:\/\/[^\s"')]+|[\w.+-]+@[\w-]+\.[\w.-]+|\b\d{1,3}(\.\d{1,3}){3}\b/gi, "[address]")
    .replace(/(?<![\w<>])~?\/[^\s"']*\//g, "…/");
  const known = names.map((name) => name.toLowerCase());
  const withoutNames = withoutFolders
    .replace(/[\p{L}\p{N}]+([_.-][\p{L}\p{N}]+)*/gu, (word) => isNameIn(word.toLowerCase(), known) ? "[name]" : word);
  return oneLine(withoutNames, MAX_DETAIL_CHARS);
}

function isNameIn(word: string, names: string[]): boolean {
  return [word, ...word.split(/[_.-]/)].some((part) => names.includes(part));
}

/** The lines that show a row. */
export function linesOf({ step, name, assumption, result, detail, effect }: ReportRow): string[] {
  const lead = `${MARKS[result]} ${step.padEnd(STEP_COLUMNS)} ${name.padEnd(NAME_COLUMNS)} `;
  const notes = [detail && `${result}: ${detail}`, effect && `so ${effect}`].filter(Boolean);
  return [lead + assumption, ...notes.map((note) => `${" ".repeat(lead.length)}→ ${note}`)];
}

/** The report's last line. */
export function summaryOf(rows: ReportRow[], seconds: number): string {
  const counts = Object.keys(MARKS)
    .map((result) => ({ result, count: rows.filter((row) => row.result === result).length }))
    .filter(({ count }) => count > 0)
    .map(({ result, count }) => `${count} ${result}`);
  return `${counts.join(", ")}, in ${seconds} s. This report is safe to paste into an issue.`;
}

/** The one table printer. It aligns by the columns that a terminal gives to text, so wide characters line up too. */
import { oneLine } from "../../rules/quote.ts";
import { printText } from "./output.ts";

/** How many columns a terminal gives to the text. */
export type Measure = (text: string) => number;

/** Latin letters and the kit's own marks take one column each. */
const NOT_NARROW = /[^ -~\u00a0-\u02ff…→▶⏸✓✗☾•]/;

/** A measure for these texts. The package that knows wide characters is slow to load, so plain text does without. */
export async function measureFor(texts: string[]): Promise<Measure> {
  if (!texts.some((text) => NOT_NARROW.test(text))) return (text) => text.length;
  return (await import("string-width")).default;
}

/** The text, padded to that many columns, or cut to them with an ellipsis. */
export function fitToColumns(text: string, columns: number, measure: Measure): string {
  const width = measure(text);
  if (width <= columns) return text + " ".repeat(columns - width);
  // Combining marks take no column, so there can be more letters than columns.
  const letters = [...text].slice(0, columns * 4);
  while (letters.length && measure(letters.join("")) >= columns) letters.pop();
  return fitToColumns(`${letters.join("")}…`, Math.max(1, columns), measure);
}

/** Rows as aligned lines that are safe to print. */
export async function formatTable(rows: string[][]): Promise<string[]> {
  const cells = rows.map((row) => row.map((cell) => oneLine(cell)));
  // Nothing follows the last column, so its width does not matter.
  const padded = cells.map((row) => row.slice(0, -1));
  const measure = await measureFor(padded.flat());
  const widths: number[] = [];
  for (const row of padded) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, measure(cell));
  }
  return padded.map((row, index) => {
    const start = row.map((cell, column) => fitToColumns(cell, widths[column], measure));
    return [...start, cells[index].at(-1)].join("  ").trimEnd();
  });
}

/** Prints rows as aligned lines. */
export async function printTable(rows: string[][]): Promise<void> {
  if (rows.length) printText((await formatTable(rows)).join("\n"));
}

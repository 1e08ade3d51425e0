/** Rows as text: the list, the switcher's lines and the count. */
import { basename } from "node:path";
import { oneLine } from "../../lib/rules/quote.ts";
import { shortId } from "../../lib/rules/targets.ts";
import { formatAge, type ListRow, MARKS, rowKey } from "./row.ts";

const COLOURS = { running: 32, waiting: 33, finished: 34, dead: 31, down: 31 };

type Width = (text: string) => number;

/** Measuring wide characters takes a library that is slow to load, so plain text does without. */
async function measurer(cells: string[][]): Promise<Width> {
  const isPlain = cells.every((row) => !/[^ -~\u00a0-\u02ff…▶⏸✓✗]/.test(row.join("")));
  return isPlain ? (text) => text.length : (await import("string-width")).default;
}

/** The text, cut or padded to that many columns. */
function fit(text: string, columns: number, width: Width): string {
  if (width(text) <= columns) return text + " ".repeat(columns - width(text));
  const letters = [...text].slice(0, columns * 4);
  while (letters.length && width(letters.join("")) >= columns) letters.pop();
  return fit(`${letters.join("")}…`, Math.max(1, columns), width);
}

function markOf({ state, error }: ListRow): string {
  return state === "down" ? "✗ down" : `${MARKS[state]} ${error ? "error" : state}`;
}

/** The project, with where it is if that is not the usual place. */
export function rowLabel({ host, project, container, account, job }: ListRow): string {
  const tags = [container && "D", job && "bg", account && basename(account).replace(/^\.claude-?/, "")];
  return oneLine([(host ? `${host}:` : "") + project, ...tags.flatMap((tag) => tag ? `[${tag}]` : [])].join(" "));
}

function ageOf({ since }: ListRow): string {
  return since ? formatAge(Date.now() - since) : "-";
}

/** What `list` prints. */
export async function listLines(rows: ListRow[]): Promise<string[]> {
  const cells = rows.map((row) => {
    const reason = row.why ?? row.error;
    return [
      markOf(row),
      rowLabel(row),
      oneLine(row.address ?? "-"),
      row.state === "down" ? "-" : shortId(row.id ?? undefined),
      oneLine(row.branch ?? "-", 24),
      ageOf(row),
      oneLine(`${oneLine(row.title, 50)} ${reason ? `(${oneLine(reason, 100)})` : ""}`),
    ];
  });
  const width = await measurer(cells.map((row) => row.slice(0, -1)));
  const widths = cells[0]?.slice(0, -1).map((_, column) => Math.max(...cells.map((row) => width(row[column])))) ?? [];
  return cells.map((row) =>
    row.map((cell, column) => column in widths ? fit(cell, widths[column], width) : cell).join("  ").trimEnd()
  );
}

/** What `list fzf` prints. */
export function pipedLine(row: ListRow): string {
  const title = [row.title, row.why ?? row.error].filter(Boolean).join(": ");
  return [rowKey(row), markOf(row), rowLabel(row), row.branch ?? "", title, ageOf(row), row.address ?? ""]
    .map((cell) => oneLine(cell).replaceAll("|", "¦")).join("|");
}

/** Lines of exactly that many columns. With `fixed`, their columns also line up with those of a later call. */
export async function switcherLines(
  rows: ListRow[],
  columns: number,
  colour: boolean,
  fixed = false,
): Promise<string[]> {
  const cells = rows.map((row) => [
    columns < 90 ? row.error && row.state !== "down" ? "!" : markOf(row)[0] : markOf(row),
    rowLabel(row),
    oneLine(row.branch ?? ""),
    oneLine([row.state === "down" && "down", row.why ?? row.error, row.title].filter(Boolean).join(" · "), 300),
    ageOf(row).padStart(4),
  ]);
  const width = await measurer(cells);
  const share = (column: number, part: number): number =>
    Math.min(Math.round(columns * part), fixed ? 28 : Math.max(1, ...cells.map((row) => width(row[column]))));
  const [mark, name, branch] = [columns < 90 ? 1 : 10, share(1, 0.22), share(2, fixed ? 0.13 : 0.2)];
  const widths = [mark, name, branch, Math.max(8, columns - mark - name - branch - 8), 4];
  return cells.map((row, index) => {
    const [mark, ...rest] = row.map((cell, column) => fit(cell, widths[column], width));
    const code = rows[index].error ? 31 : COLOURS[rows[index].state];
    return [colour ? `\x1b[${code}m${mark}\x1b[0m` : mark, ...rest].join(" ");
  });
}

/** "⏸2 ▶3 ✗1", without those that there are none of. */
export function countLine(rows: ListRow[]): string {
  return (["waiting", "running", "dead"] as const).flatMap((state) => {
    const count = rows.filter((row) => row.state === state && (state !== "dead" || row.restorable)).length;
    return count ? `${MARKS[state]}${count}` : [];
  }).join(" ");
}

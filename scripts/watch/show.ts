/** Rows as text: the list, the switcher's lines and the count. */
import { basename } from "node:path";
import { fitToColumns, type Measure, measureFor } from "../../lib/basics/cli/table.ts";
import { formatDuration } from "../../lib/rules/duration.ts";
import type { Outcome } from "../../lib/rules/outcome.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { shortId } from "../../lib/rules/targets.ts";
import { UNSEEN_MARK } from "../../lib/rules/unseen.ts";
import { hasStopped, isOnlyUnseen, type OverviewRow, reasonOf, rowKey, type RowStatus } from "./row.ts";
import { STATE_WORDS } from "./state-words.ts";

const [RED, GREEN, YELLOW, BLUE, CYAN, GREY] = [31, 32, 33, 34, 36, 90];
const COLOURS: Record<RowStatus, number> = {
  busy: GREEN,
  waiting: YELLOW,
  idle: BLUE,
  asleep: GREY,
  dead: RED,
  down: RED,
};
const MARKS: Record<RowStatus, string> = { busy: "▶", waiting: "⏸", idle: "✓", asleep: "☾", dead: "✗", down: "✗" };
const STOPPED_MARK = "!";

/** A switcher with fewer columns shows a status as its mark alone. */
const MIN_WIDE_COLUMNS = 90;
const STATUS_COLUMNS = "! interrupted".length;
const AGE_COLUMNS = 4;
const MIN_DETAIL_COLUMNS = 8;
const MIN_PROJECT_COLUMNS = 8;
/** The maximum width of the project and of the branch, where widths cannot follow the text. */
const MAX_FIXED_COLUMNS = 28;

/** The row's project, with its host before it, and tags for a container, the background and the account. */
export function rowLabel({ host, project, container, account, accountName, job }: OverviewRow): string {
  const accountTag = accountName ?? (account && basename(account).replace(/^\.claude-?/, ""));
  const tags = [container && "D", job && "bg", accountTag].filter(Boolean).map((tag) => `[${tag}]`);
  return oneLine([host ? `${host}:${project}` : project, ...tags].join(" "));
}

/** A mark and a word, such as "⏸ waiting". */
function statusText(row: OverviewRow): string {
  return `${markOf(row)} ${unfinishedAs(row) ?? STATE_WORDS[row.status]}`;
}

function markOf(row: OverviewRow): string {
  return unfinishedAs(row) ? STOPPED_MARK : MARKS[row.status];
}

/** The switcher and the count show an unseen turn in the place of "finished" or "asleep". */
function markOrUnseen(row: OverviewRow): string {
  return isOnlyUnseen(row) ? UNSEEN_MARK : markOf(row);
}

/** The outcome that is shown in the place of a running Claude's status. An older kit on a host gives only the error. */
function unfinishedAs(row: OverviewRow): Outcome | undefined {
  if (row.outcome && hasStopped(row)) return row.outcome;
  return row.status === "idle" && row.error ? "error" : undefined;
}

/** The row's reason, its pending messages and its old version, in a few words each. */
function remarksOn(row: OverviewRow): string[] {
  const reason = reasonOf(row);
  const repeatsStatus = reason === unfinishedAs(row);
  const remarks = [
    !repeatsStatus && reason,
    row.pending > 0 && `${row.pending} pending`,
    row.outdated && `outdated: ${row.version}`,
  ];
  return remarks.filter((remark) => typeof remark === "string").filter(Boolean);
}

/** The time in this status: "45s", "12m", "3h" or "2d". */
function ageText({ since }: OverviewRow): string {
  return since ? formatDuration(Date.now() - since) : "-";
}

/** The cells of a row in `list`. */
export function overviewCells(row: OverviewRow): string[] {
  const title = (row.unseen ? `${UNSEEN_MARK} ` : "") + oneLine(row.title, 50);
  const remarks = remarksOn(row).map((remark) => oneLine(remark, 100)).join("; ");
  return [
    statusText(row),
    rowLabel(row),
    row.address ?? "-",
    row.status === "down" ? "-" : shortId(row.id ?? undefined),
    oneLine(row.branch ?? "-", 24),
    ageText(row),
    remarks ? `${title} (${remarks})` : title,
  ];
}

/** A line of `list fzf`. */
export function pipedLine(row: OverviewRow): string {
  const title = [row.title, ...remarksOn(row)].filter(Boolean).join(": ");
  const cells = [rowKey(row), statusText(row), rowLabel(row), row.branch, title, ageText(row), row.address];
  return cells.map((cell) => oneLine(cell ?? "").replaceAll("|", "¦")).join("|");
}

interface SwitcherLayout {
  columns: number;
  hasColour: boolean;
  /** The widths do not depend on the rows, so that the lines of a later call line up with these. */
  hasFixedWidths?: boolean;
  /** The rows that have left the list since the switcher opened. */
  gone?: Set<OverviewRow>;
}

/** The switcher's lines, each exactly `columns` wide. */
export async function switcherLines(rows: OverviewRow[], layout: SwitcherLayout): Promise<string[]> {
  const cells = rows.map((row) => switcherCells(row, layout));
  const measure = await measureFor(cells.flat());
  const widths = switcherWidths(cells, measure, layout);
  return rows.map((row, index) => {
    const [status, ...rest] = cells[index]
      .with(1, switcherLabel(row, widths[1], measure))
      .map((cell, column) => fitToColumns(cell, widths[column], measure));
    const colour = layout.gone?.has(row) ? GREY : colourOf(row);
    return [layout.hasColour ? `\x1b[${colour}m${status}\x1b[0m` : status, ...rest].join(" ");
  });
}

function colourOf(row: OverviewRow): number {
  if (row.error || hasStopped(row)) return RED;
  return isOnlyUnseen(row) ? CYAN : COLOURS[row.status];
}

/** A label that is too long loses the end of its project, and not its account's name. */
function switcherLabel(row: OverviewRow, columns: number, measure: Measure): string {
  const label = rowLabel(row);
  if (!row.accountName || measure(label) <= columns) return label;
  const tag = ` ${oneLine(`[${row.accountName}]`)}`;
  const room = Math.max(MIN_PROJECT_COLUMNS, columns - measure(tag));
  return fitToColumns(label.slice(0, -tag.length), room, measure).trimEnd() + tag;
}

function switcherCells(row: OverviewRow, { columns, gone }: SwitcherLayout): string[] {
  if (gone?.has(row)) return ["-", rowLabel(row), "", "no longer listed", ""];
  const isUnseen = isOnlyUnseen(row);
  const isStatusHidden = row.status === "down" || (isUnseen && row.status === "asleep");
  const details = [isStatusHidden && STATE_WORDS[row.status], ...remarksOn(row), row.title].filter(Boolean);
  const wideStatus = isUnseen ? `${UNSEEN_MARK} unseen` : statusText(row);
  return [
    columns < MIN_WIDE_COLUMNS ? markOrUnseen(row) : wideStatus,
    rowLabel(row),
    oneLine(row.branch ?? ""),
    oneLine(details.join(" · "), 300),
    ageText(row).padStart(AGE_COLUMNS),
  ];
}

/** The project and the branch each get at most a share of the line, and the details get what is left. */
function switcherWidths(cells: string[][], measure: Measure, { columns, hasFixedWidths }: SwitcherLayout): number[] {
  const widthOf = (column: number, maxShare: number): number => {
    const needed = hasFixedWidths ? MAX_FIXED_COLUMNS : Math.max(1, ...cells.map((row) => measure(row[column])));
    return Math.min(needed, Math.round(columns * maxShare));
  };
  const status = columns < MIN_WIDE_COLUMNS ? 1 : STATUS_COLUMNS;
  const project = widthOf(1, 0.22);
  const branch = widthOf(2, hasFixedWidths ? 0.13 : 0.2);
  const gaps = 4;
  const details = Math.max(MIN_DETAIL_COLUMNS, columns - status - project - branch - AGE_COLUMNS - gaps);
  return [status, project, branch, details, AGE_COLUMNS];
}

/** "⏸2 !1 •4 ▶3 ✗1". A count of zero is left out, and a dead conversation counts only if it could be restored. */
export function countLine(rows: OverviewRow[]): string {
  const shown = rows.filter(({ status, restorable }) => status !== "dead" || restorable);
  return [MARKS.waiting, STOPPED_MARK, UNSEEN_MARK, MARKS.busy, MARKS.dead].flatMap((mark) => {
    const count = shown.filter((row) => row.status !== "down" && markOrUnseen(row) === mark).length;
    return count ? `${mark}${count}` : [];
  }).join(" ");
}

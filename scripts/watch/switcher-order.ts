/**
 * The order of an open switcher's lines. A reload leaves fzf's selection at the same line number, so the selection
 * stays on its conversation only because no line moves: a new row goes last, and one that has ended keeps its line.
 */
import { existsSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import process from "node:process";
import { fileSize, listDir, makeDir, readText, writeAtomic } from "../../lib/basics/files.ts";
import { statePath } from "../../lib/basics/paths.ts";
import { pidExists } from "../../lib/basics/processes.ts";
import { parseJsonAs } from "../../lib/rules/shapes.ts";
import { byUrgency, type OverviewRow, rowKey } from "./row.ts";

/** The variable that gives fzf's commands the switcher's folder. */
export const FOLDER_VARIABLE = "CLAUDE_TMUX_SWITCHER";
/** fzf writes its search to this file of the folder. */
export const SEARCH_FILE = "search";
const LINES_FILE = "lines.json";

/** A line of the switcher. `row` is as it was last listed. */
export interface Line {
  row: OverviewRow;
  isGone?: boolean;
}

/** The lines for `rows`, in the places that they have in `shown`. */
export function keepOrder(shown: Line[], rows: OverviewRow[]): Line[] {
  const shownKeys = new Set(shown.map(({ row }) => rowKey(row)));
  const byKey = new Map(rows.map((row) => [rowKey(row), row]));
  const added = new Set(byUrgency(rows).filter((row) => !shownKeys.has(rowKey(row))));
  const kept = shown.map(({ row: old }): Line => {
    const row = byKey.get(rowKey(old)) ?? [...added].find((row) => isSuccessor(row, old));
    if (!row) return { row: old, isGone: true };
    added.delete(row);
    return { row };
  });
  return [...kept, ...[...added].map((row) => ({ row }))];
}

/** A Claude gets another id at `/clear`, and its first after a start-up dialog. */
function isSuccessor(row: OverviewRow, old: OverviewRow): boolean {
  return !!row.pid && row.pid === old.pid && row.pane === old.pane && row.host === old.host;
}

/** Makes this process's folder, and deletes those that killed switchers have left. */
export function openSwitcherFolder(): { path: string } & Disposable {
  const remove = (name: string): void => rmSync(statePath("switchers", name), { recursive: true, force: true });
  const own = String(process.pid);
  const pids = listDir(statePath("switchers")).filter((name) => /^\d+$/.test(name));
  pids.filter((pid) => pid === own || !pidExists(Number(pid))).forEach(remove);
  const path = statePath("switchers", own);
  makeDir(path);
  return { path, [Symbol.dispose]: () => remove(own) };
}

/**
 * Returns a check that the switcher which started this process is still open. fzf can end before this process has
 * learnt who its parent is, so a change of parent is not the only sign.
 */
export function watchSwitcher(): () => boolean {
  const parent = process.ppid;
  const folder = process.env[FOLDER_VARIABLE];
  return () => process.ppid === parent && (!folder || (existsSync(folder) && pidExists(Number(basename(folder)))));
}

/** The lines that the switcher shows now. */
export function readShownLines(): Line[] {
  const folder = process.env[FOLDER_VARIABLE];
  return (folder && parseJsonAs<Line[]>(Array.isArray, readText(join(folder, LINES_FILE)) ?? "")) || [];
}

/** Stores the lines that the switcher is about to show. */
export function writeShownLines(lines: Line[]): void {
  const folder = process.env[FOLDER_VARIABLE];
  if (folder) writeAtomic(join(folder, LINES_FILE), JSON.stringify(lines));
}

/** Whether the user has typed a search. */
export function isSearching(): boolean {
  const folder = process.env[FOLDER_VARIABLE];
  return !!folder && fileSize(join(folder, SEARCH_FILE)) > 0;
}

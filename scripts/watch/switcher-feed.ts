/** The lines that fzf reads for the switcher: at first, after a key's action, and whenever something changes. */
import process from "node:process";
import { redirectWarnings } from "../../lib/basics/cli/errors.ts";
import { printText } from "../../lib/basics/cli/output.ts";
import type { Config } from "../../lib/basics/config.ts";
import { logHook } from "../../lib/basics/hook-log.ts";
import { pause } from "../../lib/basics/wait.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { hostRows, observeRows, observeRowsWithHosts } from "./gather-rows.ts";
import { byUrgency, type OverviewRow, rowKey } from "./row.ts";
import { rowLabel, switcherLines } from "./show.ts";
import { STATE_WORDS } from "./state-words.ts";
import { isSearching, keepOrder, type Line, readShownLines, watchSwitcher, writeShownLines } from "./switcher-order.ts";

const MAX_SEARCHED_CHARS = 300;
const POLL_MS = 1500;
/** The ages and the hosts' rows are renewed this often. Each reload restarts the preview. */
const MAX_STALE_MS = 10_000;

/** Prints fzf's lines. `mode` is "again" to keep their order, and "changed" to wait for a change first. */
export async function feedSwitcher(columns: number, mode: string | undefined, config: Config): Promise<void> {
  if (!mode) return await printByUrgency(columns, config);
  const shown = readShownLines();
  let lines = shown;
  // A warning would be drawn over the list, and a failure would empty it.
  const log = (what: unknown): void => logHook("claude-tmux switch", what);
  redirectWarnings(log);
  try {
    if (mode === "changed" && !await waitForChange(shown, config)) return;
    const rows = await observeRowsWithHosts(config);
    if (mode === "again" || !isSearching()) lines = keepOrder(shown, rows);
    writeShownLines(lines);
  } catch (error) {
    log(error);
  }
  await printLines(lines, columns, config);
}

/** This machine's rows come at once, and each host's when the host answers. */
async function printByUrgency(columns: number, config: Config): Promise<void> {
  const all: Line[] = [];
  const print = async (rows: OverviewRow[]): Promise<void> => {
    const lines = byUrgency(rows).map((row) => ({ row }));
    await printLines(lines, columns, config);
    all.push(...lines);
    writeShownLines(all);
  };
  const asked = config.hosts.map((host) => hostRows(host, config));
  await print(await observeRows(config, { marksOutdated: true }));
  await Promise.all(asked.map((answer) => answer.then(print)));
}

/** False means that fzf has gone. A search holds the list still, since a changed line could enter or leave its matches. */
async function waitForChange(shown: Line[], config: Config): Promise<boolean> {
  const isOpen = watchSwitcher();
  const staleAt = performance.now() + MAX_STALE_MS;
  const local = shown.filter(({ row }) => !row.host);
  for (;;) {
    await pause(POLL_MS);
    if (!isOpen()) return false;
    if (isSearching()) continue;
    if (performance.now() > staleAt) return true;
    const rows = await observeRows(config, { marksOutdated: true });
    if (JSON.stringify(keepOrder(local, rows)) !== JSON.stringify(local)) return true;
  }
}

async function printLines(lines: Line[], columns: number, config: Config): Promise<void> {
  const layout = { columns, hasColour: !process.env.NO_COLOR, hasFixedWidths: config.hosts.length > 0 };
  const rows = lines.map(({ row }) => row);
  const gone = new Set(lines.filter(({ isGone }) => isGone).map(({ row }) => row));
  const labels = await switcherLines(rows, { ...layout, gone });
  const texts = rows.map((row, index) => `${rowKey(row)}\t${labels[index]}   ${searchedText(row)}`);
  if (texts.length) printText(texts.join("\n"));
}

/** This text goes past the edge of the screen, so that a search also finds what the label had to cut short. */
export function searchedText(row: OverviewRow): string {
  const words = [rowLabel(row), row.branch, row.title, STATE_WORDS[row.status], row.unseen ? "unseen" : ""];
  return oneLine(words.join(" "), MAX_SEARCHED_CHARS);
}

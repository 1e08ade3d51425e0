/** The switcher's preview: a worktree's changes, above the bottom of the pane or, with no Claude there, the last exchange. */
// deno-lint-ignore-file no-control-regex
import process from "node:process";
import { linesBackwards } from "../../lib/adapters/claude/transcript.ts";
import { type HostTarget, runOn, splitHost } from "../../lib/adapters/ssh.ts";
import { readScreen } from "../../lib/adapters/tmux/screens.ts";
import { printText } from "../../lib/basics/cli/output.ts";
import type { Config } from "../../lib/basics/config.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { pause } from "../../lib/basics/wait.ts";
import { SECOND_MS } from "../../lib/rules/duration.ts";
import type { Place } from "../../lib/rules/model.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { withoutEscapes } from "../../lib/rules/screen.ts";
import { observe } from "../../lib/workflows/observe/observe.ts";
import { localRows } from "./gather-rows.ts";
import { type Area, exchangeLines, readExchange } from "./last-exchange.ts";
import { transcriptOfRow } from "./overview.ts";
import { hasClaude, type OverviewRow, rowKey } from "./row.ts";
import { watchSwitcher } from "./switcher-order.ts";
import { type FindTarget, worktreeChangeLines } from "./worktree-changes.ts";

/** fzf empties its preview when it reads this. */
const CLEAR = "\x1b[2J";
const LOCAL_REFRESH_MS = 500;
const REMOTE_REFRESH_MS = 3000;
const CHANGES_REFRESH_MS = 5000;
const DEFAULT_AREA: Area = { columns: 80, height: 40 };
const [BOLD, DIM, PLAIN] = ["\x1b[1m", "\x1b[2m", "\x1b[0m"];

/** Where a preview comes from. `read` gives the lines as they are now. */
interface PreviewSource {
  read(): string[] | Promise<string[]>;
  refreshMs: number;
}

/** Prints the preview of the row with that key. Under fzf it prints each change, until fzf ends this process. */
export async function printPreview(key: string, findTarget: FindTarget, config: Config): Promise<void> {
  const fzfHeight = Number(process.env.FZF_PREVIEW_LINES) || undefined;
  const columns = Number(process.env.FZF_PREVIEW_COLUMNS) || DEFAULT_AREA.columns;
  const source = findSource(key, { columns, height: fzfHeight ?? DEFAULT_AREA.height }, findTarget, config);
  const isOpen = watchSwitcher();
  let shown = "";
  while (isOpen()) {
    const lines = await source.read();
    const text = safeText(fzfHeight ? lines.slice(-fzfHeight) : lines);
    if (text !== shown) printText(shown ? CLEAR + text : text);
    if (!fzfHeight) return;
    shown = text;
    await pause(source.refreshMs);
  }
}

/** Keeps colours, unless `NO_COLOR` is set, and drops every other escape. */
function safeText(lines: string[]): string {
  const colourOrOtherEscape = /(\x1b\[[\d;:]*m)|\x1b\].*?(?:\x1b\\|\x07)|[\x00-\x1f\x7f-\x9f]/g;
  const text = lines.map((line) => line.replace(colourOrOtherEscape, "$1")).join("\n");
  return process.env.NO_COLOR ? withoutEscapes(text) : text;
}

function findSource(key: string, area: Area, findTarget: FindTarget, config: Config): PreviewSource {
  const remote = splitHost(key, config);
  if (remote) return { read: () => remoteLines(remote, config), refreshMs: REMOTE_REFRESH_MS };
  const world = observe(undefined, { recent: true });
  const row = localRows(world, config, { startsScan: false }).find((row) => rowKey(row) === key);
  if (!row) return { read: () => ["It has ended."], refreshMs: LOCAL_REFRESH_MS };
  const place = hasClaude(row) ? world.panes.find(({ place }) => place.paneId === row.pane)?.place : undefined;
  const readHeading = headingReader(row, findTarget);
  const read = async (): Promise<string[]> => {
    const heading = readHeading();
    const height = Math.max(1, area.height - heading.length);
    return [...heading, ...place ? paneLines(place).slice(-height) : await transcriptLines(row, { ...area, height })];
  };
  return { read, refreshMs: LOCAL_REFRESH_MS };
}

/** git is asked less often than the pane is read. */
function headingReader(row: OverviewRow, findTarget: FindTarget): () => string[] {
  let lines: string[] = [];
  let readAt = -Infinity;
  return () => {
    if (performance.now() - readAt < CHANGES_REFRESH_MS) return lines;
    lines = worktreeChangeLines(row, findTarget).map((line, index) => `${index ? DIM : BOLD}${line}${PLAIN}`);
    readAt = performance.now();
    return lines;
  };
}

async function remoteLines({ host, name }: HostTarget, config: Config): Promise<string[]> {
  const run = await runOn(host, ["claude-tmux", "preview", name], config.hostTimeoutSeconds * SECOND_MS);
  return run.problem ? [`${host} is down: ${run.problem}`] : run.stdout.trimEnd().split("\n");
}

function paneLines(place: Place): string[] {
  const rows = readScreen(place)?.rows;
  if (!rows) return ["Its pane has closed."];
  // Claude keeps its input box at the bottom, and the gap above the box would fill the preview.
  const lines = rows.filter((line, index) => !isBlank(line) || !isBlank(rows[index - 1]));
  return isBlank(lines.at(-1)) ? lines.slice(0, -1) : lines;
}

function isBlank(line = ""): boolean {
  return !withoutEscapes(line).trim();
}

async function transcriptLines(row: OverviewRow, { columns, height }: Area): Promise<string[]> {
  const transcript = transcriptOfRow(row);
  const exchange = readExchange(transcript ? linesBackwards(transcript) : []);
  const hint = `${DIM}${oneLine(`${hintFor(row)}  ${tilde(row.dir)}`)}${PLAIN}`;
  return [...await exchangeLines(exchange, { columns, height: height - 1 }), hint];
}

function hintFor({ status, restorable }: OverviewRow): string {
  if (status === "asleep") return "Enter wakes it.";
  if (status !== "dead") return "It has no pane here.";
  return restorable ? "Enter restores it." : "It cannot be restored.";
}

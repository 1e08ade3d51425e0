/** The switcher's preview: the bottom of a conversation's pane or, if there is no pane, the last messages. */
// deno-lint-ignore-file no-control-regex
import process from "node:process";
import { isMessage, linesBackwards, textOf } from "../../lib/adapters/claude/transcript.ts";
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
import { transcriptOfRow } from "./overview.ts";
import { type OverviewRow, rowKey } from "./row.ts";

/** fzf empties its preview when it reads this. */
const CLEAR = "\x1b[2J";
const LOCAL_REFRESH_MS = 500;
const REMOTE_REFRESH_MS = 3000;
const DEFAULT_MESSAGE_COUNT = 40;
const MAX_MESSAGE_CHARS = 300;

/** Where a preview comes from. `read` gives the lines as they are now. */
interface PreviewSource {
  read(): string[] | Promise<string[]>;
  refreshMs: number;
}

/** Prints the preview of the row with that key. Under fzf it prints each change, until fzf ends this process. */
export async function printPreview(key: string, config: Config): Promise<void> {
  const fzfHeight = Number(process.env.FZF_PREVIEW_LINES) || undefined;
  const source = findSource(key, fzfHeight ?? DEFAULT_MESSAGE_COUNT, config);
  const parent = process.ppid;
  let shown = "";
  while (process.ppid === parent) {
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

function findSource(key: string, messageCount: number, config: Config): PreviewSource {
  const remote = splitHost(key, config);
  if (remote) return { read: () => remoteLines(remote, config), refreshMs: REMOTE_REFRESH_MS };
  const world = observe();
  const row = localRows(world, config, { startsScan: false }).find((row) => rowKey(row) === key);
  const place = world.panes.find(({ place }) => place.paneId === row?.pane)?.place;
  const read = (): string[] => {
    if (!row) return ["It has ended."];
    return place ? paneLines(place) : transcriptLines(row, messageCount);
  };
  return { read, refreshMs: LOCAL_REFRESH_MS };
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

function transcriptLines(row: OverviewRow, count: number): string[] {
  const transcript = transcriptOfRow(row);
  const messages = transcript ? lastMessages(transcript, count) : [];
  return [...messages, "", oneLine(`${tilde(row.dir)}  ${hintFor(row)}`)];
}

function lastMessages(transcript: string, count: number): string[] {
  const messages: string[] = [];
  for (const { entry } of linesBackwards(transcript)) {
    const text = isMessage(entry) && oneLine(textOf(entry).slice(0, MAX_MESSAGE_CHARS));
    if (text) messages.unshift(`${entry.type === "user" ? "❯" : "●"} ${text}`);
    if (messages.length >= count) break;
  }
  return messages;
}

function hintFor({ status, restorable }: OverviewRow): string {
  if (status === "asleep") return "Enter wakes it.";
  if (status !== "dead") return "It has no pane here.";
  return restorable ? "Enter restores it." : "It cannot be restored.";
}

/** The switcher's preview: the bottom of a conversation's pane or, if it has none, the last that was said. */
// deno-lint-ignore-file no-control-regex
import process from "node:process";
import { findTranscript, isMessage, linesBackwards, textOf } from "../../lib/adapters/claude/transcript.ts";
import { runOn, splitHost } from "../../lib/adapters/ssh.ts";
import { readScreen } from "../../lib/adapters/tmux/screens.ts";
import type { Config } from "../../lib/basics/config.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { pause } from "../../lib/basics/wait.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { withoutEscapes } from "../../lib/rules/screen.ts";
import { observe } from "../../lib/workflows/observe/observe.ts";
import { localRows } from "./gather-rows.ts";
import { type ListRow, rowKey } from "./row.ts";

/** fzf empties its preview when it reads this. */
const CLEAR = "\x1b[2J";

/** Colours stay; every other escape goes. */
function onlyColours(line: string): string {
  return line.replace(/(\x1b\[[\d;:]*m)|\x1b\].*?(?:\x1b\\|\x07)|[\x00-\x1f\x7f-\x9f]/g, "$1");
}

function lastWords({ id, dir, account, container, state, restorable }: ListRow, height: number): string[] {
  const transcript = id && !container && findTranscript({ id, dir, account: account ?? undefined });
  const said: string[] = [];
  for (const { entry } of transcript ? linesBackwards(transcript) : []) {
    const text = isMessage(entry) ? oneLine(textOf(entry).slice(0, 300)) : "";
    if (text && said.unshift(`${entry.type === "user" ? "❯" : "●"} ${text}`) >= height) break;
  }
  const where = state !== "dead"
    ? "It has no pane here."
    : restorable
    ? "Enter restores it."
    : "It cannot be restored.";
  return [...said, "", oneLine(`${tilde(dir)}  ${where}`)];
}

/** A function that gives the preview's lines as they are now. */
function source(key: string, height: number, config: Config): () => string[] | Promise<string[]> {
  const remote = splitHost(key, config);
  if (remote) {
    return async () => {
      const run = await runOn(remote.host, ["claude-tmux", "preview", remote.name], config.hostTimeoutSeconds * 1000);
      return run.problem ? [`${remote.host} is down: ${run.problem}`] : run.stdout.trimEnd().split("\n");
    };
  }
  const world = observe();
  const row = localRows(world, config, false).find((row) => rowKey(row) === key);
  const place = world.panes.find(({ place }) => place.paneId === row?.pane)?.place;
  const isBlank = (line: string | undefined): boolean => !withoutEscapes(line ?? "").trim();
  return () => {
    if (!place) return row ? lastWords(row, height) : ["It has ended."];
    // Claude keeps its input box at the bottom, with a gap above it that would fill the preview.
    return readScreen(place)?.rows.filter((line, y, all) => !isBlank(line) || !isBlank(all[y - 1]))
      .filter((line, y, all) => y < all.length - 1 || !isBlank(line)) ?? ["Its pane has closed."];
  };
}

/** Prints the preview. Under fzf it goes on, with every change, until fzf ends it. */
export async function preview(key: string, config: Config): Promise<void> {
  const height = Number(process.env.FZF_PREVIEW_LINES) || 0;
  const read = source(key, height || 40, config);
  const parent = process.ppid;
  for (let shown = ""; process.ppid === parent; await pause(key.includes(":") ? 3000 : 500)) {
    const text = (await read()).slice(-height).map(onlyColours).join("\n");
    if (text !== shown) console.log("%s", (shown && CLEAR) + (process.env.NO_COLOR ? withoutEscapes(text) : text));
    shown = text;
    if (!height) return;
  }
}

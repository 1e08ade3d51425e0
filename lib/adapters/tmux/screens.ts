/** Reads what a pane shows, and writes to a pane. */
import process from "node:process";
import type { Place } from "../../rules/model.ts";
import type { Screen } from "../../rules/screen.ts";
import { SEPARATOR, tmux, tryTmux } from "./tmux.ts";

/** More commands than this would not fit in one call of tmux. */
const PANES_PER_CALL = 100;

/** What a pane shows; `undefined` if it is gone. */
export function readScreen(place: Place): Screen | undefined {
  const output = tryTmux(place, [
    ["display-message", "-p", "-t", place.paneId, "#{cursor_x} #{cursor_y} #{pane_in_mode} #{alternate_on}"],
    ["capture-pane", "-p", "-e", "-t", place.paneId],
  ]);
  if (output === undefined) return undefined;
  const [state, ...rows] = output.split("\n");
  const [cursorX, cursorY, inMode, alternate] = state.split(" ").map(Number);
  return { rows, cursorX, cursorY, inMode: inMode > 0, alternate: alternate > 0 };
}

/** The plain rows of many panes, by pane id. A pane that has just closed leaves its batch out. */
export function readScreenRows(places: Place[]): Map<string, string[]> {
  const rows = new Map<string, string[]>();
  for (let from = 0; from < places.length; from += PANES_PER_CALL) {
    const batch = places.slice(from, from + PANES_PER_CALL);
    const commands = batch.flatMap((
      { paneId },
    ) => [["capture-pane", "-p", "-t", paneId], ["display", "-p", SEPARATOR]]);
    const screens = tryTmux(batch[0], commands)?.split(`${SEPARATOR}\n`).slice(0, -1) ?? [];
    for (const [index, screen] of screens.entries()) rows.set(batch[index].paneId, screen.split("\n"));
  }
  return rows;
}

/** The last lines that a pane's programs printed, unwrapped. */
export function readLastLines(place: Place): string[] {
  const output = tryTmux(place, [["capture-pane", "-p", "-J", "-S", "-50", "-t", place.paneId]]) ?? "";
  return output.split("\n").map((line) => line.trim()).filter((line) => line && !line.startsWith("Pane is dead"));
}

/** When a key was last pressed in any client, to the second; 0 with no client. */
export function lastKeyAt(place: Place): number {
  const times = tryTmux(place, [["list-clients", "-F", "#{client_activity}"]]) ?? "";
  return Math.max(...times.split("\n").map(Number)) * 1000;
}

/** Writes to one pane, as keys or as a bracketed paste. `send-keys` would also reach synchronized panes. */
export function writeToPane(place: Place, text: string, as: "keys" | "paste"): void {
  const buffer = `claude-tmux-${process.pid}`;
  const paste = ["paste-buffer", "-d", "-r", "-b", buffer, "-t", place.paneId, ...(as === "paste" ? ["-p"] : [])];
  tmux(place.socket, [["load-buffer", "-b", buffer, "-"], paste], text);
}

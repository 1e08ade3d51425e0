/** Reads what a pane shows, and writes to a pane. */
import process from "node:process";
import { warn } from "../../basics/cli/errors.ts";
import type { Place } from "../../rules/model.ts";
import type { Screen } from "../../rules/screen.ts";
import { newerOrOlder, SEPARATOR, tmux, TmuxError, tryTmux } from "./tmux.ts";

/** More commands than this would not fit in one call of tmux. */
const PANES_PER_CALL = 80;

/**
 * tmux shows the errors of tmux.conf, and the output of `run-shell`, in a view mode that takes the pane's keys. In a
 * session that no client has ever attached, that mode cannot be a user's own.
 */
const SHOWS_UNSEEN_OUTPUT = "#{==:#{pane_mode} #{pane_in_mode} #{window_active_clients}#{?session_last_attached,+,}" +
  ",view-mode 1 0}";
const SCREEN_STATE = "#{cursor_x} #{cursor_y} #{pane_in_mode} #{alternate_on}";
/** From tmux 3.4, a captured row holds the escapes that begin and end a hyperlink. */
// deno-lint-ignore no-control-regex
const HYPERLINK = /\x1b\]8;[^\x07\x1b]*(\x07|\x1b\\)/g;

/** What a pane shows; `undefined` if it is gone. It first closes a view mode that tmux opened with nobody there. */
export function readScreen(place: Place): Screen | undefined {
  const { paneId } = place;
  const output = tryTmux(place, [
    ["display-message", "-p", "-t", paneId, SHOWS_UNSEEN_OUTPUT],
    ["if-shell", "-F", "-t", paneId, SHOWS_UNSEEN_OUTPUT, `copy-mode -q -t ${paneId}`],
    ["display-message", "-p", "-t", paneId, SCREEN_STATE],
    ["capture-pane", "-p", "-e", "-t", paneId],
  ]);
  if (output === undefined) return undefined;
  const [hadOutput, ...lines] = output.split("\n");
  if (hadOutput === "1") {
    warn(
      'Closed a message that tmux showed over a pane, most likely an error in tmux.conf ("tmux source-file" repeats it)',
    );
  }
  return parseScreen(lines);
}

function parseScreen([state, ...rows]: string[]): Screen {
  const [cursorX, cursorY, inMode, alternate] = state.split(" ").map(Number);
  return {
    rows: rows.map((row) => row.replace(HYPERLINK, "")),
    cursorX,
    cursorY,
    inMode: inMode > 0,
    alternate: alternate > 0,
  };
}

/** What many panes show, by pane id. A pane that has just closed leaves its batch out. */
export function readScreens(places: Place[]): Map<string, Screen> {
  const printed = readEach(places, (paneId) => [
    ["display-message", "-p", "-t", paneId, SCREEN_STATE],
    ["capture-pane", "-p", "-e", "-t", paneId],
  ]);
  return new Map([...printed].map(([paneId, lines]) => [paneId, parseScreen(lines)]));
}

/** The same, as plain rows. */
export function readScreenRows(places: Place[]): Map<string, string[]> {
  return readEach(places, (paneId) => [["capture-pane", "-p", "-t", paneId]]);
}

function readEach(places: Place[], commandsFor: (paneId: string) => string[][]): Map<string, string[]> {
  const lines = new Map<string, string[]>();
  for (let from = 0; from < places.length; from += PANES_PER_CALL) {
    const batch = places.slice(from, from + PANES_PER_CALL);
    const commands = batch.flatMap(({ paneId }) => [...commandsFor(paneId), ["display-message", "-p", SEPARATOR]]);
    const outputs = tryTmux(batch[0], commands)?.split(`${SEPARATOR}\n`).slice(0, -1) ?? [];
    for (const [index, output] of outputs.entries()) lines.set(batch[index].paneId, output.split("\n"));
  }
  return lines;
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

/** Whether the pane is there, and `select-pane -d` has not turned its input off. */
export function takesInput(place: Place): boolean {
  return tryTmux(place, [["display-message", "-p", "-t", place.paneId, "#{pane_input_off}"]]) === "0\n";
}

/** Writes to one pane, as keys or as a bracketed paste. `send-keys` would also reach synchronized panes. */
export function writeToPane(place: Place, text: string, as: "keys" | "paste"): void {
  const { socket, paneId } = place;
  const buffer = `claude-tmux-${process.pid}`;
  const write = (flags: string): string => {
    const paste = `paste-buffer ${flags}${as === "paste" ? " -p" : ""} -b ${buffer} -t ${paneId}`;
    const refuse = `display-message -p -t ${paneId} "${SEPARATOR}#{pane_dead}"`;
    // Before 3.4, a paste into a dead pane crashes the server. A pane whose input is off drops the text in silence.
    const guarded = ["if-shell", "-F", "-t", paneId, "#{||:#{pane_dead},#{pane_input_off}}", refuse, paste];
    return tmux(socket, [["load-buffer", "-b", buffer, "-"], guarded, ["delete-buffer", "-b", buffer]], {
      input: text,
    });
  };
  // Without -S, tmux 3.7 writes a control character as text, such as "^L".
  const isPlain = /^[ -~\n]*$/.test(text);
  const output = isPlain ? write("-r") : newerOrOlder(() => write("-r -S"), () => write("-r"));
  if (output.includes(`${SEPARATOR}1`)) throw new TmuxError(`the program in pane ${paneId} has ended`);
  if (output.includes(SEPARATOR)) {
    throw new TmuxError(`the input of its pane is off (turn it on with "tmux select-pane -e -t ${paneId}")`);
  }
}

/** Lists and makes tmux's panes. */
import { dirname } from "node:path";
import { makeDir } from "../../basics/files.ts";
import { composed } from "../../basics/paths.ts";
import { refuseOldVersion } from "../../basics/versions.ts";
import { tiledLayout } from "../../rules/layout.ts";
import { type Pane, type Place, serverPid } from "../../rules/model.ts";
import type { Destination, Move } from "../../rules/placement.ts";
import { quoteTmuxConfig, quoteTmuxFormat } from "../../rules/quote.ts";
import { PRINT_ENDING_OPTIONS, requireLasting } from "./ending-options.ts";
import { newerOrOlder, SEPARATOR, tmux, TmuxError, tryTmux, unlessNoServer } from "./tmux.ts";
import { MARKED_TURN, parseViewing, SEEN_TURN, WINDOW_MARK } from "./unseen-marks.ts";

const FIELDS = ("socket_path pid start_time session_name session_id window_index window_id automatic-rename " +
  "window_name window_layout pane_index pane_id pane_pid pane_dead session_path " +
  "pane_current_path pane_current_command pane_active window_active window_activity " +
  "session_attached session_last_attached session_activity").split(" ").concat(MARKED_TURN, SEEN_TURN, WINDOW_MARK);
const PANE_FORMAT = FIELDS.map((field) => `#{${field}}${SEPARATOR}`).join("");
/** With no client yet, tmux would give Claude 80 columns by 24. */
const SESSION_SIZE = ["-x", "160", "-y", "48"];

function parsePanes(output: string): Pane[] {
  return output.split(`${SEPARATOR}\n`).slice(0, -1).map((line) => {
    const values = line.split(SEPARATOR);
    const field = Object.fromEntries(FIELDS.map((name, index) => [name, values[index]]));
    const place: Place = {
      socket: field.socket_path,
      server: `${field.pid}:${field.start_time}`,
      session: unescapeName(field.session_name),
      sessionId: field.session_id,
      window: Number(field.window_index),
      windowId: field.window_id,
      windowName: /^(0|off)$/.test(field["automatic-rename"]) ? unescapeName(field.window_name) : undefined,
      layout: field.window_layout,
      pane: Number(field.pane_index),
      paneId: field.pane_id,
    };
    return {
      place,
      pid: Number(field.pane_pid),
      dead: field.pane_dead === "1",
      mirror: false,
      sessionDir: composed(field.session_path),
      dir: composed(field.pane_current_path),
      command: field.pane_current_command,
      active: field.pane_active === "1",
      windowActive: field.window_active === "1",
      drawnAt: Number(field.window_activity) * 1000,
      viewing: parseViewing(field),
    };
  });
}

/** tmux puts a backslash before these when it stores a name, and would add another each time it was recreated. */
function unescapeName(name: string): string {
  return name.replace(/\\([\\$])/g, "$1");
}

/** tmux lists a pane once for each session that shows it. This puts the listing of the oldest session first. */
function mirrorsLast(panes: Pane[]): Pane[] {
  const age = (pane: Pane): number => Number(pane.place.sessionId.slice(1));
  for (const listings of Map.groupBy(panes, (pane) => pane.place.paneId).values()) {
    for (const pane of listings.sort((a, b) => age(a) - age(b)).slice(1)) pane.mirror = true;
  }
  return panes.sort((a, b) => Number(a.mirror) - Number(b.mirror));
}

/** Every pane of a server; none if it is not running. */
export function listPanes(socket?: string): Pane[] {
  return unlessNoServer(() => mirrorsLast(parsePanes(tmux(socket, [["list-panes", "-a", "-F", PANE_FORMAT]]))));
}

/** At least the panes that can matter to a destination. tmux takes long to describe a hundred, once for each. */
export function listPanesFor(socket: string, { session, place }: Destination): Pane[] {
  if (!place?.layout || !/^[\w@+-]+$/.test(session)) return listPanes(socket);
  // On the place's own server, its pane may since have moved to any session.
  return listPanesWhere(socket, `#{||:#{==:#{session_name},${session}},#{==:#{pid},${serverPid(place)}}}`);
}

/** One pane of the current server, once for each session that shows it. */
export function listingsOfPane(paneId: string): Pane[] {
  return /^%\d+$/.test(paneId) ? listPanesWhere(undefined, `#{==:#{pane_id},${paneId}}`) : [];
}

function listPanesWhere(socket: string | undefined, filter: string): Pane[] {
  return unlessNoServer(() =>
    mirrorsLast(parsePanes(tmux(socket, [["list-panes", "-a", "-f", filter, "-F", PANE_FORMAT]])))
  );
}

/** Makes a pane, without moving anyone's view. With no command it gets the user's shell. */
export function makePane(socket: string, move: Exclude<Move, { kind: "reuse" }>, dir: string, command: string[]): Pane {
  const making = (
    ...words: string[]
  ): string[] => [...words, "-d", "-P", "-F", PANE_FORMAT, "-c", quoteTmuxFormat(dir), ...command];
  const make = (...words: string[]): Pane => runMaking(socket, [making(...words)]);
  const split = ({ place }: Pane, ...flags: string[]): Pane => {
    try {
      return make("split-window", "-t", place.paneId, ...flags);
    } catch (error) {
      if (!/no space/.test(String(error))) throw error;
      setLayout(place, "tiled");
      return make("split-window", "-t", place.paneId, ...flags);
    }
  };
  if (move.kind === "split") return split(move.pane, ...move.before ? ["-b"] : []);
  if (move.kind === "float") {
    const { width, height, x, y } = move.at;
    const frame = ["-x", width, "-y", height, "-X", Math.max(0, x), "-Y", Math.max(0, y)].map(String);
    return newerOrOlder(() => make("new-pane", "-t", move.pane.place.paneId, ...frame), () => split(move.pane));
  }
  const name = move.windowName ? ["-n", quoteTmuxFormat(move.windowName)] : [];
  if (move.kind === "window") return make("new-window", "-t", `${move.sessionId}:${move.window}`, ...name);
  const newSession = making("new-session", "-s", quoteTmuxFormat(move.name), ...SESSION_SIZE, ...name);
  const pane = makeLastingSession(socket, move, newSession);
  widenIfDefaultSize(pane.place);
  if (move.window === undefined || move.window === pane.place.window) return pane;
  tmux(socket, [["move-window", "-s", pane.place.windowId, "-t", `${pane.place.sessionId}:${move.window}`]]);
  return { ...pane, place: { ...pane.place, window: move.window } };
}

/** tmux 3.2 ignores the size that `new-session` is given. */
function widenIfDefaultSize(place: Place): void {
  if (!/^\w+,80x/.test(place.layout)) return;
  // A resize also pins the window, which would then no longer follow a client.
  const unpin = ["set-option", "-wu", "-t", place.windowId, "window-size"];
  tryTmux(place, [["resize-window", "-t", place.windowId, ...SESSION_SIZE], unpin]);
}

/** Runs commands that make a pane and print it. */
function runMaking(socket: string, commands: string[][]): Pane {
  const output = printedBy(socket, commands);
  return parsePanes(output)[0] ?? refuseUnprinted(commands[0][0]);
}

/** Once the pane is printed, it exists. A failure after that is one of the user's tmux hooks. */
function printedBy(socket: string, commands: string[][]): string {
  try {
    return tmux(socket, commands);
  } catch (error) {
    if (error instanceof TmuxError && parsePanes(error.stdout).length) return error.stdout;
    throw error;
  }
}

function refuseUnprinted(command: string): never {
  throw new Error(`tmux ${command} made no pane (look for a command-alias of that name in your tmux.conf)`);
}

/** Makes a session that outlives this call with no client attached, or else names the option that ends it. */
function makeLastingSession(
  socket: string,
  { name, isOwn }: { name: string; isOwn?: boolean },
  newSession: string[],
): Pane {
  refuseOldVersion("tmux");
  makeDir(dirname(socket));
  const output = printedBy(socket, [
    newSession,
    ...PRINT_ENDING_OPTIONS,
    ["set-option", "-t", `=${name}:`, "destroy-unattached", "off"],
    ...isOwn ? [keepClientInTmux(name)] : [],
  ]);
  const pane = parsePanes(output)[0] ?? refuseUnprinted("new-session");
  requireLasting(pane.place, output.slice(output.lastIndexOf(SEPARATOR)));
  return pane;
}

/** By default, the end of a session detaches its client even if other sessions remain. Any other choice is kept. */
function keepClientInTmux(session: string): string[] {
  const target = `=${session}:`;
  const change = `set-option -t ${quoteTmuxConfig(target)} detach-on-destroy off`;
  return ["if-shell", "-F", "-t", target, "#{==:#{detach-on-destroy},on}", change];
}

/** Runs a command in a pane whose program has ended. tmux refuses if the pane is alive. */
export function respawnPane(place: Place, command: string[]): void {
  tmux(place.socket, [["respawn-pane", "-t", place.paneId, ...command]]);
}

/** Hangs up on the pane's program and runs the command in its place, in one step, if the pane still has that pid. */
export function replaceProgram({ place, pid }: Pane, dir: string, command: string[]): void {
  const words = ["respawn-pane", "-k", "-t", place.paneId, "-c", quoteTmuxFormat(dir), ...command];
  const respawn = words.map(quoteTmuxConfig).join(" ");
  tmux(place.socket, [["if-shell", "-F", "-t", place.paneId, `#{==:#{pane_pid},${pid}}`, respawn]]);
}

/** Keeps a pane open after its program ends, until the result is disposed of. */
export function holdOpen(place: Place): Disposable {
  const option = ["-t", place.paneId, "remain-on-exit"];
  const before = tmux(place.socket, [["show-options", "-pqv", ...option], ["set-option", "-p", ...option, "on"]])
    .trim();
  const undo = before ? ["set-option", "-p", ...option, before] : ["set-option", "-pu", ...option];
  return { [Symbol.dispose]: () => void tryTmux(place, [undo]) };
}

/**
 * Has the server look for ended programs a little later, as it does when any job of its own ends. Built with utempter,
 * as on Debian, it can miss the end of a pane's program, and then keeps a dead pane that should have closed.
 */
export function reapSoon(place: Place): void {
  tryTmux(place, [0.5, 3].map((seconds) => ["run-shell", "-b", `sleep ${seconds}`]));
}

/** Closes a pane, if its program has ended. */
export function closeIfDead(place: Place): void {
  tryTmux(place, [["if-shell", "-F", "-t", place.paneId, "#{pane_dead}", `kill-pane -t ${place.paneId}`]]);
}

/** Arranges the tiled panes of a window. */
export function setLayout(place: Place, layout: string): void {
  tmux(place.socket, [["select-layout", "-t", place.windowId, tiledLayout(layout)]]);
}

/** tmux. Targets are always ids, because tmux takes a name for a prefix or a pattern. */
import { dirname, join } from "node:path";
import process from "node:process";
import { makeDir, realPath } from "../../basics/files.ts";
import { childProcess, findProgram, installCommand, run, searchPath } from "../../basics/programs.ts";
import type { Pane, Place } from "../../rules/model.ts";
import type { Move } from "../../rules/placement.ts";
import { quoteTmuxArgument, quoteTmuxFormat } from "../../rules/quote.ts";
import type { Screen } from "../../rules/screen.ts";
import { SESSION_VARIABLES } from "../claude/claude.ts";
import { isInUnit, ownScope } from "./systemd-scope.ts";

/** tmux ran, and refused. */
export class TmuxError extends Error {}

const NO_SERVER =
  /no server running|\((No such file or directory|Connection refused)\)|server exited|lost server|no current target/;
const CHANGED_MEANWHILE = /can't find|no server|server exited|lost server|duplicate session|index.* in use/;
// Printable, since some versions of tmux rewrite tabs and control characters; unguessable, since paths are free text.
const SEPARATOR = `<${Math.random().toString(36).slice(2)}>`;
const FIELDS = ("socket_path pid start_time session_name session_id window_index window_id automatic-rename " +
  "window_name window_layout pane_index pane_id pane_pid pane_dead session_path " +
  "pane_current_path pane_current_command pane_active window_active").split(" ");
const PANE_FORMAT = FIELDS.map((field) => `#{${field}}${SEPARATOR}`).join("");

let program: string | undefined;

/** The tmux executable. */
export function findTmux(): string {
  program ??= findProgram("tmux");
  if (!program) throw new Error(`Cannot find tmux (install it with "${installCommand("tmux")}")`);
  return program;
}

/** The socket of the server that a plain `tmux` command would talk to. */
export function currentSocket(): string {
  return process.env.TMUX?.replace(/(,-?\d+){2}$/, "") ||
    join(realPath(process.env.TMUX_TMPDIR || "/tmp"), `tmux-${process.getuid!()}`, "default");
}

function commandLine(socket: string | undefined, commands: string[][]): string[] {
  // "-u": with no locale, tmux would print "_" for every letter outside ASCII.
  const server = socket && socket !== currentSocket() ? ["-S", socket] : [];
  return [findTmux(), "-u", ...server, ...commands.flatMap((words) => [";", ...words.map(quoteTmuxArgument)]).slice(1)];
}

/** Runs tmux commands in one call, on that server or else the current one. */
export function tmux(socket: string | undefined, commands: string[][], input?: string): string {
  const before = commands[0][0] === "new-session" ? forNewServer(socket) : [];
  const { ok, stdout, stderr } = run([...before, ...commandLine(socket, commands)], { input });
  if (!ok || /^error creating/.test(stderr)) throw new TmuxError(`tmux ${commands[0][0]} failed: ${stderr.trim()}`);
  return stdout;
}

/** A server keeps its environment and its control group for good. Deno cannot take a variable out; env can. */
function forNewServer(socket: string | undefined): string[] {
  const scope = isInUnit() && !listPanes(socket).length ? ownScope() : [];
  const unset = [...SESSION_VARIABLES, "INVOCATION_ID"].flatMap((name) => ["-u", name]);
  return [...scope, "/usr/bin/env", ...unset, `PATH=${searchPath()}`];
}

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
      sessionDir: field.session_path,
      dir: field.pane_current_path,
      command: field.pane_current_command,
      active: field.pane_active === "1",
      windowActive: field.window_active === "1",
    };
  });
}

/** tmux puts a backslash before these when it stores a name, and would add another each time it was recreated. */
function unescapeName(name: string): string {
  return name.replace(/\\([\\$])/g, "$1");
}

/** tmux lists a pane once for each session that shows it. Its first listing is made the oldest session's. */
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

/** The result, or nothing if the server is not running. */
export function unlessNoServer<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch (error) {
    if (error instanceof TmuxError && NO_SERVER.test(error.message)) return [];
    throw error;
  }
}

/** Whether tmux refused because its sessions, windows or panes changed after we had looked at them. */
export function isFromRace(error: unknown): boolean {
  return error instanceof TmuxError && CHANGED_MEANWHILE.test(error.message);
}

/** Makes a pane, without moving anyone's view. With no command it gets the user's shell. */
export function makePane(socket: string, move: Exclude<Move, { kind: "reuse" }>, dir: string, command: string[]): Pane {
  const make = (...words: string[]): Pane =>
    parsePanes(tmux(socket, [[...words, "-d", "-P", "-F", PANE_FORMAT, "-c", quoteTmuxFormat(dir), ...command]]))[0];
  if (move.kind === "split") {
    const split = (): Pane => make("split-window", "-t", move.pane.place.paneId, ...(move.before ? ["-b"] : []));
    try {
      return split();
    } catch (error) {
      if (!/no space/.test(String(error))) throw error;
      setLayout(move.pane.place, "tiled");
      return split();
    }
  }
  const name = move.windowName ? ["-n", quoteTmuxFormat(move.windowName)] : [];
  if (move.kind === "window") return make("new-window", "-t", `${move.sessionId}:${move.window}`, ...name);
  makeDir(dirname(socket));
  // With no client yet, tmux would give Claude 80 columns by 24.
  const pane = make("new-session", "-s", quoteTmuxFormat(move.name), "-x", "160", "-y", "48", ...name);
  if (move.window === undefined || move.window === pane.place.window) return pane;
  tmux(socket, [["move-window", "-s", pane.place.windowId, "-t", `${pane.place.sessionId}:${move.window}`]]);
  return { ...pane, place: { ...pane.place, window: move.window } };
}

/** Runs a command in a pane whose program has ended. tmux refuses if the pane is alive. */
export function respawnPane(place: Place, command: string[]): void {
  tmux(place.socket, [["respawn-pane", "-t", place.paneId, ...command]]);
}

/**
 * Has the server look for ended programs a little later, as it does when any job of its own ends. Built with utempter,
 * as on Debian, it can miss the end of a pane's program, and then keeps a dead pane that should have closed.
 */
export function reapSoon(place: Place): void {
  readPane(place, [0.5, 3].map((seconds) => ["run-shell", "-b", `sleep ${seconds}`]));
}

/** Arranges the panes of a window. */
export function setLayout(place: Place, layout: string): void {
  tmux(place.socket, [["select-layout", "-t", place.windowId, layout]]);
}

function readPane(place: Place, commands: string[][]): string | undefined {
  try {
    return tmux(place.socket, commands);
  } catch (error) {
    if (!(error instanceof TmuxError)) throw error;
  }
}

/** What a pane shows; `undefined` if it is gone. */
export function readScreen(place: Place): Screen | undefined {
  const output = readPane(place, [
    ["display-message", "-p", "-t", place.paneId, "#{cursor_x} #{cursor_y} #{pane_in_mode} #{alternate_on}"],
    ["capture-pane", "-p", "-e", "-t", place.paneId],
  ]);
  if (output === undefined) return undefined;
  const [state, ...rows] = output.split("\n");
  const [cursorX, cursorY, inMode, alternate] = state.split(" ").map(Number);
  return { rows, cursorX, cursorY, inMode: inMode > 0, alternate: alternate > 0 };
}

/** The plain rows of many panes, in one call for each hundred. A pane that has just closed leaves its batch out. */
export function readScreenRows(places: Place[]): Map<string, string[]> {
  const rows = new Map<string, string[]>();
  for (let from = 0; from < places.length; from += 100) {
    const batch = places.slice(from, from + 100);
    const commands = batch.flatMap((
      { paneId },
    ) => [["capture-pane", "-p", "-t", paneId], ["display", "-p", SEPARATOR]]);
    const screens = readPane(batch[0], commands)?.split(`${SEPARATOR}\n`).slice(0, -1) ?? [];
    for (const [index, screen] of screens.entries()) rows.set(batch[index].paneId, screen.split("\n"));
  }
  return rows;
}

/** When a key was last pressed in any client, to the second; 0 with no client. */
export function lastKeyAt(place: Place): number {
  const times = readPane(place, [["list-clients", "-F", "#{client_activity}"]]) ?? "";
  return Math.max(...times.split("\n").map(Number)) * 1000;
}

/** The values of global options, empty where not set; all empty if there is no server. */
export function readOptions(...names: string[]): string[] {
  const commands = names.flatMap((name) => [["show-options", "-gqv", name], ["display", "-p", SEPARATOR]]);
  const values = unlessNoServer(() => tmux(undefined, commands).split(`${SEPARATOR}\n`));
  return names.map((_, index) => values[index]?.replace(/\n$/, "") ?? "");
}

/** The last lines that a pane's programs printed, unwrapped. */
export function readLastLines(place: Place): string[] {
  const output = readPane(place, [["capture-pane", "-p", "-J", "-S", "-50", "-t", place.paneId]]) ?? "";
  return output.split("\n").map((line) => line.trim()).filter((line) => line && !line.startsWith("Pane is dead"));
}

/** Writes to one pane, as keys or as a bracketed paste. `send-keys` would also reach synchronized panes. */
export function writeToPane(place: Place, text: string, as: "keys" | "paste"): void {
  const buffer = `claude-tmux-${process.pid}`;
  const paste = ["paste-buffer", "-d", "-r", "-b", buffer, "-t", place.paneId, ...(as === "paste" ? ["-p"] : [])];
  tmux(place.socket, [["load-buffer", "-b", buffer, "-"], paste], text);
}

/** Shows a pane to the user: switches that client or, inside tmux, theirs; outside it, attaches until they detach. */
export function goToPane({ socket, sessionId, windowId, paneId }: Place, client?: string): number {
  const select = [["select-window", "-t", `${sessionId}:${windowId}`], ["select-pane", "-t", paneId]];
  const how = client ? ["switch-client", "-c", client] : [process.env.TMUX ? "switch-client" : "attach-session"];
  const go = [...how, "-t", sessionId];
  const [file, ...args] = commandLine(socket, [...select, go]);
  return childProcess().spawnSync(file, args, { stdio: "inherit" }).status ?? 1;
}

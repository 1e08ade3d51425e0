/** Runs tmux commands. Targets are always ids, because tmux takes a name for a prefix or a pattern. */
import { join } from "node:path";
import process from "node:process";
import { realPath } from "../../basics/files.ts";
import { childProcess, findProgram, installCommand, run, searchPath } from "../../basics/programs.ts";
import type { Place } from "../../rules/model.ts";
import { quoteTmuxArgument } from "../../rules/quote.ts";
import { LOGIN_VARIABLES, matcherFor } from "../../rules/variables.ts";
import { isInUnit, ownScope } from "./systemd-scope.ts";

/** tmux ran, and refused. */
export class TmuxError extends Error {}

const NO_SERVER =
  /no server running|\((No such file or directory|Connection refused)\)|server exited|lost server|no current target/;
const CHANGED_MEANWHILE = /can't find|no server|server exited|lost server|duplicate session|index.* in use/;

/** Separates values in tmux's output. It is printable, since some versions rewrite tabs, and no path can guess it. */
export const SEPARATOR = `<${Math.random().toString(36).slice(2)}>`;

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
    join(realPath(process.env.TMUX_TMPDIR || "/tmp"), `tmux-${process.getuid?.()}`, "default");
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

/**
 * The words that go before a command which may start a server. A server keeps its environment and its control group
 * for good, and hands both to every project, so it gets only the login's variables. Deno cannot take a variable out of a child's environment, but env can.
 */
function forNewServer(socket: string | undefined): string[] {
  const scope = isInUnit() && !hasSessions(socket) ? ownScope() : [];
  const isLogins = matcherFor(LOGIN_VARIABLES);
  const unset = Object.keys(process.env).filter((name) => !isLogins(name)).flatMap((name) => ["-u", name]);
  return [...scope, "/usr/bin/env", ...unset, `PATH=${searchPath()}`];
}

function hasSessions(socket: string | undefined): boolean {
  return unlessNoServer(() => tmux(socket, [["list-sessions", "-F", "#{session_id}"]]).split("\n").filter(Boolean))
    .length > 0;
}

/** The result of a listing, or an empty list if the server is not running. */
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

/** Runs commands about one pane. The result is `undefined` if tmux refuses, as it does once the pane is gone. */
export function tryTmux(place: Place, commands: string[][]): string | undefined {
  try {
    return tmux(place.socket, commands);
  } catch (error) {
    if (!(error instanceof TmuxError)) throw error;
  }
}

/** The values of global options, empty where not set; all empty if there is no server. */
export function readOptions(...names: string[]): string[] {
  const commands = names.flatMap((name) => [["show-options", "-gqv", name], ["display", "-p", SEPARATOR]]);
  const values = unlessNoServer(() => tmux(undefined, commands).split(`${SEPARATOR}\n`));
  return names.map((_, index) => values[index]?.replace(/\n$/, "") ?? "");
}

/** Shows a pane to the user. Inside tmux it switches their client, or `client`. Outside, it attaches until they detach. */
export function goToPane({ socket, sessionId, windowId, paneId }: Place, client?: string): number {
  const select = [["select-window", "-t", `${sessionId}:${windowId}`], ["select-pane", "-t", paneId]];
  const verb = client || process.env.TMUX ? "switch-client" : "attach-session";
  const go = [verb, ...client ? ["-c", client] : [], "-t", sessionId];
  const [file, ...args] = commandLine(socket, [...select, go]);
  return childProcess().spawnSync(file, args, { stdio: "inherit" }).status ?? 1;
}

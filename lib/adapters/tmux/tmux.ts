/** Runs tmux commands. Targets are always ids, because tmux takes a name for a prefix or a pattern. */
import { join } from "node:path";
import process from "node:process";
import { realPath } from "../../basics/files.ts";
import {
  childProcess,
  findProgram,
  installCommand,
  NoAnswer,
  type Output,
  run,
  searchPath,
} from "../../basics/programs.ts";
import { pauseBlocking } from "../../basics/wait.ts";
import type { Place } from "../../rules/model.ts";
import { quoteTmuxArgument } from "../../rules/quote.ts";
import { LOGIN_VARIABLES, matcherFor } from "../../rules/variables.ts";
import { isInUnit, ownScope } from "./systemd-scope.ts";

/** tmux ran, and refused. */
export class TmuxError extends Error {
  /** What tmux printed before it refused. */
  readonly stdout: string;

  constructor(message: string, stdout = "") {
    super(message);
    this.stdout = stdout;
  }
}

const NO_SERVER =
  /no server running|\((No such file or directory|Connection refused)\)|server exited|lost server|no current target/;
const HUNG_UP = /server exited unexpectedly|protocol version mismatch/;
/** A server that is shutting down hangs up on new clients for a moment. */
const SHUTDOWN_MS = 3000;
const UNKNOWN_TO_THIS_TMUX = /unknown (flag|option|command)|usage: /;
const CHANGED_MEANWHILE = /can't find|no server|server exited|lost server|duplicate session|index.* in use/;

/** Separates values in tmux's output. It is printable, since some versions rewrite tabs, and no path can guess it. */
export const SEPARATOR = `<${Math.random().toString(36).slice(2)}>`;

let program: string | undefined;
/** The executables for the servers that the first tmux on the `PATH` cannot talk to, by socket. */
const otherPrograms = new Map<string, string>();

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

/** The program and arguments that run those commands. */
export function commandLine(socket: string | undefined, commands: string[][], file?: string): string[] {
  const client = file ?? otherPrograms.get(socket ?? currentSocket()) ?? findTmux();
  const server = socket && socket !== currentSocket() ? ["-S", socket] : [];
  // "-u": with no locale, tmux would print "_" for every letter outside ASCII.
  return [client, "-u", ...server, ...commands.flatMap((words) => [";", ...words.map(quoteTmuxArgument)]).slice(1)];
}

interface TmuxOptions {
  input?: string;
  /** tmux runs the commands as if they came from this pane. */
  fromPane?: string;
}

/** Runs tmux commands in one call, on that server or else the current one. */
export function tmux(socket: string | undefined, commands: string[][], { input, fromPane }: TmuxOptions = {}): string {
  const before = commands[0][0] === "new-session" ? forNewServer(socket) : [];
  const env = fromPane ? { ...process.env, TMUX_PANE: fromPane } : process.env;
  const call = (): Output => run([...before, ...commandLine(socket, commands)], { input, env });
  let output = call();
  if (!output.ok && HUNG_UP.test(output.stderr) && switchToMatchingTmux(socket)) output = call();
  const stdout = asWritten(output.stdout, socket, commands);
  if (output.ok && !/^error creating/.test(output.stderr)) return stdout;
  const hint = UNKNOWN_TO_THIS_TMUX.test(output.stderr) ? aliasHint(socket, commands) : "";
  throw new TmuxError(`tmux ${commands[0][0]} failed: ${output.stderr.trim()}${hint}`, stdout);
}

/** A `command-alias` can replace even a command's full name, and tmux's refusal then names some other command. */
function aliasHint(socket: string | undefined, commands: string[][]): string {
  const { stdout } = run(commandLine(socket, [["show-options", "-sv", "command-alias"]]));
  const aliased = stdout.split("\n").map((line) => line.split("=")[0]);
  const name = commands.map(([name]) => name).find((name) => aliased.includes(name));
  return name ? ` (a command-alias in your tmux.conf replaces ${name})` : "";
}

/**
 * A server hangs up as it shuts down. From 3.6 it also hangs up on an older tmux, such as the system's on a timer's
 * `PATH`. This finds a tmux that the server answers, and returns false if the server has gone or has only hiccuped.
 */
function switchToMatchingTmux(socket: string | undefined): boolean {
  const ask = (file?: string): Output => run(commandLine(socket, [["display-message", "-p", ""]], file));
  const deadline = performance.now() + SHUTDOWN_MS;
  while (HUNG_UP.test(ask().stderr)) {
    const matching = searchPath().split(":").flatMap((dir) => findProgram("tmux", dir) ?? []).find((file) =>
      ask(file).ok
    );
    if (matching) {
      otherPrograms.set(socket ?? currentSocket(), matching);
      return true;
    }
    if (performance.now() > deadline) {
      const cure = "put the tmux that started it on the PATH";
      throw new NoAnswer("tmux", `The tmux server hangs up on ${findTmux()}, which may be another version (${cure})`);
    }
    pauseBlocking(50);
  }
  return false;
}

/** tmux 3.4 prints `$HOME` as `\$HOME`, in everything but a pane's contents. */
function asWritten(output: string, socket: string | undefined, commands: string[][]): string {
  const escapedDollar = /\\(?=\$[A-Za-z_{])/g;
  if (output.search(escapedDollar) < 0 || commands.some(([name]) => name === "capture-pane")) return output;
  const { stdout } = run(commandLine(socket, [["display-message", "-p", "$a"]]));
  return stdout.startsWith("\\") ? output.replace(escapedDollar, "") : output;
}

/** Tries the newer way, and takes the older one if this server lacks a command or a flag. Such a refusal does nothing. */
export function newerOrOlder<T>(newer: () => T, older: () => T): T {
  try {
    return newer();
  } catch (error) {
    if (error instanceof TmuxError && UNKNOWN_TO_THIS_TMUX.test(error.message)) return older();
    throw error;
  }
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

/** Whether tmux refused because the pane, the client or the whole server has gone. */
export function isGone(error: unknown): boolean {
  return error instanceof TmuxError && (NO_SERVER.test(error.message) || /can't find|no current/.test(error.message));
}

/** Runs commands about one pane. The result is `undefined` if the pane has gone. */
export function tryTmux(place: Place, commands: string[][]): string | undefined {
  try {
    return tmux(place.socket, commands);
  } catch (error) {
    if (!isGone(error)) throw error;
  }
}

/** The values of global options, empty where not set; all empty if there is no server. */
export function readOptions(...names: string[]): string[] {
  const commands = names.flatMap((name) => [["show-options", "-gqv", name], ["display-message", "-p", SEPARATOR]]);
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

/** Runs a command in a popup on that client, until the popup closes. After a failure it stays, to show the reason. */
export function runInPopup(client: string, shellCommand: string): void {
  const popup = ["display-popup", "-c", client, "-EE", "-w", "90%", "-h", "80%", shellCommand];
  const [file, ...args] = commandLine(undefined, [popup]);
  // The status is the command's own, so only this text shows that tmux refused.
  const refusal = childProcess().spawnSync(file, args, { encoding: "utf8" }).stderr?.trim();
  if (refusal) throw new TmuxError(`tmux display-popup failed: ${refusal}`);
}

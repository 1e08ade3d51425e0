/** Runs the kit's commands on another machine, through the user's own OpenSSH. */
import process from "node:process";
import { hasTerminal } from "../basics/cli/ask.ts";
import type { Config } from "../basics/config.ts";
import { childProcess, findProgram, type Finished, runAsync } from "../basics/programs.ts";
import { oneLine, quoteShell, quoteTmuxFormat } from "../rules/quote.ts";
import { tmux } from "./tmux/tmux.ts";

/** Printed once the login is done, after whatever the shell's start-up files say. */
const MARK = "claude-tmux-kit is here";
const SSH_FAILED = 255;
const NOT_FOUND = 127;

/** A project, or another name for a conversation, on another machine. */
export interface HostTarget {
  host: string;
  name: string;
}

/** The parts of `host:name`, if that host is in the settings. */
export function splitHost(word: string, config: Config): HostTarget | undefined {
  const [, given, name] = word.match(/^([^:/]+):(.*)/s) ?? [];
  const host = config.hosts.find((host) => host.toLowerCase() === given?.toLowerCase());
  return host ? { host, name } : undefined;
}

function sshCommand(host: string, options: string[], argv: string[], first = ":"): string[] {
  const ssh = findProgram("ssh");
  if (!ssh) throw new Error(`Cannot reach ${host}: ssh is not installed`);
  // A login with a command has a bare PATH, and its shell may be any.
  const remote = ["sh", "-c", `${first}; PATH=$HOME/.local/bin:$PATH; exec "$@"`, "sh", ...argv];
  return [ssh, ...options, "-o", "RemoteCommand=none", "--", host, remote.map(quoteShell).join(" ")];
}

/** A run on a host. `problem` says why it did not come to an end of its own; `started`, whether it began. */
export interface RemoteRun extends Finished {
  started: boolean;
  problem?: string;
}

/** Runs a command there, never asking for a password. */
export async function runOn(host: string, argv: string[], timeoutMs: number, input?: string): Promise<RemoteRun> {
  const settings = ["BatchMode=yes", "ConnectTimeout=10", "ServerAliveInterval=10", "ClearAllForwardings=yes"];
  const options = ["-T", ...settings.flatMap((setting) => ["-o", setting])];
  const run = await runAsync(sshCommand(host, options, argv, `echo ${MARK}`), { timeoutMs, input });
  const at = run.stdout.indexOf(`${MARK}\n`);
  const lastWords = oneLine(run.stderr.trim().split("\n").at(-1)!, 200);
  const problem = run.timedOut
    ? `no answer in ${timeoutMs / 1000} s`
    : run.status === NOT_FOUND
    ? `cannot run ${argv[0]} (install the kit there): ${lastWords}`
    : at < 0 || run.status === SSH_FAILED || run.status === null
    ? lastWords || "the connection was lost"
    : undefined;
  const stdout = at < 0 ? "" : run.stdout.slice(at + MARK.length + 1);
  return { ...run, stdout, started: at >= 0 && run.status !== NOT_FOUND, problem };
}

/** Runs a command there, prints what it prints, and returns its exit status. */
export async function relay(host: string, argv: string[]): Promise<number> {
  const run = await runOn(host, argv, Infinity);
  if (run.problem) throw new Error(`Cannot reach ${host}: ${run.problem}`);
  printRun(run);
  return run.status!;
}

/** Prints a run's output as our own. */
export function printRun({ stdout, stderr }: Finished): void {
  if (stderr) console.error("%s", stderr.trimEnd());
  if (stdout) console.log("%s", stdout.trimEnd());
}

/** Gives a command there the user's terminal. Inside tmux that is a window of that name, which is reused. */
export function openOn(host: string, argv: string[], windowName: string): number {
  const command = sshCommand(host, ["-t"], argv);
  if (!process.env.TMUX && hasTerminal()) {
    return childProcess().spawnSync(command[0], command.slice(1), { stdio: "inherit" }).status ?? 1;
  }
  openWindow(windowName, command);
  return 0;
}

/** Shows a window that runs the command, unless one of that name is there. After a failure it stays, with the reason. */
export function openWindow(name: string, command: string[]): void {
  const script = '"$@" || { printf "Press Enter to close this window. "; read -r _; }';
  tmux(undefined, [["new-window", "-S", "-n", quoteTmuxFormat(name), "/bin/sh", "-c", script, "sh", ...command]]);
}

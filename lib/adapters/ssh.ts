/** Runs the kit's commands on another machine, through the user's own OpenSSH. */
import process from "node:process";
import { hasTerminal } from "../basics/cli/ask.ts";
import type { Config } from "../basics/config.ts";
import { childProcess, findProgram, type Finished, runAsync } from "../basics/programs.ts";
import { oneLine, quoteShell, quoteTmuxFormat } from "../rules/quote.ts";
import { tmux } from "./tmux/tmux.ts";

/** The host prints this once the login is done, after whatever the shell's start-up files say. */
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

function sshCommand(host: string, options: string[], argv: string[], firstCommand = ":"): string[] {
  const ssh = findProgram("ssh");
  if (!ssh) throw new Error(`Cannot reach ${host}: ssh is not installed`);
  // A login with a command has a bare PATH, and its shell may be any.
  const remote = ["sh", "-c", `${firstCommand}; PATH=$HOME/.local/bin:$PATH; exec "$@"`, "sh", ...argv];
  return [ssh, ...options, "-o", "RemoteCommand=none", "--", host, remote.map(quoteShell).join(" ")];
}

/** What became of a command on a host. */
export interface RemoteRun extends Finished {
  /** The command began, so it may have had its effect. */
  started: boolean;
  /** Why the command did not come to an end of its own. */
  problem?: string;
}

/** Runs a command on the host, never asking for a password. */
export async function runOn(host: string, argv: string[], timeoutMs: number, input?: string): Promise<RemoteRun> {
  const settings = ["BatchMode=yes", "ConnectTimeout=10", "ServerAliveInterval=10", "ClearAllForwardings=yes"];
  const options = ["-T", ...settings.flatMap((setting) => ["-o", setting])];
  const run = await runAsync(sshCommand(host, options, argv, `echo ${MARK}`), { timeoutMs, input });
  const markAt = run.stdout.indexOf(`${MARK}\n`);
  const hasLoggedIn = markAt >= 0;
  return {
    ...run,
    stdout: hasLoggedIn ? run.stdout.slice(markAt + MARK.length + 1) : "",
    started: hasLoggedIn && run.status !== NOT_FOUND,
    problem: problemOf(run, { program: argv[0], timeoutMs, hasLoggedIn }),
  };
}

function problemOf(
  { timedOut, status, stderr }: Finished,
  { program, timeoutMs, hasLoggedIn }: { program: string; timeoutMs: number; hasLoggedIn: boolean },
): string | undefined {
  const lastWords = oneLine(stderr.trim().split("\n").at(-1) ?? "", 200);
  if (timedOut) return `no answer in ${timeoutMs / 1000} s`;
  if (status === NOT_FOUND) return `cannot run ${program} (install the kit there): ${lastWords}`;
  if (!hasLoggedIn || status === SSH_FAILED || status === null) return lastWords || "the connection was lost";
  return undefined;
}

/** Runs a command on the host, prints what it prints, and returns its exit status. */
export async function relay(host: string, argv: string[], input?: string): Promise<number> {
  const run = await runOn(host, argv, Infinity, input);
  if (run.problem) throw new Error(`Cannot reach ${host}: ${run.problem}`);
  printRun(run);
  return run.status ?? 1;
}

/** Prints a run's output as our own. */
export function printRun({ stdout, stderr }: Finished): void {
  if (stderr) console.error("%s", stderr.trimEnd());
  if (stdout) console.log("%s", stdout.trimEnd());
}

/** Gives a command on the host the user's terminal. Inside tmux that is a window of that name, which is reused. */
export function openOn(host: string, argv: string[], windowName: string): number {
  const command = sshCommand(host, ["-t"], argv);
  if (!process.env.TMUX && hasTerminal()) {
    return childProcess().spawnSync(command[0], command.slice(1), { stdio: "inherit" }).status ?? 1;
  }
  openWindow(windowName, command);
  return 0;
}

/** Shows a window that runs the command, unless one has that name. After a failure the window stays, with the reason. */
export function openWindow(name: string, command: string[]): void {
  const script = '"$@" || { printf "Press Enter to close this window. "; read -r _; }';
  tmux(undefined, [["new-window", "-S", "-n", quoteTmuxFormat(name), "/bin/sh", "-c", script, "sh", ...command]]);
}

/** Finds and runs other programs, also from a timer's bare `PATH`. */
import type { SpawnOptions } from "node:child_process";
import { accessSync, constants, existsSync, statSync, writeFileSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import process from "node:process";
import { MAX_TIMER_MS } from "../rules/duration.ts";
import { oneLine } from "../rules/quote.ts";
import { messageOf, warn } from "./cli/errors.ts";
import { hasCode, readText, removeFile, writeAtomic } from "./files.ts";
import { home, statePath } from "./paths.ts";

export type Environment = Record<string, string | undefined>;

/** What a finished program left. */
export interface Output {
  ok: boolean;
  stdout: string;
  stderr: string;
}

export const SYSTEM_DIRS = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"];
const TIMEOUT_MS = 10_000;
const MIN_PIPE_BYTES = 4096;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/** Joins `PATH` values, keeping each absolute directory once. */
export function joinPaths(...paths: (string | undefined)[]): string {
  return [...new Set(paths.flatMap((path) => path?.split(":") ?? []))].filter((dir) => isAbsolute(dir)).join(":");
}

/** This process's `PATH`, then the one at install time, then where installers usually put things. */
export function searchPath(): string {
  const usual = [".local/bin", ".claude/local", ".bun/bin", ".deno/bin", ".npm-global/bin", ".nix-profile/bin"];
  return joinPaths(
    process.env.PATH || SYSTEM_DIRS.join(":"),
    readText(statePath("path"))?.trim(),
    ...usual.map((dir) => join(home(), dir)),
    "/opt/homebrew/bin:/usr/local/bin:/opt/local/bin:/home/linuxbrew/.linuxbrew/bin",
  );
}

/** Keeps the part of this process's `PATH` that a timer would lack. */
export function rememberPath(): void {
  const dirs = joinPaths(process.env.PATH).split(":").filter((dir) => !SYSTEM_DIRS.includes(dir));
  writeAtomic(statePath("path"), `${dirs.join(":")}\n`);
}

/** The first executable file of that name. */
export function findProgram(name: string, path: string = searchPath()): string | undefined {
  return path.split(":").map((dir) => join(dir, name)).find((file) => {
    try {
      // On Deno, a stat of a missing file costs an exception.
      if (!existsSync(file) || !statSync(file).isFile()) return false;
      accessSync(file, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

/** A program gave no answer: it did not start, it was killed, or its time ran out. That never means "none". */
export class NoAnswer extends Error {
  readonly program: string;

  constructor(program: string, message: string) {
    super(message);
    this.program = program;
  }
}

interface RunOptions {
  input?: string;
  env?: Environment;
  timeoutMs?: number;
}

/** How a program ended. It has no status if it did not start, or if a signal ended it. */
interface Ending {
  status?: number | null;
  timedOut: boolean;
  stdout: string;
  stderr: string;
}

/** The part of Bun's own API that we use. */
interface BunSpawn {
  spawnSync(
    argv: string[],
    options: object,
  ): { exitCode: number | null; exitedDueToTimeout?: boolean; stdout: object; stderr: object };
  spawn(argv: string[], options: object): { pid: number; unref(): void };
}

/** Runs a short command to its end. It throws `NoAnswer` unless the command ends by itself before the deadline. */
export function run(
  argv: string[],
  { input = "", env = process.env, timeoutMs = TIMEOUT_MS }: RunOptions = {},
): Output {
  const bun = (globalThis as { Bun?: BunSpawn }).Bun;
  const options = { input, env, timeoutMs };
  const { status, timedOut, stdout, stderr } = bun ? runOnBun(bun, argv, options) : runOnDeno(argv, options);
  const name = programName(argv);
  if (timedOut) {
    throw new NoAnswer(name, `${name} did not answer in ${timeoutMs / 1000} s (try again once it responds)`);
  }
  if (!isOwnStatus(status)) {
    throw new NoAnswer(name, `Cannot run ${name}: ${oneLine(stderr, 200) || "it did not start, or it was killed"}`);
  }
  return { ok: status === 0, stdout, stderr };
}

/** A shell, or `env`, exits with 126 or 127 if it cannot start a program. A shell adds 128 to a fatal signal. */
function isOwnStatus(status: Ending["status"]): boolean {
  if (status === null || status === undefined) return false;
  // git itself uses 128 and 129, and ssh uses 255.
  return status < 126 || status === 128 || status === 129 || status > 192;
}

/** The name of the program that a command runs, also behind `env`. */
function programName(argv: string[]): string {
  const envAt = argv.indexOf("/usr/bin/env");
  const wrapped = envAt < 0 ? undefined : argv.slice(envAt + 1).find((word) => isAbsolute(word));
  return basename(wrapped ?? argv[0]);
}

/** On Bun, loading node:child_process would cost a hook as much CPU as all its other work. */
function runOnBun(bun: BunSpawn, argv: string[], { input, env, timeoutMs }: Required<RunOptions>): Ending {
  const stdin = input ? new TextEncoder().encode(input) : "ignore";
  try {
    // A program can ignore SIGTERM, and a tmux client answers it by exiting 0.
    const { exitCode, exitedDueToTimeout = false, stdout, stderr } = bun
      .spawnSync(argv, { env, stdin, timeout: timeoutMs, killSignal: "SIGKILL" });
    return { status: exitCode, timedOut: exitedDueToTimeout, stdout: String(stdout), stderr: String(stderr) };
  } catch (error) {
    return { timedOut: false, stdout: "", stderr: messageOf(error) };
  }
}

/**
 * At the deadline Deno kills the command's process group, but goes on reading until the pipes close. A tmux client
 * hands its pipes to the server, and a daemon inherits them, so they may never close. This script gives the command
 * other pipes, with readers inside the group: `cat` ("$0") for stdout, and the shell itself for stderr and the status.
 */
const RELAY = `exec 3>&1
errors=$({ { "$@" 3>&-; printf '\\036%s\\036' $? >&2; } | "$0" >&3; } 2>&1) && printf %s "$errors" >&2`;
/** The input can be a private message, so its file loses its name before the command starts. */
const READ_AND_DELETE = 'exec <"$1"; command -p rm -f -- "$1"; shift';
const STATUS_MARK = "\x1e";
const RELAYED_STDERR = new RegExp(`^(.*)${STATUS_MARK}(\\d+)${STATUS_MARK}(.*)$`, "s");

function runOnDeno(argv: string[], { input, env, timeoutMs }: Required<RunOptions>): Ending {
  const cat = findProgram("cat", joinPaths(...SYSTEM_DIRS, process.env.PATH)) ?? "cat";
  // Deno writes all the input before it starts the clock, so input that could fill a pipe comes from a file.
  const file = new TextEncoder().encode(input).length > MIN_PIPE_BYTES ? inputFile() : undefined;
  const words = file ? [`${READ_AND_DELETE}\n${RELAY}`, cat, file] : [RELAY, cat];
  try {
    if (file) writeFileSync(file, input, { flag: "wx", mode: 0o600 });
    const { error, stdout, stderr } = childProcess().spawnSync("/bin/sh", ["-c", ...words, ...argv], {
      input: file ? undefined : input,
      env,
      timeout: timeoutMs,
      killSignal: "SIGKILL",
      maxBuffer: MAX_OUTPUT_BYTES,
    });
    if (error) return { timedOut: hasCode(error, "ETIMEDOUT"), stdout: "", stderr: error.message };
    const [, before = String(stderr), digits, after = ""] = String(stderr).match(RELAYED_STDERR) ?? [];
    return { status: digits ? Number(digits) : null, timedOut: false, stdout: String(stdout), stderr: before + after };
  } finally {
    if (file) removeFile(file);
  }
}

function inputFile(): string {
  return join(process.env.TMPDIR || "/tmp", `claude-tmux-${crypto.randomUUID()}`);
}

/** What became of a command that ran beside other work. `status` is null if it was stopped or did not start. */
export interface Finished extends Output {
  status: number | null;
  timedOut: boolean;
}

/**
 * Runs a command without blocking. It is killed at the deadline, or once it has printed 64 MB.
 * A `detached` command has a process group of its own, so a Ctrl-C or a kill of this script does not cut it short.
 */
export function runAsync(
  argv: string[],
  options: { input?: string; env?: Environment; cwd?: string; timeoutMs?: number; detached?: boolean } = {},
): Promise<Finished> {
  const { input, env, cwd, detached, timeoutMs = TIMEOUT_MS } = options;
  const child = childProcess().spawn(argv[0], argv.slice(1), { env, cwd, detached });
  const output = { stdout: "", stderr: "" };
  return new Promise((resolve) => {
    // The command's own children may keep the pipes open, so after a kill the pipes are closed and not waited for.
    const finish = (status: number | null, { timedOut = false } = {}): void => {
      clearTimeout(timer);
      child.kill("SIGKILL");
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream?.destroy();
      resolve({ ...output, ok: status === 0, status, timedOut });
    };
    const timer = setTimeout(() => finish(null, { timedOut: true }), Math.min(timeoutMs, MAX_TIMER_MS));
    for (const key of ["stdout", "stderr"] as const) {
      child[key]?.setEncoding("utf8").on("data", (text) => {
        output[key] += text;
        if (output[key].length > MAX_OUTPUT_BYTES) finish(null);
      });
    }
    child.on("close", (status) => finish(status)).on("error", (error) => {
      output.stderr = error.message;
      finish(null);
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** As `findProgram`, for a program that must be there. A narrow `PATH` does not hide one of the system's. */
export function requireProgram(name: string): string {
  const program = findProgram(name, joinPaths(searchPath(), ...SYSTEM_DIRS));
  if (!program) throw new Error(`Cannot find ${name}`);
  return program;
}

/** Finds a program, runs it and returns its output. It throws unless the program succeeds. */
export function runChecked(name: string, ...args: string[]): string {
  const { ok, stdout, stderr } = run([requireProgram(name), ...args]);
  if (!ok) throw new Error(`"${[name, ...args].join(" ")}" failed: ${(stderr || stdout).trim()}`);
  return stdout;
}

/** Starts a command that outlives this process and its terminal. It returns the pid, or warns the user. */
export function runDetached(
  argv: string[],
  options: { cwd?: string; env?: Environment; output?: number } = {},
): number | undefined {
  const { cwd, env = process.env, output = "ignore" } = options;
  const bun = (globalThis as { Bun?: BunSpawn }).Bun;
  const how: SpawnOptions = { cwd, env, detached: true, stdio: ["ignore", output, output] };
  const [program, ...args] = argv;
  const report = (error: unknown): void => warn(`Cannot start ${program} in the background: ${messageOf(error)}`);
  // Some failures are thrown, and others arrive as an event.
  try {
    const child = bun ? bun.spawn(argv, how) : childProcess().spawn(program, args, how).on("error", report);
    child.unref();
    return child.pid;
  } catch (error) {
    report(error);
  }
}

/** `node:child_process`, loaded at first use. */
export function childProcess(): typeof import("node:child_process") {
  return process.getBuiltinModule("node:child_process");
}

/** The command that installs a package with this machine's package manager. */
export function installCommand(name: string): string {
  const managers = ["apt-get install", "dnf install", "pacman -S", "zypper install", "apk add"];
  const manager = managers.find((command) => findProgram(command.split(" ")[0], joinPaths(...SYSTEM_DIRS)));
  return manager ? `sudo ${manager} ${name}` : `brew install ${name}`;
}

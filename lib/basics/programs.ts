/** Finds and runs other programs, also from a timer's bare `PATH`. */
import { accessSync, constants, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import process from "node:process";
import { MAX_TIMER_MS } from "../rules/duration.ts";
import { messageOf, warn } from "./cli/errors.ts";
import { readText, writeAtomic } from "./files.ts";
import { home, statePath } from "./paths.ts";

export type Environment = Record<string, string | undefined>;

/** What a finished program left. */
export interface Output {
  ok: boolean;
  stdout: string;
  stderr: string;
}

const SYSTEM_DIRS = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"];
const TIMEOUT_MS = 10_000;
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
      if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
      accessSync(file, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

/** The part of Bun's own API that we use. */
interface BunSpawn {
  spawnSync(argv: string[], options: object): { exitCode: number | null; stdout: object; stderr: object };
}

/** Runs a short command to its end. It throws if the command could not run or did not answer. */
export function run(argv: string[], options: { input?: string; env?: Environment; timeoutMs?: number } = {}): Output {
  const { input, env = process.env, timeoutMs: timeout = TIMEOUT_MS } = options;
  const bun = (globalThis as { Bun?: BunSpawn }).Bun;
  // On Bun, loading node:child_process would cost a hook as much CPU as all its other work.
  const result = bun
    ? bun.spawnSync(argv, { env, stdin: input ? new TextEncoder().encode(input) : "ignore", timeout })
    : childProcess().spawnSync(argv[0], argv.slice(1), { env, input, timeout, maxBuffer: MAX_OUTPUT_BYTES });
  const status = "exitCode" in result ? result.exitCode : result.status;
  if (status === null || status === undefined) {
    throw new Error(`Cannot run ${argv[0]}: it did not start, or did not answer in ${timeout / 1000} s`);
  }
  return { ok: status === 0, stdout: String(result.stdout), stderr: String(result.stderr) };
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

/** Finds a program, runs it and returns its output. It throws unless the program succeeds. */
export function runChecked(name: string, ...args: string[]): string {
  const program = findProgram(name);
  if (!program) throw new Error(`Cannot find ${name}`);
  const { ok, stdout, stderr } = run([program, ...args]);
  if (!ok) throw new Error(`"${[name, ...args].join(" ")}" failed: ${(stderr || stdout).trim()}`);
  return stdout;
}

/** Starts a command that outlives this process and its terminal. If it cannot be started, the user is warned. */
export function runDetached(argv: string[], options: { cwd?: string; env?: Environment; output?: number } = {}): void {
  const { cwd, env, output = "ignore" } = options;
  const [program, ...args] = argv;
  const report = (error: unknown): void => warn(`Cannot start ${program} in the background: ${messageOf(error)}`);
  // Some failures are thrown, and others arrive as an event.
  try {
    const child = childProcess().spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", output, output] });
    child.on("error", report).unref();
  } catch (error) {
    report(error);
  }
}

/** Whether the directory can be read. A subprocess asks, because a hung mount never answers. */
export function isReachable(dir: string, timeoutMs = 3000): Promise<boolean> {
  return new Promise((resolve) => {
    const child = childProcess().spawn("/bin/sh", ["-c", 'cd -- "$1" && exec ls -f', "sh", dir], {
      stdio: "ignore",
      env: { PATH: joinPaths(process.env.PATH, ...SYSTEM_DIRS) },
    });
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      child.unref();
      resolve(false);
    }, timeoutMs);
    child.on("exit", (status) => {
      clearTimeout(timer);
      resolve(status === 0);
    });
  });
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

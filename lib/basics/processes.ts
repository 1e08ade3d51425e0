/** The process table: `/proc` on Linux, one run of `ps` elsewhere. */
import { readFileSync, readlinkSync } from "node:fs";
import process from "node:process";
import { isSameProcess, type ProcessId } from "../rules/model.ts";
import { listDir } from "./files.ts";
import { run } from "./programs.ts";

/** A live process. */
export interface ProcessInfo {
  id: ProcessId;
  parent: number;
  group: number;
  /** The group that has its terminal's keyboard. */
  foregroundGroup: number;
  /** The pid of its session's leader, where the system shows it; 0 if the leader is outside our pid namespace. */
  session?: number;
}

/** One look at the table. Each answer is read when first asked for, and then kept. */
export interface Processes {
  get(pid: number): ProcessInfo | undefined;
  children(pid: number): ProcessInfo[];
  argv(pid: number): string[];
  cwd(pid: number): string | undefined;
  /** Its environment at start, where the system shows it. */
  environment(pid: number): Record<string, string> | undefined;
}

/** A new look at the table. */
export function readProcesses(): Processes {
  return process.platform === "linux" ? readProc() : readPs();
}

/** Whether that run of a process is still going. */
export function isRunning(id: ProcessId | undefined, processes: Processes = readProcesses()): boolean {
  return !!id && isSameProcess(id, processes.get(id.pid)?.id);
}

/** The pids of a process, its parent, and so on upwards. */
export function lineage(pid: number, processes: Processes): number[] {
  const pids: number[] = [];
  let current = processes.get(pid);
  while (current && !pids.includes(current.id.pid)) {
    pids.push(current.id.pid);
    current = processes.get(current.parent);
  }
  return pids;
}

let bootedAt: number | undefined;

/** When this machine started. */
export function bootTime(): number {
  bootedAt ??= Math.round(Date.now() - process.getBuiltinModule("node:os").uptime() * 1000);
  return bootedAt;
}

/** When a process of this boot started. Linux counts in hundredths of a second. */
export function startTime(id: ProcessId): number {
  return process.platform === "linux" ? bootTime() + Number(id.start) * 10 : Date.parse(`${id.start} UTC`);
}

let boot: string | undefined;

/** Whether the process was started before the last boot. */
export function isFromEarlierBoot(id: ProcessId): boolean {
  return process.platform === "linux" ? id.boot !== bootId() : startTime(id) < bootTime();
}

function bootId(): string | undefined {
  boot ??= attempt(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim());
  return boot;
}

/** A read of `/proc` can fail at any moment, because the process has ended or is another user's. */
function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The table as Linux has it in `/proc`. */
function readProc(): Processes {
  const get = remembering((pid) => parseStat(pid, readProcFile(pid, "stat")));
  const allPids = (): number[] => listDir("/proc").filter((name) => /^\d+$/.test(name)).map(Number);
  return {
    get,
    children: indexByParent(() => allPids().map(get)),
    // A program that sets its title pads the rest with empty words.
    argv: remembering((pid) => readProcFile(pid, "cmdline")?.replace(/\0$|\0{3,}$/, "").split("\0") ?? []),
    cwd: (pid) => readProcLink(pid, "cwd"),
    environment: (pid) => parseEnvironment(readProcFile(pid, "environ")),
  };
}

/** The file is empty for a process that is exiting, which says nothing about its environment. */
function parseEnvironment(text: string | undefined): Record<string, string> | undefined {
  if (!text) return undefined;
  return Object.fromEntries([...text.matchAll(/([^=\0]+)=([^\0]*)/g)].map(([, name, value]) => [name, value]));
}

/** Where one of a process's links in `/proc` leads. */
export function readProcLink(pid: number | "self", name = ""): string | undefined {
  return attempt(() => readlinkSync(`/proc/${pid}${name && `/${name}`}`));
}

/** One of a process's files in `/proc`. */
export function readProcFile(pid: number, name: string): string | undefined {
  return attempt(() => readFileSync(`/proc/${pid}/${name}`, "utf8"));
}

function parseStat(pid: number, stat: string | undefined): ProcessInfo | undefined {
  if (stat === undefined) return undefined;
  // The name in brackets may itself hold spaces and brackets. proc(5) lists the fields that follow it.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const hasEnded = "ZX".includes(fields[0]);
  if (hasEnded) return undefined;
  return {
    id: { pid, start: fields[19], boot: bootId() },
    parent: Number(fields[1]),
    group: Number(fields[2]),
    session: Number(fields[3]),
    foregroundGroup: Number(fields[5]),
  };
}

/** The same function, which reads each pid only once. */
function remembering<T>(read: (pid: number) => T): (pid: number) => T {
  const known = new Map<number, { value: T }>();
  return (pid) => {
    const entry = known.get(pid) ?? { value: read(pid) };
    known.set(pid, entry);
    return entry.value;
  };
}

/** The columns that `readPs` asks for. A zombie, whose state begins with Z, does not match. */
const PS_LINE = /^ *(\d+) +(\d+) +(\d+) +(-?\d+) +[^Z ]\S* +(\w+ \w+ +\d+ [\d:]+ \d+) +(.*)/;

/** The table as `ps` prints it, for systems without `/proc`. */
export function readPs(): Processes {
  const columns = ["pid", "ppid", "pgid", "tpgid", "stat", "lstart", "args"].flatMap((name) => ["-o", `${name}=`]);
  const env = { LC_ALL: "", LC_TIME: "C", LC_CTYPE: process.platform === "darwin" ? "UTF-8" : "C.UTF-8", TZ: "UTC" };
  const { ok, stdout, stderr } = run(["/bin/ps", "-A", "-ww", ...columns], { env });
  if (!ok) throw new Error(`Cannot list processes: ${stderr}`);
  const rows = new Map<number, ProcessInfo & { command: string }>();
  for (const line of stdout.split("\n")) {
    const match = line.match(PS_LINE);
    if (!match) continue;
    const [pid, parent, group, foregroundGroup] = match.slice(1, 5).map(Number);
    rows.set(pid, { id: { pid, start: match[5] }, parent, group, foregroundGroup, command: match[6] });
  }
  return {
    get: (pid) => rows.get(pid),
    children: indexByParent(() => [...rows.values()]),
    argv: (pid) => splitCommand(rows.get(pid)?.command ?? ""),
    cwd: () => undefined,
    environment: () => undefined,
  };
}

/** The variables that `ps` shows for a process. Each value ends at its first space. */
export function variablesShownByPs(pid: number): Record<string, string> {
  const { stdout } = run(["/bin/ps", "eww", "-o", "args=", "-p", `${pid}`]);
  return Object.fromEntries([...stdout.matchAll(/ (\w+)=(\S*)/g)].map(([, name, value]) => [name, value]));
}

/** `ps` loses quoting. Brackets keep `Bash(git push)` and JSON whole, and a system prompt runs to the next option. */
export function splitCommand(command: string): string[] {
  const words: string[] = [];
  let depth = 0;
  for (const word of command.split(" ")) {
    const inPrompt = /^--(append-)?system-prompt$/.test(words.at(-2) ?? "") && !word.startsWith("--");
    if (depth > 0 || inPrompt) words[words.length - 1] += ` ${word}`;
    else words.push(word);
    depth = Math.max(0, depth + word.split(/[({]/).length - word.split(/[)}]/).length);
  }
  return words;
}

function indexByParent(all: () => (ProcessInfo | undefined)[]): (pid: number) => ProcessInfo[] {
  let index: Map<number, ProcessInfo[]> | undefined;
  return (pid) => {
    index ??= Map.groupBy(all().filter((info) => !!info), (info) => info.parent);
    return index.get(pid) ?? [];
  };
}

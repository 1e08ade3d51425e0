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
}

/** One look at the table. Each answer is read when first asked for, and then kept. */
export interface Processes {
  get(pid: number): ProcessInfo | undefined;
  children(pid: number): ProcessInfo[];
  argv(pid: number): string[];
  cwd(pid: number): string | undefined;
  /** Its `PATH` and `CLAUDE_CONFIG_DIR` at start, where the system shows it. */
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
  for (let at = processes.get(pid); at && !pids.includes(at.id.pid); at = processes.get(at.parent)) {
    pids.push(at.id.pid);
  }
  return pids;
}

let bootedAt: number | undefined;

/** When this machine started. */
export function bootTime(): number {
  return bootedAt ??= Math.round(Date.now() - process.getBuiltinModule("node:os").uptime() * 1000);
}

/** When a process of this boot started. Linux counts in hundredths of a second. */
export function startTime(id: ProcessId): number {
  return process.platform === "linux" ? bootTime() + Number(id.start) * 10 : Date.parse(`${id.start} UTC`);
}

/** The bytes that new programs can use. macOS counts its caches as used, so there it is at least a quarter of all. */
export function availableMemory(): number {
  const { freemem, totalmem } = process.getBuiltinModule("node:os");
  if (process.platform !== "linux") return Math.max(freemem(), totalmem() / 4);
  const read = (path: string): string => attempt(() => readFileSync(path, "utf8")) ?? "";
  const machine = Number(read("/proc/meminfo").match(/MemAvailable: *(\d+)/)?.[1]) * 1024 || freemem();
  // In a container, the machine's figure says little.
  const held = Number(read("/sys/fs/cgroup/memory.stat").match(/^anon (\d+)/m)?.[1]);
  return Math.min(machine, parseInt(read("/sys/fs/cgroup/memory.max")) - held || Infinity);
}

let boot: string | undefined;

/** Whether the process was started before the last boot. */
export function isFromEarlierBoot(id: ProcessId): boolean {
  return process.platform === "linux" ? id.boot !== bootId() : startTime(id) < bootTime();
}

function bootId(): string | undefined {
  return boot ??= attempt(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim());
}

/** A process may end, or be another user's, at any moment. */
function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function readProc(): Processes {
  const known = new Map<number, ProcessInfo | undefined>();
  const words = new Map<number, string[]>();
  const read = (pid: number, file: string): string | undefined =>
    attempt(() => readFileSync(`/proc/${pid}/${file}`, "utf8"));
  const get = (pid: number): ProcessInfo | undefined => {
    if (!known.has(pid)) {
      const stat = read(pid, "stat");
      // The name in brackets may itself hold spaces and brackets.
      const fields = stat?.slice(stat.lastIndexOf(")") + 2).split(" ");
      known.set(
        pid,
        !fields || "ZX".includes(fields[0]) ? undefined : {
          id: { pid, start: fields[19], boot: bootId() },
          parent: Number(fields[1]),
          group: Number(fields[2]),
          foregroundGroup: Number(fields[5]),
        },
      );
    }
    return known.get(pid);
  };
  return {
    get,
    children: indexByParent(() => listDir("/proc").filter((name) => /^\d+$/.test(name)).map((name) => get(+name))),
    // A program that sets its title pads the rest with empty words.
    argv: (pid) =>
      words.get(pid) ?? words.set(pid, read(pid, "cmdline")?.replace(/\0$|\0{3,}$/, "").split("\0") ?? []).get(pid)!,
    cwd: (pid) => attempt(() => readlinkSync(`/proc/${pid}/cwd`)),
    environment: (pid) => {
      const pairs = read(pid, "environ")?.matchAll(/(?<=^|\0)(PATH|CLAUDE_CONFIG_DIR)=([^\0]*)/g);
      return pairs && Object.fromEntries([...pairs].map((pair) => pair.slice(1)));
    },
  };
}

/** The table as `ps` prints it, for systems without `/proc`. */
export function readPs(): Processes {
  const columns = ["pid", "ppid", "pgid", "tpgid", "stat", "lstart", "args"].flatMap((name) => ["-o", `${name}=`]);
  const env = { LC_ALL: "", LC_TIME: "C", LC_CTYPE: process.platform === "darwin" ? "UTF-8" : "C.UTF-8", TZ: "UTC" };
  const { ok, stdout, stderr } = run(["/bin/ps", "-A", "-ww", ...columns], { env });
  if (!ok) throw new Error(`Cannot list processes: ${stderr}`);
  const rows = new Map<number, ProcessInfo & { command: string }>();
  for (const line of stdout.split("\n")) {
    const match = line.match(/^ *(\d+) +(\d+) +(\d+) +(-?\d+) +[^Z ]\S* +(\w+ \w+ +\d+ [\d:]+ \d+) +(.*)/);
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
  return (pid) => (index ??= Map.groupBy(all().filter((info) => !!info), (info) => info.parent)).get(pid) ?? [];
}

/** The process table: `/proc` on Linux, and `ps` elsewhere. */
import { readFileSync, readlinkSync } from "node:fs";
import process from "node:process";
import { isSameProcess, type ProcessId } from "../rules/model.ts";
import { hasCode, listDir } from "./files.ts";
import { type PsRow, readPsRows, usesProc, wordsOfCommand } from "./ps.ts";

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
  /** The system has joined the arguments with spaces, so a word of `argv` may be only a part of an argument. */
  losesBounds?: boolean;
  cwd(pid: number): string | undefined;
  /** Its environment at start, where the system shows it. */
  environment(pid: number): Record<string, string> | undefined;
}

/** A new look at the table. `wholeTable` says that many processes will be asked for, so that one run of `ps` does. */
export function readProcesses({ wholeTable = false } = {}): Processes {
  return usesProc() ? readProc() : readPs({ wholeTable });
}

/** Whether some process has that pid. A zombie counts, and so does a process that we may not signal. */
export function pidExists(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return !hasCode(error, "ESRCH");
  }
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
  return isInTicks(id.start) ? bootTime() + Number(id.start) * 10 : Date.parse(`${id.start} UTC`);
}

/** Whether a process's start is as `/proc` gives it, and not a date from `ps`. */
export function isInTicks(start: string): boolean {
  return /^\d+$/.test(start);
}

let boot: string | undefined;

/** Whether the process was started before the last boot. */
export function isFromEarlierBoot(id: ProcessId): boolean {
  if (isInTicks(id.start)) return usesProc() && id.boot !== bootId();
  return startTime(id) < bootTime();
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
  return {
    get,
    children: indexByParent(() => pidsInProc().map(get)),
    // A program that sets its title pads the rest with empty words.
    argv: remembering((pid) => readProcFile(pid, "cmdline")?.replace(/\0$|\0{3,}$/, "").split("\0") ?? []),
    cwd: (pid) => readProcLink(pid, "cwd"),
    environment: (pid) => parseEnvironment(readProcFile(pid, "environ")),
  };
}

/** The pid of every process in `/proc`. */
export function pidsInProc(): number[] {
  return listDir("/proc").filter((name) => /^\d+$/.test(name)).map(Number);
}

/** The file is empty for a process that is exiting, which says nothing about its environment. */
function parseEnvironment(text: string | undefined): Record<string, string> | undefined {
  if (!text) return undefined;
  return Object.fromEntries([...text.matchAll(/([^=\0]+)=([^\0]*)/g)].map(([, name, value]) => [name, value]));
}

/** Where one of a process's links in `/proc` leads. */
export function readProcLink(pid: number | "self", name = ""): string | undefined {
  return usesProc() ? attempt(() => readlinkSync(`/proc/${pid}${name && `/${name}`}`)) : undefined;
}

/** One of a process's files in `/proc`. */
export function readProcFile(pid: number | "self", name: string): string | undefined {
  return usesProc() ? attempt(() => readFileSync(`/proc/${pid}/${name}`, "utf8")) : undefined;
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

/** Past this many processes, one run of `ps` for all costs less than a run for each. */
const MAX_SINGLE_LOOKS = 8;

/** The table as `ps` prints it. It asks for one process at a time, until it needs them all. */
export function readPs({ wholeTable = false } = {}): Processes {
  let table: Map<number, PsRow> | undefined;
  let singleLooks = 0;
  const readTable = (): Map<number, PsRow> => table ??= new Map(readPsRows().map((row) => [row.pid, row]));
  const rowOf = remembering((pid): PsRow | undefined => {
    if (table) return table.get(pid);
    if (!(pid > 0) || !pidExists(pid)) return undefined;
    return wholeTable || ++singleLooks > MAX_SINGLE_LOOKS ? readTable().get(pid) : readPsRows(pid)[0];
  });
  const get = (pid: number): ProcessInfo | undefined => {
    const row = rowOf(pid);
    if (!row) return undefined;
    return {
      id: { pid, start: row.start },
      parent: row.parent,
      group: row.group,
      foregroundGroup: row.foregroundGroup,
    };
  };
  return {
    get,
    children: indexByParent(() => [...readTable().keys()].map(get)),
    argv: remembering((pid) => wordsOfCommand(rowOf(pid)?.command ?? "")),
    losesBounds: true,
    cwd: () => undefined,
    environment: () => undefined,
  };
}

function indexByParent(all: () => (ProcessInfo | undefined)[]): (pid: number) => ProcessInfo[] {
  let index: Map<number, ProcessInfo[]> | undefined;
  return (pid) => {
    index ??= Map.groupBy(all().filter((info) => !!info), (info) => info.parent);
    return index.get(pid) ?? [];
  };
}

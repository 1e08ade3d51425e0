/** Finds out whether a process runs in a sandbox. It gives the same answer from inside the sandbox and from outside. */
import { statSync } from "node:fs";
import { basename } from "node:path";
import type { ProcessId } from "../rules/model.ts";
import { addedLimits, sandboxNamedIn } from "../rules/sandboxes.ts";
import { lineage, pidsInProc, type Processes, readProcFile, readProcLink } from "./processes.ts";
import { NoAnswer } from "./programs.ts";
import { usesProc } from "./ps.ts";
import { readSeatbelts } from "./seatbelt.ts";

/** What confines the process, beyond what confines its tmux server or its terminal. */
export function confinementOf(pid: number, processes: Processes): string | undefined {
  const ancestors = lineage(pid, processes).slice(1);
  const serverAt = ancestors.findIndex((ancestor) => /^tmux\b/.test(basename(processes.argv(ancestor)[0] ?? "")));
  const below = serverAt < 0 ? ancestors : ancestors.slice(0, serverAt);
  const sandbox = below.map((ancestor) => sandboxRunBy(processes.argv(ancestor))).find(Boolean);
  if (sandbox) return sandbox;
  if (!usesProc()) return addedSeatbelt(pid, serverAt < 0 ? ancestors.findLast((one) => one > 1) : ancestors[serverAt]);
  const leader = processes.get(pid)?.session;
  if (serverAt < 0 && leader === 0) return "its own processes";
  const terminal = serverAt < 0 ? leader : ancestors[serverAt];
  return terminal ? addedLimits(traitsOf(pid), traitsOf(terminal)) : undefined;
}

function addedSeatbelt(pid: number, terminal: number | undefined): string | undefined {
  try {
    const [own, terminals] = readSeatbelts(terminal ? [pid, terminal] : [pid]) ?? [];
    return own && !terminals ? "sandbox-exec" : undefined;
  } catch (error) {
    if (!(error instanceof NoAnswer)) throw error;
    // A sandbox may be what kept osascript from running.
    return "perhaps sandbox-exec: macOS did not answer";
  }
}

/** A sandbox that is a script has its interpreter's name first. */
function sandboxRunBy([program = "", script = ""]: string[]): string | undefined {
  const isInterpreter = /^(node|bun|python[\d.]*|(ba|da|z)?sh)$/.test(basename(program));
  return sandboxNamedIn(basename(isInterpreter && !script.startsWith("-") ? script : program));
}

/**
 * From inside a user namespace, the links of outer processes cannot be read. But each namespace numbers its mounts and
 * its files in `net/` afresh, and anyone can read those numbers.
 */
function traitsOf(pid: number): Record<string, string | undefined> {
  const status = readProcFile(pid, "status") ?? "";
  return {
    "mounts": readProcFile(pid, "mountinfo")?.split(" ", 1)[0],
    "network": statSync(`/proc/${pid}/net/dev`, { throwIfNoEntry: false })?.ino.toString(),
    "processes": readProcLink(pid, "ns/pid"),
    "users": readProcFile(pid, "uid_map"),
    "root": readProcLink(pid, "root"),
    "limits on privileges": status.match(/^(NoNewPrivs|Seccomp|Seccomp_filters):.*/gm)?.join(),
  };
}

/** The id, with the pid that the process has in its own namespace. */
export function withInnerPid(id: ProcessId): ProcessId {
  const space = readProcLink(id.pid, "ns/pid");
  const pid = Number(readProcFile(id.pid, "status")?.match(/^NSpid:.*?(\d+)$/m)?.[1]);
  return space && pid ? { ...id, inner: { space, pid } } : id;
}

let ownSpace: string | undefined;

/** Whether the process is in a pid namespace below ours, and so knows itself by another pid. */
export function hasOtherPid({ pid }: ProcessId): boolean {
  ownSpace ??= readProcLink("self", "ns/pid");
  return !!ownSpace && (readProcLink(pid, "ns/pid") ?? ownSpace) !== ownSpace;
}

/** The pids of the processes in other sandboxes that know themselves by the same pid as this one. */
export function pidTwins({ pid, inner }: ProcessId): number[] {
  return pidsInProc()
    .map((other): ProcessId => ({ pid: other, start: "" }))
    .filter((other) => other.pid !== pid && hasOtherPid(other) && withInnerPid(other).inner?.pid === inner?.pid)
    .map((other) => other.pid);
}

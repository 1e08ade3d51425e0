/** How much memory this machine can spare. */
import { readFileSync } from "node:fs";
import process from "node:process";
import { findProgram, run } from "./programs.ts";
import { usesProc } from "./ps.ts";

/** The bytes that new programs can use. */
export function availableMemory(): number {
  const { freemem, totalmem } = process.getBuiltinModule("node:os");
  // macOS counts its caches as used, so there the figure is the share that its kernel calls free.
  if (!usesProc()) return Math.max(freemem(), totalmem() * freeShareOnMac());
  const availableKb = numberIn("/proc/meminfo", /MemAvailable: *(\d+)/);
  return Math.min(availableKb ? availableKb * 1024 : freemem(), leftInContainer());
}

/** The share that `memory_pressure` prints, or a quarter if the kernel does not say. */
function freeShareOnMac(): number {
  const sysctl = findProgram("sysctl");
  const percent = sysctl ? Number(run([sysctl, "-n", "kern.memorystatus_level"]).stdout) : 0;
  return percent > 0 ? percent / 100 : 0.25;
}

/** In a container, the machine's figure says little. */
function leftInContainer(): number {
  const limit = numberIn("/sys/fs/cgroup/memory.max", /^(\d+)/);
  const used = numberIn("/sys/fs/cgroup/memory.stat", /^anon (\d+)/m);
  return limit === undefined || used === undefined ? Infinity : limit - used;
}

/** The number that a pattern finds in one of the kernel's files, which a sandbox may hide or forbid. */
function numberIn(path: string, pattern: RegExp): number | undefined {
  try {
    const digits = readFileSync(path, "utf8").match(pattern)?.[1];
    return digits === undefined ? undefined : Number(digits);
  } catch {
    return undefined;
  }
}

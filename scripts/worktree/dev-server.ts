/** Finds and stops the server that listens on a worktree's port. */
import { readlinkSync } from "node:fs";
import process from "node:process";
import { warn } from "../../lib/basics/cli/errors.ts";
import { listDir, readText } from "../../lib/basics/files.ts";
import { isWithin } from "../../lib/basics/paths.ts";
import { readProcesses } from "../../lib/basics/processes.ts";
import { findProgram, run } from "../../lib/basics/programs.ts";
import { usesProc } from "../../lib/basics/ps.ts";
import { waitFor } from "../../lib/basics/wait.ts";

const STOP_TIMEOUT_MS = 5000;
/** The state of a listening socket in `/proc/net/tcp`. */
const LISTENING = "0A";

/** Asks the worktree's dev server to stop. True means that there was one. */
export async function stopDevServer(port: number, dir: string): Promise<boolean> {
  const pids = usesProc() ? serversFromProc(port, dir) : serversFromLsof(port, dir);
  for (const pid of pids) {
    warn(`Stopping the dev server on port ${port} (process ${pid})`);
    process.kill(pid, "SIGTERM");
  }
  const haveStopped = (): boolean => !pids.some((pid) => readProcesses().get(pid));
  if (!await waitFor(haveStopped, STOP_TIMEOUT_MS, 50)) warn("The dev server is still running");
  return pids.length > 0;
}

/** The processes that listen on the port and run from the directory. */
function serversFromLsof(port: number, dir: string): number[] {
  const lsof = (...args: string[]): string[] =>
    run([findProgram("lsof") ?? "/usr/sbin/lsof", ...args]).stdout.split("\n").filter(Boolean);
  const runsFromDir = (pid: string): boolean =>
    lsof("-a", "-p", pid, "-d", "cwd", "-Fn").some((line) => line.startsWith("n") && isWithin(line.slice(1), dir));
  return lsof("-t", `-iTCP:${port}`, "-sTCP:LISTEN").filter(runsFromDir).map(Number);
}

function serversFromProc(port: number, dir: string): number[] {
  const sockets = ["tcp", "tcp6"].flatMap((table) => readText(`/proc/net/${table}`)?.split("\n") ?? [])
    .map((line) => line.trim().split(/ +/))
    .filter(([, local, , state]) => state === LISTENING && parseInt(local.split(":")[1], 16) === port)
    .map((fields) => `socket:[${fields[9]}]`);
  if (!sockets.length) return [];
  const processes = readProcesses();
  const pids = listDir("/proc").map(Number).filter(Boolean);
  return pids.filter((pid) => isWithin(processes.cwd(pid) ?? "", dir) && holdsAny(pid, sockets));
}

function holdsAny(pid: number, sockets: string[]): boolean {
  try {
    return listDir(`/proc/${pid}/fd`).some((fd) => sockets.includes(readlinkSync(`/proc/${pid}/fd/${fd}`)));
  } catch {
    // The process has ended, or has closed a file, since we listed its files.
    return false;
  }
}

/** The processes that are using a worktree: its Claudes, and its dev server. */
import { readlinkSync } from "node:fs";
import process from "node:process";
import { readRecords } from "../../lib/adapters/store/conversations.ts";
import { listPanes } from "../../lib/adapters/tmux/panes.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { listDir, readText } from "../../lib/basics/files.ts";
import { isWithin } from "../../lib/basics/paths.ts";
import { readProcesses } from "../../lib/basics/processes.ts";
import { findProgram, run } from "../../lib/basics/programs.ts";
import { waitFor } from "../../lib/basics/wait.ts";
import type { Claude } from "../../lib/rules/model.ts";
import { findClaudes } from "../../lib/workflows/observe/find-claudes.ts";

/** The Claudes that were started in the directory, or have moved there. */
export function claudesInWorktree(dir: string): Claude[] {
  const processes = readProcesses();
  return findClaudes(findProgram("tmux") ? listPanes() : [], readRecords().records, processes).filter((claude) =>
    [claude.dir, claude.currentDir, processes.cwd(claude.process.pid)].some((at) => at && isWithin(at, dir))
  );
}

/** The processes that listen on the port and run from the directory. */
function servers(port: number, dir: string): number[] {
  if (process.platform !== "linux") {
    const lsof = (...args: string[]): string[] =>
      run([findProgram("lsof") ?? "/usr/sbin/lsof", ...args]).stdout.split("\n");
    return lsof("-t", `-iTCP:${port}`, "-sTCP:LISTEN").filter(Boolean).map(Number)
      .filter((pid) =>
        lsof("-a", "-p", `${pid}`, "-d", "cwd", "-Fn").some((line) => line[0] === "n" && isWithin(line.slice(1), dir))
      );
  }
  const sockets = ["tcp", "tcp6"].flatMap((table) => readText(`/proc/net/${table}`)?.split("\n") ?? [])
    .map((line) => line.trim().split(/ +/))
    .filter(([, local, , state]) => state === "0A" && parseInt(local.split(":")[1], 16) === port)
    .map((fields) => `socket:[${fields[9]}]`);
  const processes = readProcesses();
  return (sockets.length ? listDir("/proc") : []).map(Number).filter((pid) => {
    try {
      return pid && isWithin(processes.cwd(pid) ?? "", dir) &&
        listDir(`/proc/${pid}/fd`).some((fd) => sockets.includes(readlinkSync(`/proc/${pid}/fd/${fd}`)));
    } catch {
      // It has ended, or closed a file, since we listed them.
      return false;
    }
  });
}

/** Asks the worktree's dev server to stop. True means that there was one. */
export async function stopServer(port: number, dir: string): Promise<boolean> {
  const pids = servers(port, dir);
  for (const pid of pids) {
    warn(`Stopping the dev server on port ${port} (process ${pid})`);
    process.kill(pid, "SIGTERM");
  }
  if (!await waitFor(() => !pids.some((pid) => readProcesses().get(pid)), 5000, 50)) warn("It is still running");
  return pids.length > 0;
}

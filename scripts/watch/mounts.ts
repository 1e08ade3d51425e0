/** What is mounted where. */
import { existsSync } from "node:fs";
import process from "node:process";
import { listPanes } from "../../lib/adapters/tmux/panes.ts";
import { readText, realPath } from "../../lib/basics/files.ts";
import { isWithin, untrustedStatusPath } from "../../lib/basics/paths.ts";
import { findProgram } from "../../lib/basics/programs.ts";

interface Mount {
  dir: string;
  type: string;
}

const TYPES_THAT_HANG = /^(fuse|nfs|cifs|smb|ceph|afs)/;
const CONTAINER_MARKERS = ["/.dockerenv", "/run/.containerenv"];

let mounts: Mount[] | undefined;

/** The mounts on Linux, and none elsewhere. */
function readMounts(): Mount[] {
  if (mounts) return mounts;
  const lines = (readText("/proc/self/mounts") ?? "").matchAll(/^\S+ (\S+) (\S+)/gm);
  mounts = [...lines].map(([, dir, type]) => ({ dir: decodeOctal(dir), type }));
  return mounts;
}

/** The kernel writes a space in a path as `\040`. */
function decodeOctal(path: string): string {
  return path.replace(/\\(\d{3})/g, (_, octal) => String.fromCharCode(parseInt(octal, 8)));
}

/** Whether the path is on a mount that can hang, so that reading it might never end. */
export function mayHang(path: string): boolean {
  if (process.platform !== "linux") return isWithin(path, "/Volumes");
  return readMounts().some(({ dir, type }) => TYPES_THAT_HANG.test(type) && isWithin(path, dir));
}

/** Whether this process is a guest: in a container that mounts the host's `~/.claude-tmux` and runs no tmux. */
export function runsAsGuest(): boolean {
  const { DEVCONTAINER, REMOTE_CONTAINERS, TMUX } = process.env;
  const isContainer = DEVCONTAINER || REMOTE_CONTAINERS || CONTAINER_MARKERS.some(existsSync);
  if (!isContainer) return false;
  const statusDir = realPath(untrustedStatusPath());
  if (!readMounts().some(({ dir }) => dir === statusDir)) return false;
  const runsTmux = findProgram("tmux") && (TMUX || listPanes().length);
  return !runsTmux;
}

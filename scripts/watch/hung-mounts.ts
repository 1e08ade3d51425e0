/** What is mounted where. */
import process from "node:process";
import { readText } from "../../lib/basics/files.ts";
import { isWithin } from "../../lib/basics/paths.ts";

let mounts: { dir: string; type: string }[] | undefined;

/** The mounts, on Linux. */
export function readMounts(): { dir: string; type: string }[] {
  return mounts ??= [...readText("/proc/self/mounts")?.matchAll(/^\S+ (\S+) (\S+)/gm) ?? []].map(([, dir, type]) => ({
    dir: dir.replace(/\\(\d{3})/g, (_, octal) => String.fromCharCode(parseInt(octal, 8))),
    type,
  }));
}

/** Whether the directory is on a mount that can hang, so that a look at it might never end. */
export function mayHang(path: string): boolean {
  if (process.platform !== "linux") return isWithin(path, "/Volumes");
  return readMounts().some(({ dir, type }) => /^(fuse|nfs|cifs|smb|ceph|afs)/.test(type) && isWithin(path, dir));
}

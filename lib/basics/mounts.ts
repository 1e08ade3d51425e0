/** What is mounted where. */
import process from "node:process";
import { readText } from "./files.ts";
import { isWithin } from "./paths.ts";

interface Mount {
  dir: string;
  type: string;
}

const TYPES_THAT_HANG = /^(fuse|nfs|cifs|smb|ceph|afs)/;

let mounts: Mount[] | undefined;

/** The mounts on Linux, and none elsewhere. */
export function readMounts(): Mount[] {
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

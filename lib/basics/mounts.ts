/** What is mounted where. */
import { isWithin } from "./paths.ts";
import { readProcFile } from "./processes.ts";
import { usesProc } from "./ps.ts";

interface Mount {
  dir: string;
  type: string;
}

const TYPES_THAT_HANG = /^(fuse|nfs|cifs|smb|ceph|afs)/;
const MACOS_MOUNT_DIRS = ["/Volumes", "/net", "/Network"];

let mounts: Mount[] | undefined;

/** The mounts on Linux, and none elsewhere. */
export function readMounts(): Mount[] {
  if (mounts) return mounts;
  const lines = (readProcFile("self", "mounts") ?? "").matchAll(/^\S+ (\S+) (\S+)/gm);
  mounts = [...lines].map(([, dir, type]) => ({ dir: decodeOctal(dir), type }));
  return mounts;
}

/** The kernel writes a space in a path as `\040`. */
function decodeOctal(path: string): string {
  return path.replace(/\\(\d{3})/g, (_, octal) => String.fromCharCode(parseInt(octal, 8)));
}

/** Whether the path is on a mount that can hang, so that reading it might never end. */
export function mayHang(path: string): boolean {
  // macOS's "mount" cannot be asked, because it reads an attribute of every mount, and so can hang on one too.
  if (!usesProc()) return MACOS_MOUNT_DIRS.some((dir) => isWithin(path, dir));
  return readMounts().some(({ dir, type }) => TYPES_THAT_HANG.test(type) && isWithin(path, dir));
}

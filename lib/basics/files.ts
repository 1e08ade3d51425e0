/** Private files that are replaced whole, logs that stay small, and reads that stay bounded. */
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { HOUR_MS } from "../rules/duration.ts";
import { composed } from "./paths.ts";

const TEMPORARY_NAME = /^\..+\.\d+\.tmp$/;
const NEWLINE = 10;

/** Whether this is a system error with one of these codes. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as { code?: string })?.code ?? "");
}

/** The result of a file operation, or `undefined` if the file is not there. */
export function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!hasCode(error, "ENOENT", "ENOTDIR")) throw error;
  }
}

/** A file's text, or `undefined` if it is not there. */
export function readText(path: string): string | undefined {
  return ifPresent(() => fs.readFileSync(path, "utf8"));
}

/** The names in a directory; none if it is not there. */
export function listDir(dir: string): string[] {
  return ifPresent(() => fs.readdirSync(dir)) ?? [];
}

/** The path with its links resolved and in the disk's letter case, or as it is if it is not there. */
export function realPath(path: string): string {
  return composed(ifPresent(() => fs.realpathSync.native(path)) ?? path);
}

/** The path with the links resolved in as much of it as exists. */
export function resolveExistingPart(path: string): string {
  return fs.existsSync(path) || path === "/"
    ? realPath(path)
    : join(resolveExistingPart(dirname(path)), basename(path));
}

/** A file's size, or 0 if it is not there. */
export function fileSize(path: string): number {
  return ifPresent(() => fs.statSync(path).size) ?? 0;
}

/** Deletes a file, if it is there. */
export function removeFile(path: string): void {
  ifPresent(() => fs.unlinkSync(path));
}

/** Creates a directory, and its parents, for this user only. */
export function makeDir(dir: string): void {
  fs.mkdirSync(dir, { recursive: true, mode: 0o700 });
}

/**
 * Replaces a file so that a reader, even after a power cut, finds all of the old text or all of the new.
 * A file that is there keeps its mode and group. `newMode` is for a new file, and for the owner's right to run it.
 */
export function writeAtomic(path: string, text: string | Uint8Array, newMode = 0o600): void {
  makeDir(dirname(path));
  const old = fs.lstatSync(path, { throwIfNoEntry: false });
  const temporary = temporaryFor(path);
  const fd = fs.openSync(temporary, "w", old?.isFile() ? 0o600 : newMode);
  try {
    if (old?.isFile()) copyAccess(old, fd, newMode & fs.constants.S_IXUSR);
    fs.writeFileSync(fd, text);
    fs.fsyncSync(fd);
    fs.renameSync(temporary, path);
  } catch (error) {
    removeFile(temporary);
    throw error;
  } finally {
    fs.closeSync(fd);
  }
}

/** The mode that `open` is given loses the bits of the umask, so the old mode is set afterwards. */
function copyAccess(old: fs.Stats, fd: number, addedBits: number): void {
  const mode = (old.mode & 0o777) | addedBits;
  if (mode === 0o600) return;
  try {
    fs.fchownSync(fd, process.getuid?.() ?? old.uid, old.gid);
  } catch (error) {
    // The user is not in the old group, or the file system has no owners.
    if (!hasCode(error, "EPERM", "EINVAL", "ENOTSUP")) throw error;
  }
  fs.fchmodSync(fd, mode);
}

/** Points a link somewhere else, with no moment at which it is missing. */
export function linkAtomic(path: string, target: string): void {
  removeFile(temporaryFor(path));
  fs.symlinkSync(target, temporaryFor(path));
  fs.renameSync(temporaryFor(path), path);
}

/** Puts a copy or a hard link of a file at a path, with no moment at which that path has only a part of it. */
export function placeAtomic(from: string, to: string, how: "copy" | "link"): void {
  makeDir(dirname(to));
  const temporary = temporaryFor(to);
  try {
    if (how === "link") fs.linkSync(from, temporary);
    else fs.copyFileSync(from, temporary, fs.constants.COPYFILE_FICLONE);
    fs.renameSync(temporary, to);
  } finally {
    removeFile(temporary);
  }
}

/** The name is hidden, so that another program's pattern for its own files does not match it. */
function temporaryFor(path: string): string {
  return join(dirname(path), `.${basename(path)}.${process.pid}.tmp`);
}

/** Deletes the half-written files that killed writers left in a directory over an hour ago. */
export function sweepTemporaryFiles(dir: string, names: string[] = listDir(dir)): void {
  for (const name of names.filter((name) => TEMPORARY_NAME.test(name))) {
    const changedAt = ifPresent(() => fs.lstatSync(join(dir, name)).mtimeMs) ?? 0;
    if (Date.now() - changedAt > HOUR_MS) removeFile(join(dir, name));
  }
}

/** Opens a log for appending, without following a link. A log that has outgrown `maxBytes` first moves to `.1`. */
export function openLog(path: string, maxBytes = 1_000_000): number {
  makeDir(dirname(path));
  if (fileSize(path) > maxBytes) ifPresent(() => fs.renameSync(path, `${path}.1`));
  const { O_RDWR, O_APPEND, O_CREAT, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
  return fs.openSync(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0o600);
}

/** Appends one line to a bounded log. */
export function appendLog(path: string, line: string, maxBytes?: number): void {
  const fd = openLog(path, maxBytes);
  try {
    // A full disk can cut a line short, and the next one must not be joined to it.
    const { size } = fs.fstatSync(fd);
    const last = Uint8Array.of(NEWLINE);
    if (size) fs.readSync(fd, last, 0, 1, size - 1);
    fs.writeFileSync(fd, `${last[0] === NEWLINE ? "" : "\n"}${line}\n`);
  } finally {
    fs.closeSync(fd);
  }
}

/** Up to `length` bytes from `offset` on, in `into` if that is given; none if the file is not there. */
export function readBytes(path: string, offset: number, length: number, into?: Uint8Array): Uint8Array {
  const fd = ifPresent(() => fs.openSync(path, "r"));
  if (fd === undefined) return new Uint8Array();
  try {
    const bytes = into?.subarray(0, length) ??
      new Uint8Array(Math.max(0, Math.min(length, fs.fstatSync(fd).size - offset)));
    if (!bytes.length) return bytes;
    return bytes.subarray(0, fs.readSync(fd, bytes, 0, bytes.length, offset));
  } finally {
    fs.closeSync(fd);
  }
}

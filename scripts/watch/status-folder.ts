/** Files in `~/.claude-tmux`. A container can put anything there, so no link is followed and no read is unbounded. */
import * as fs from "node:fs";
import process from "node:process";
import { hasCode, ifPresent, listDir, makeDir, removeFile } from "../../lib/basics/files.ts";
import { tilde, untrustedStatusPath } from "../../lib/basics/paths.ts";

const MAX_FILE_BYTES = 16_384;
const MAX_FILES = 5000;

/** One folder of `~/.claude-tmux`. */
export interface StatusFolder {
  names(): string[];
  /** The text of a plain file; `undefined` for anything else. */
  read(name: string): string | undefined;
  write(name: string, text: string): void;
  /** Returns false if the file was not there, as when another process deleted it first. */
  remove(name: string): boolean;
}

/** Opens a folder, which the first write creates. A link in the folder's place is deleted. */
export function openStatusFolder(folder: "sessions" | "notifications"): StatusFolder {
  const dir = untrustedStatusPath(folder);
  const found = ifPresent(() => fs.lstatSync(dir));
  if (found?.isSymbolicLink()) removeFile(dir);
  else if (found && !found.isDirectory()) throw new Error(`${tilde(dir)} is not a directory (move it away)`);
  return {
    names: () => listDir(dir).filter((name) => !name.startsWith(".")).sort().slice(0, MAX_FILES),
    read: (name) => readPlainFile(`${dir}/${name}`),
    write: (name, text) => replaceFile(dir, name, text),
    remove: (name) => tryToRemove(`${dir}/${name}`),
  };
}

const buffer = new Uint8Array(MAX_FILE_BYTES);
const decoder = new TextDecoder();

function readPlainFile(path: string): string | undefined {
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
  let fd: number | undefined;
  try {
    fd = fs.openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    // Only a plain file can be read at a position.
    const length = fs.readSync(fd, buffer, 0, MAX_FILE_BYTES, 0);
    return decoder.decode(buffer.subarray(0, length));
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) fs.closeSync(fd);
  }
}

/** `writeAtomic` would follow a link that a container had put under the temporary name. */
function replaceFile(dir: string, name: string, text: string): void {
  makeDir(dir);
  const temporary = `${dir}/.${name}.${process.pid}.tmp`;
  removeFile(temporary);
  try {
    fs.writeFileSync(temporary, text, { flag: "wx", mode: 0o600 });
    fs.renameSync(temporary, `${dir}/${name}`);
  } catch (error) {
    removeFile(temporary);
    throw error;
  }
}

function tryToRemove(path: string): boolean {
  try {
    fs.unlinkSync(path);
    return true;
  } catch (error) {
    if (hasCode(error, "ENOENT", "EISDIR", "EPERM")) return false;
    throw error;
  }
}

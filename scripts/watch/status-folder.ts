/** Files in `~/.claude-tmux`. A container can put anything there, so no link is followed and no read is unbounded. */
import * as fs from "node:fs";
import process from "node:process";
import { hasCode, ifPresent, listDir, makeDir, removeFile } from "../../lib/basics/files.ts";
import { tilde, untrustedStatusPath } from "../../lib/basics/paths.ts";

const MAX_BYTES = 16_384;
const MAX_FILES = 5000;

/** One folder of it. */
export interface Folder {
  names(): string[];
  /** The text of a plain file; `undefined` for anything else. */
  read(name: string): string | undefined;
  write(name: string, text: string): void;
  /** False if it was not there, as when another process was first. */
  remove(name: string): boolean;
}

/** A folder, which is made if need be. A link in its place is deleted. */
export function openFolder(folder: "sessions" | "notifications"): Folder {
  const dir = untrustedStatusPath(folder);
  const found = ifPresent(() => fs.lstatSync(dir));
  if (found?.isSymbolicLink()) removeFile(dir);
  else if (found && !found.isDirectory()) throw new Error(`${tilde(dir)} is not a directory (move it away)`);
  return {
    names: () => listDir(dir).filter((name) => !name.startsWith(".")).sort().slice(0, MAX_FILES),
    read: (name) => readPlain(`${dir}/${name}`),
    write(name, text) {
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
    },
    remove(name) {
      try {
        fs.unlinkSync(`${dir}/${name}`);
        return true;
      } catch (error) {
        if (hasCode(error, "ENOENT", "EISDIR", "EPERM")) return false;
        throw error;
      }
    },
  };
}

const buffer = new Uint8Array(MAX_BYTES);
const decoder = new TextDecoder();

function readPlain(path: string): string | undefined {
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
  let fd: number | undefined;
  try {
    fd = fs.openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    // Only a plain file can be read at a position.
    return decoder.decode(buffer.subarray(0, fs.readSync(fd, buffer, 0, MAX_BYTES, 0)));
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) fs.closeSync(fd);
  }
}

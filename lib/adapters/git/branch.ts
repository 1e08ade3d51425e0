/** The git branch of a directory, read from its files: running git for each of many would be slow. */
import { existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { readBytes } from "../../basics/files.ts";

const firstLine = (path: string): string => new TextDecoder().decode(readBytes(path, 0, 4096)).split(/\r?\n/)[0];

/** The branch, or the start of the commit if none is checked out; `undefined` outside a repository. */
export function readBranch(start: string): string | undefined {
  try {
    for (let dir = start;; dir = dirname(dir)) {
      const dotGit = `${dir}/.git`;
      if (existsSync(dotGit)) {
        const gitDir = statSync(dotGit).isFile() ? resolve(dir, firstLine(dotGit).replace("gitdir: ", "")) : dotGit;
        const head = firstLine(`${gitDir}/HEAD`);
        // With the reftable format, this file names no real branch.
        return head.match(/^ref: refs\/heads\/(?!\.invalid)(.+)/)?.[1] ?? head.match(/^[0-9a-f]{7}/)?.[0];
      }
      if (dir === dirname(dir)) return undefined;
    }
  } catch {
    return undefined;
  }
}

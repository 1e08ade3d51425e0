/** What a unit test needs in place of a sandbox: a folder to write in, and the warnings that it causes. */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { redirectWarnings } from "../../lib/basics/cli/errors.ts";

/** Makes an empty folder. Hold it with `using`, which deletes it. */
export function scratchFolder() {
  const dir = mkdtempSync(join(tmpdir(), "ctk-unit-"));
  return {
    dir,
    path: (name: string) => join(dir, name),
    /** Writes a file, and returns its path. */
    write(name: string, text: string) {
      writeFileSync(join(dir, name), text);
      return join(dir, name);
    },
    [Symbol.dispose]: () => rmSync(dir, { recursive: true }),
  };
}

/** Collects warnings in `lines`. Hold it with `using`, which sends later warnings to stderr. */
export function collectWarnings() {
  const lines: string[] = [];
  redirectWarnings((line) => lines.push(line));
  return { lines, [Symbol.dispose]: () => redirectWarnings((line) => console.error("%s", line)) };
}

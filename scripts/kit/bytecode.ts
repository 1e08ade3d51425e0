/**
 * Bun's bytecode for the installed programs that run most often. Bun would otherwise parse and compile a program at
 * each start, which is a third of a hook's time. Deno keeps such a cache by itself.
 */
import { existsSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { listDir, removeFile, writeAtomic } from "../../lib/basics/files.ts";
import { HOOKS } from "../../lib/basics/manifest.ts";
import { xdg } from "../../lib/basics/paths.ts";
import { ownRuntime } from "../../lib/basics/versions.ts";
import { shortHash } from "../../lib/rules/text.ts";
import { compileWithBun } from "./bundle.ts";

const COMPILED = [...HOOKS, "claude-tmux", "claude-recall", "claude-snapshot", "notify-session"];
const IMPORT_LINE = /^import .*$/gm;

function bytecodeDir(): string {
  return join(xdg("XDG_DATA_HOME", ".local/share"), "claude-tmux", "bytecode");
}

/** The file that Bun may run in place of that built program. Its name holds for one text and one version of Bun. */
export function compiledPath(name: string, built: string): string | undefined {
  const runtime = ownRuntime();
  if (runtime.name !== "bun" || !COMPILED.includes(name)) return undefined;
  return join(bytecodeDir(), `${name}.${shortHash(runtime.version + built)}.js`);
}

/** Makes that file, after the copy that names it has been written. Without the file the copy works too, so a failure is a warning. */
export async function compile(name: string, built: string, path: string): Promise<void> {
  try {
    if (!existsSync(path)) {
      removeBytecode(name);
      const { code, bytecode } = await compileWithBun(asScript(built));
      writeAtomic(`${path}.jsc`, bytecode);
      writeAtomic(path, code);
    }
    // The launcher passes over a file that is older than the copy, since the user may have edited the copy.
    utimesSync(path, new Date(), new Date(Date.now() + 1));
  } catch (error) {
    warn(`Cannot compile ${name} in ${dirname(path)}, so it starts more slowly: ${messageOf(error)}`);
  }
}

/** Bun has bytecode only for a script, which cannot await at its top. The launcher names the copy as the first argument. */
function asScript(built: string): string {
  const code = built.replace(/^#!.*/, "");
  const body = code.replace(IMPORT_LINE, "").replaceAll("import.meta.main", "true")
    .replaceAll("import.meta.url", "globalThis.process.argv[1]");
  const imports = code.match(IMPORT_LINE) ?? [];
  return [...imports, "process.argv.splice(1, 1);", '(async () => { "use strict";', body, "})();"].join("\n");
}

/** Deletes what was compiled of any version of that program. */
export function removeBytecode(name: string): void {
  const files = listDir(bytecodeDir()).filter((file) => file.startsWith(`${name}.`));
  for (const file of files) removeFile(join(bytecodeDir(), file));
}

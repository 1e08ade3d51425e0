/**
 * Bun's bytecode for the installed programs that run most often. Bun would otherwise parse and compile a program at
 * each start, which is a third of a hook's time. Deno keeps such a cache by itself.
 */
import { existsSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { listDir, removeFile, writeAtomic } from "../../lib/basics/files.ts";
import { HOOKS } from "../../lib/basics/manifest.ts";
import { xdg } from "../../lib/basics/paths.ts";
import { run } from "../../lib/basics/programs.ts";
import { ownRuntime } from "../../lib/basics/versions.ts";
import { MINUTE_MS } from "../../lib/rules/duration.ts";
import { shortHash } from "../../lib/rules/text.ts";
import { compileWithBun } from "./bundle.ts";

const COMPILED = [...HOOKS, "claude-tmux", "claude-recall", "claude-snapshot", "notify-session"];
const IMPORT_LINE = /^import .*$/gm;
/** "Is this the main module?", as the bundlers of Deno and of Bun write it. */
const MAIN_CHECK = /import\.meta\.main|__require\.main == __require\.module/g;
/** The launcher names the copy as the first argument, as the shell found it. Bun itself would give its real path. */
const TAKE_COPYS_NAME = 'process.argv.splice(1, 2, process.getBuiltinModule("node:fs").realpathSync(process.argv[2]));';

function bytecodeDir(): string {
  return join(xdg("XDG_DATA_HOME", ".local/share"), "claude-tmux", "bytecode");
}

/** The file that Bun may run in place of that built program. Its name holds for one text and one version of Bun. */
export function compiledPath(name: string, built: string): string | undefined {
  const runtime = ownRuntime();
  if (runtime.name !== "bun" || !COMPILED.includes(name)) return undefined;
  return join(bytecodeDir(), `${name}.${shortHash(runtime.version + asScript(built))}.js`);
}

/** Whether the launcher of that copy runs the file, and Bun finds its bytecode. */
export function isInUse(path: string, copy: string): boolean {
  return isComplete(path) && statSync(copy).mtimeMs <= statSync(path).mtimeMs;
}

function isComplete(path: string): boolean {
  return existsSync(path) && existsSync(`${path}.jsc`);
}

/** Makes that file, after the copy that names it has been written. Without the file the copy works too, so a failure is a warning. */
export async function compile(name: string, built: string, path: string): Promise<void> {
  try {
    if (!isComplete(path)) {
      removeBytecode(name);
      const { code, bytecode } = await compileWithBun(asScript(built), (file) => tryOut(name, file));
      writeAtomic(`${path}.jsc`, bytecode);
      writeAtomic(path, code);
    }
    // The launcher passes over a file that is older than the copy, since the user may have edited the copy.
    utimesSync(path, new Date(), new Date(Date.now() + 1));
  } catch (error) {
    warn(`Cannot compile ${name} in ${dirname(path)}, so it starts more slowly: ${messageOf(error)}`);
  }
}

/** A hook that does nothing looks like one that works, so no compiled file is kept until it has answered. */
function tryOut(name: string, file: string): void {
  const argv = [process.execPath, "--no-env-file", "--config=/dev/null", file, "--", file, "--help"];
  const { stdout } = run(argv, { timeoutMs: MINUTE_MS });
  if (!stdout.includes(`Usage: ${name}`)) throw new Error("the compiled program does not answer --help");
}

/** Bun has bytecode only for a script, which cannot await at its top. */
function asScript(built: string): string {
  const code = built.replace(/^#!.*/, "");
  const body = code.replace(IMPORT_LINE, "").replace(MAIN_CHECK, "true")
    .replaceAll("import.meta.url", "globalThis.process.argv[1]");
  const imports = code.match(IMPORT_LINE) ?? [];
  return [...imports, TAKE_COPYS_NAME, '(async () => { "use strict";', body, "})();"].join("\n");
}

/** Deletes what was compiled of any version of that program. */
export function removeBytecode(name: string): void {
  const files = listDir(bytecodeDir()).filter((file) => file.startsWith(`${name}.`));
  for (const file of files) removeFile(join(bytecodeDir(), file));
}

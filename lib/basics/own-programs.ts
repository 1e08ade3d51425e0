/** Finds another program of the kit, of the same release as the running one. */
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { runningScript } from "./cli/errors.ts";
import { realPath } from "./files.ts";
import { binDir, sourceOf } from "./manifest.ts";

/**
 * The file of that command: in the same checkout, in the same `dist/`, or where the installer puts it.
 * `PATH` is not searched, since it may have a predecessor of the same name.
 */
export function ownCommand(name: string): string {
  if (name === runningScript()) return process.argv[1];
  const running = realPath(process.argv[1]);
  const beside = programBeside(running, name);
  // A wrapper or a container may give Claude another HOME than the one that has the hook in its "~/.claude/hooks".
  const inHooksHome = join(dirname(running), "../../.local/bin", name);
  const file = [beside, join(binDir(), name), inHooksHome].find((path) => existsSync(path));
  if (!file) throw new Error(`Cannot find ${name} (run "claude-kit install")`);
  return file;
}

/** Where that program is in the checkout or the `dist/` that holds `script`. */
export function programBeside(script: string, name: string): string {
  const dir = dirname(script);
  return script.endsWith(".ts") ? join(dirname(dir), sourceOf(name)) : join(dir, `${name}.js`);
}

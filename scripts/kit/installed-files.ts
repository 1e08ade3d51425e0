/** Our commands and hooks, as files: where they come from, and which are installed. */
import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { warn } from "../../lib/basics/cli/errors.ts";
import { ifPresent, linkAtomic, makeDir, readText, realPath, writeAtomic } from "../../lib/basics/files.ts";
import { type Change, COMMANDS, HOOKS, signature, sourceOf } from "../../lib/basics/manifest.ts";
import { statePath, tilde } from "../../lib/basics/paths.ts";
import { childProcess } from "../../lib/basics/programs.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { build, distOf, isBuilt } from "./build.ts";
import { installedPath } from "./wire-settings.ts";

/** What is at a program's place. A package manager's link is ours to run, but not to change. */
export function whatIsAt(name: string): "nothing" | "copy" | "link" | "dead link" | "package" | "foreign" {
  const stat = ifPresent(() => lstatSync(installedPath(name)));
  const text = stat?.isDirectory() ? "" : readText(installedPath(name));
  if (!stat) return "nothing";
  // Its checkout has been moved or deleted.
  if (text === undefined) {
    return /\/(scripts|hooks|dist)\/[\w-]+\.[jt]s$/.test(readlinkSync(installedPath(name))) ? "dead link" : "nothing";
  }
  if (text.includes(signature(name))) return stat.isSymbolicLink() ? "link" : "copy";
  if (!stat.isSymbolicLink()) return "foreign";
  return !text.includes("/../lib/run.sh") ? "foreign" : text.includes("${self%/bin/*}") ? "package" : "link";
}

/** The checkout or package that a script of ours is in; none for an installed copy. */
export function rootOf(script: string): string | undefined {
  const root = dirname(dirname(realPath(script)));
  return existsSync(join(root, "claude.tmux")) ? root : undefined;
}

/** Notes the installer that was run, so that its installed copy can hand an upgrade to it. */
export function rememberOrigin(script: string): void {
  if (isInstalledCopy(script)) return;
  const root = rootOf(script);
  writeAtomic(statePath("origin"), root ? join(root, "scripts/claude-kit.ts") : realPath(script));
}

function isInstalledCopy(script: string): boolean {
  return whatIsAt("claude-kit") === "copy" && realPath(script) === realPath(installedPath("claude-kit"));
}

/** If this is the installed copy, runs the installer that it came from, which may be newer, and returns its status. */
export function handToOrigin(script: string, args: string[]): number | undefined {
  if (!isInstalledCopy(script)) return undefined;
  const origin = readText(statePath("origin"));
  if (!origin || !existsSync(origin)) {
    return void warn("This copy cannot upgrade itself: the checkout or package that it came from is gone");
  }
  return childProcess().spawnSync("/bin/sh", [origin, ...args], { stdio: "inherit" }).status ?? 1;
}

/** Where each program comes from. None if the script is the installed copy, which has only settings to add. */
async function findOrigin(script: string, link: boolean): Promise<((name: string) => string) | undefined> {
  const dir = dirname(realPath(script));
  const root = dirname(dir);
  if (realPath(script).endsWith(".ts")) {
    if (link) return (name) => join(root, sourceOf(name));
    if (!isBuilt(root)) await build(root);
    return (name) => join(distOf(root), `${name}.js`);
  }
  const missing = [...COMMANDS, ...HOOKS].find((name) => !existsSync(join(dir, `${name}.js`)));
  if (!missing) return (name) => join(dir, `${name}.js`);
  if (link || !isInstalledCopy(script)) {
    throw new Error(`Cannot install: ${missing}.js is not beside this file (run it from the checkout or dist/)`);
  }
}

/** `leaving` has the paths that an earlier change will have cleared. */
export async function planPrograms(
  script: string,
  names: string[],
  link: boolean,
  leaving: string[],
): Promise<Change[]> {
  const originOf = await findOrigin(script, link);
  if (!originOf && names.some((name) => whatIsAt(name) === "nothing")) {
    throw new Error("Cannot install for this account from here (run it from the checkout or dist/)");
  }
  return (originOf ? names : []).flatMap((name) => {
    const [path, origin] = [installedPath(name), originOf!(name)];
    const present = leaving.includes(path) ? "nothing" : whatIsAt(name);
    if (present === "foreign") {
      if (name === "session-track") throw new Error(`Cannot install: ${tilde(path)} is not ours (move it away first)`);
      warn(`Leaving ${tilde(path)} alone, since it is not ours (move it away and install again to get ours)`);
      return [];
    }
    if (present === "package" || (present === "link" && (!link || realPath(path) === origin))) return [];
    if (link) return { what: `link ${tilde(path)}`, make: () => (makeDir(dirname(path)), linkAtomic(path, origin)) };
    // Timers and hooks may not have the runtime on their PATH.
    const text = readText(origin)!.replace("installed_with=''", () => `installed_with=${quoteShell(process.execPath)}`);
    if (present === "copy" && readText(path) === text) return [];
    return {
      what: `${present === "copy" ? "update" : "add"} ${tilde(path)}`,
      make: () => writeAtomic(path, text, 0o755),
    };
  });
}

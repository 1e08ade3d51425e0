/** Where an installation comes from: a checkout, a package or a `dist/`. */
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { warn } from "../../lib/basics/cli/errors.ts";
import { readText, realPath, writeAtomic } from "../../lib/basics/files.ts";
import { COMMANDS, HOOKS, sourceOf } from "../../lib/basics/manifest.ts";
import { programBeside } from "../../lib/basics/own-programs.ts";
import { statePath } from "../../lib/basics/paths.ts";
import { childProcess } from "../../lib/basics/programs.ts";
import { build, distOf, isBuilt } from "./build.ts";
import { installedPath, whatIsAt } from "./installed-files.ts";

/** Gives the file that a program is copied from, or linked to. */
export type SourceFinder = (name: string) => string;

/** The checkout or package that holds a script of ours. An installed copy has none. */
export function checkoutOf(script: string): string | undefined {
  const root = dirname(dirname(realPath(script)));
  return existsSync(join(root, "claude.tmux")) ? root : undefined;
}

/** As `checkoutOf`, except that an installed copy has the checkout that it came from, while that exists. */
export function originCheckout(script: string): string | undefined {
  const origin = readText(statePath("origin"));
  return checkoutOf(script) ?? (origin ? checkoutOf(origin) : undefined);
}

/** Records which installer was run, so that its installed copy can hand an upgrade to it. */
export function rememberOrigin(script: string): void {
  if (isInstalledCopy(script)) return;
  const root = checkoutOf(script);
  writeAtomic(statePath("origin"), root ? join(root, "scripts/claude-kit.ts") : realPath(script));
}

function isInstalledCopy(script: string): boolean {
  return whatIsAt("claude-kit") === "copy" && realPath(script) === realPath(installedPath("claude-kit"));
}

/** If `script` is the installed copy, runs the installer that it came from, which may be newer, and returns its status. */
export function handToOrigin(script: string, args: string[]): number | undefined {
  if (!isInstalledCopy(script)) return undefined;
  const origin = readText(statePath("origin"));
  if (!origin || !existsSync(origin)) {
    warn("This copy cannot upgrade itself: the checkout or package that it came from is gone");
    return undefined;
  }
  const { status } = childProcess().spawnSync("/bin/sh", [origin, ...args], { stdio: "inherit" });
  return status ?? 1;
}

/** In an installation of links, the file that a program's link would lead to. One link alone may be the user's own. */
export function linkedSource(name: string): string | undefined {
  const isLinked = ["claude-kit", "claude-tmux"].every((command) => whatIsAt(command) === "link");
  if (!isLinked) return undefined;
  const file = programBeside(realPath(installedPath("claude-kit")), name);
  return existsSync(file) ? file : undefined;
}

/** Finds the programs that belong with `script`, and builds them if need be. The installed copy has none to offer. */
export async function findSources(script: string, { link }: { link: boolean }): Promise<SourceFinder | undefined> {
  const dir = dirname(realPath(script));
  const isSourceFile = realPath(script).endsWith(".ts");
  if (isSourceFile) {
    const root = dirname(dir);
    if (link) return (name) => join(root, sourceOf(name));
    if (!isBuilt(root)) await build(root);
    return (name) => join(distOf(root), `${name}.js`);
  }
  const missing = [...COMMANDS, ...HOOKS].find((name) => !existsSync(join(dir, `${name}.js`)));
  if (!missing) return (name) => join(dir, `${name}.js`);
  if (isInstalledCopy(script) && !link) return undefined;
  throw new Error(`Cannot install: ${missing}.js is not beside this file (run it from the checkout or dist/)`);
}

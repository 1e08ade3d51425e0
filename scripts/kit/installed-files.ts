/** Our commands and hooks as installed files: where each goes, what is there now, and how to add or delete it. */
import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { hooksDir } from "../../lib/adapters/claude/account-layout.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import {
  ifPresent,
  linkAtomic,
  makeDir,
  readText,
  realPath,
  removeFile,
  resolveExistingPart,
  writeAtomic,
} from "../../lib/basics/files.ts";
import { binDir, HOOKS, signature } from "../../lib/basics/manifest.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { joinPaths } from "../../lib/basics/programs.ts";
import { isOlder, OLDEST, ownRuntime } from "../../lib/basics/versions.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { compile, compiledPath, isInUse, removeBytecode } from "./bytecode.ts";
import type { Change } from "./changes.ts";

/**
 * What occupies a program's installed path. "copy", "link" and "dead link" are the installer's. "package" is a package
 * manager's link to our program, which we may run but not change. "foreign" is someone else's file.
 */
export type Occupant = "nothing" | "copy" | "link" | "dead link" | "package" | "foreign";

/** One program to install. */
export interface ProgramRequest {
  name: string;
  /** The file to copy, or to link to. */
  source: string;
  link: boolean;
  occupant: Occupant;
}

/** The line of shell that makes the installed commands go by their names. */
export const ADD_TO_PATH = 'export PATH="$HOME/.local/bin:$PATH"';

/** Whether the caller's shell finds the installed commands. */
export function isBinDirOnPath(): boolean {
  return joinPaths(process.env.PATH).split(":").includes(binDir());
}

/** Where a hook or a command is installed. */
export function installedPath(name: string): string {
  return join(HOOKS.includes(name) ? hooksDir() : binDir(), name);
}

/** What occupies the installed path of that hook or command. */
export function whatIsAt(name: string): Occupant {
  const path = installedPath(name);
  const stat = ifPresent(() => lstatSync(path));
  if (!stat) return "nothing";
  if (stat.isSymbolicLink()) return kindOfLink(name);
  const isOurs = !stat.isDirectory() && readText(path)?.includes(signature(name));
  return isOurs ? "copy" : "foreign";
}

function kindOfLink(name: string): Occupant {
  const path = installedPath(name);
  const text = readText(path);
  if (text === undefined) {
    // The link's checkout has been moved or deleted.
    const pointsIntoCheckout = /\/(scripts|hooks|dist)\/[\w-]+\.[jt]s$/.test(readlinkSync(path));
    return pointsIntoCheckout ? "dead link" : "nothing";
  }
  if (text.includes(signature(name))) return "link";
  // Source files and the package's launchers in bin/ both start through run.sh.
  if (!text.includes("/../lib/run.sh")) return "foreign";
  return text.includes("${self%/bin/*}") ? "package" : "link";
}

/** The change that installs or updates a program; none if the program is up to date or its path is not ours. */
export function planProgram({ name, source, link, occupant }: ProgramRequest): Change[] {
  const path = installedPath(name);
  if (occupant === "foreign") {
    // Nothing can be restored without this hook.
    if (name === "session-track") throw new Error(`Cannot install: ${tilde(path)} is not ours (move it away first)`);
    warn(`Leaving ${tilde(path)} alone, since it is not ours (move it away and install again to get ours)`);
    return [];
  }
  if (occupant === "package") return [];
  if (occupant === "link" && (!link || realPath(path) === source)) return [];
  const key = keyOf(name);
  if (link) return [{ what: `link ${tilde(path)}`, key, make: () => linkProgram(path, source) }];

  const built = readFileSync(source, "utf8");
  const compiled = compiledPath(name, built);
  const text = withThisRuntime(built, compiled);
  if (occupant === "copy" && readText(path) === text && (!compiled || isInUse(compiled, path))) return [];
  const make = async (): Promise<void> => {
    writeAtomic(path, text, 0o755);
    if (compiled) await compile(name, built, compiled);
  };
  const verb = occupant === "copy" ? "update" : "add";
  const oneOf = { verb, noun: HOOKS.includes(name) ? "hook" : "command", folder: tilde(dirname(path)) };
  return [{ what: `${verb} ${tilde(path)}`, key, oneOf, make }];
}

/** Only the folder is resolved, since the program itself may be a link that each account has for itself. */
function keyOf(name: string): string {
  return join(resolveExistingPart(dirname(installedPath(name))), name);
}

function linkProgram(path: string, source: string): void {
  makeDir(dirname(path));
  linkAtomic(path, source);
}

/** Timers and hooks may not have the runtime on their `PATH`, so a copy remembers where it is, and its bytecode. */
function withThisRuntime(built: string, compiled = ""): string {
  // A copy trusts the runtime that it remembers, and "bun claude-kit.js" gets here without the launcher's check.
  const { name, version } = ownRuntime();
  if (isOlder(version, OLDEST[name])) return built;
  return built
    .replace("installed_with=''", () => `installed_with=${quoteShell(process.execPath)}`)
    .replace("compiled=''", () => `compiled=${quoteShell(compiled)}`);
}

/** The change that deletes a program; none unless the installer put it there. */
export function planProgramRemoval(name: string): Change[] {
  if (!["copy", "link", "dead link"].includes(whatIsAt(name))) return [];
  const path = installedPath(name);
  const make = (): void => {
    removeFile(path);
    removeBytecode(name);
  };
  return [{ what: `delete ${tilde(path)}`, key: keyOf(name), make }];
}

/** The oldest version of each program that the kit works with, and the version that is installed. */
import process from "node:process";
import { findProgram, installCommand, NoAnswer, run } from "./programs.ts";

/** lib/run.sh has the two runtimes' versions again, as patterns for the shell. */
export const OLDEST = {
  bun: "1.3.3",
  deno: "2.8.0",
  claude: "2.1.250",
  tmux: "3.2",
  git: "2.30",
  gh: "2.23",
  fzf: "0.38",
};

/** A landing, and a worktree that git-crypt encrypts, need `worktree add --reason`. */
export const OLDEST_FULL_GIT = "2.33";

/** A program whose version matters. */
export type VersionedProgram = keyof typeof OLDEST;

const versions = new Map<VersionedProgram, string | undefined>();

/** A program's version; `undefined` if it is missing, and "" if it does not say. */
export function versionOf(name: string, program: string | undefined = findProgram(name)): string | undefined {
  try {
    return program && (run([program, name === "tmux" ? "-V" : "--version"]).stdout.match(/\d+(\.\d+)+/)?.[0] ?? "");
  } catch (error) {
    if (error instanceof NoAnswer) return "";
    throw error;
  }
}

/** The runtime that this process runs on. */
export function ownRuntime(): { name: "bun" | "deno"; version: string | undefined } {
  const name = process.versions.bun ? "bun" : "deno";
  return { name, version: process.versions[name] };
}

/** Whether the version is known, and comes before the other. */
export function isOlder(version: string | undefined, than: string): boolean {
  return !!version && version.localeCompare(than, "en", { numeric: true }) < 0;
}

/** Throws if the installed program is too old. It asks once in each process. */
export function refuseOldVersion(name: VersionedProgram, { oldest = OLDEST[name], user = "the kit" } = {}): void {
  if (!versions.has(name)) versions.set(name, versionOf(name));
  const version = versions.get(name);
  if (isOlder(version, oldest)) {
    throw new Error(`Cannot use ${name} ${version}: ${user} needs ${oldest} or later (${upgradeAdvice(name)})`);
  }
}

/** How to get a newer version. */
export function upgradeAdvice(name: VersionedProgram): string {
  if (name === "bun" || name === "deno") return `${name} upgrade`;
  if (name === "claude") return "npm install -g @anthropic-ai/claude-code";
  // A distribution's package manager would only install the same version again.
  return installCommand(name).startsWith("brew") ? `brew upgrade ${name}` : `put a newer ${name} first on your PATH`;
}

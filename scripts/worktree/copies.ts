/** Copies untracked files, such as `.env`, into a worktree, and tells later whether they have changed. */
import { existsSync, lstatSync, mkdirSync, readFileSync, renameSync, rmSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { git, splitAtNul } from "../../lib/adapters/git/git.ts";
import { ifPresent, listDir, resolveExistingPart } from "../../lib/basics/files.ts";
import { isWithin } from "../../lib/basics/paths.ts";
import { findProgram, run } from "../../lib/basics/programs.ts";
import { waitFor } from "../../lib/basics/wait.ts";
import { HOUR_MS } from "../../lib/rules/duration.ts";
import { sha256 } from "./hashes.ts";

const MAX_HASHED_BYTES = 10e6;
/** The clock that stamps files lags by up to a tick of the kernel. */
const KERNEL_TICK_MS = 10;

/** What stands for a copy's content: a hash or, for a directory or a large file, the time when it was last ours. */
export type Mark = string | number;

function statOf(path: string): Stats | undefined {
  return ifPresent(() => lstatSync(path));
}

/** Whether a file could be put there without replacing another, and without a link taking it out of the worktree. */
export function isFree(worktree: string, file: string): boolean {
  return !statOf(join(worktree, file)) && isWithin(resolveExistingPart(dirname(join(worktree, file))), worktree);
}

/** The untracked files of a checkout that git ignores by these flags. A directory stands for all that is in it. */
export function listIgnored(checkout: string, flags: string[]): string[] {
  const found = splitAtNul(git(checkout, ["ls-files", "-z", "--others", "--ignored", "--directory", ...flags]));
  const dirs = found.filter((file) => file.endsWith("/"));
  const isInListedDir = (file: string): boolean => dirs.some((dir) => dir !== file && file.startsWith(dir));
  return found.filter((file) => !isInListedDir(file)).map((file) => file.replace(/\/$/, ""));
}

/** The untracked files and directories of a checkout that the patterns, or its `.worktreeinclude`, match. */
export function wantedIn(source: string, patterns: string[]): string[] {
  const list = join(source, ".worktreeinclude");
  const flags = patterns.map((pattern) => `--exclude=${pattern}`);
  if (existsSync(list)) flags.unshift(`--exclude-from=${list}`);
  if (!flags.length) return [];
  const belongsToAnother = (file: string): boolean =>
    /(^|\/)node_modules\/./.test(file) || existsSync(join(source, file, ".git")) || isWithin(file, ".claude/worktrees");
  return listIgnored(source, flags).filter((file) => !belongsToAnother(file));
}

/** Copies a file or directory so that it appears whole or not at all, sharing its blocks where the disk can. */
export function copyWhole(from: string, to: string, commands: string[][] = copyCommands()): void {
  const partial = join(dirname(to), `.${basename(to)}.copying`);
  rmSync(partial, { recursive: true, force: true });
  mkdirSync(dirname(to), { recursive: true });
  // The copy of a link to a file must not lead back to the original.
  const follow = existsSync(from) ? "-H" : "-P";
  let complaint = "";
  for (const cp of commands) {
    const { ok, stderr } = run([...cp, "-R", "-p", follow, from, partial], { timeoutMs: HOUR_MS });
    if (ok) return renameSync(partial, to);
    rmSync(partial, { recursive: true, force: true });
    complaint = stderr.trim();
    if (!complaint.includes("clonefile failed")) break;
  }
  throw new Error(`Cannot copy ${from}: ${complaint}`);
}

/** The commands to try. On all but the newest macOS, `cp -c` fails between two volumes, where it cannot clone. */
function copyCommands(): string[][] {
  if (process.platform === "darwin") return [["/bin/cp", "-c"], ["/bin/cp"]];
  return [[findProgram("cp") ?? "cp", "--reflink=auto"]];
}

/** The mark of what is at that path now. */
export function markOf(path: string): Mark {
  const stat = ifPresent(() => statSync(path));
  return stat?.isFile() && stat.size <= MAX_HASHED_BYTES ? sha256(readFileSync(path)) : Date.now() + 1;
}

/** Returns once a change to a file would be stamped later than every mark. */
export async function waitPastMarks(marks: Mark[]): Promise<void> {
  const latest = Math.max(...marks.filter((mark) => typeof mark === "number"));
  await waitFor(() => Date.now() > latest + KERNEL_TICK_MS, 2 * KERNEL_TICK_MS, 2);
}

/** The files at that path that are not as they were at the mark. A deleted file is no loss, and is not listed. */
export function changedSince(path: string, mark: Mark): string[] {
  const stat = statOf(path);
  if (!stat || stat.isSymbolicLink()) return [];
  if (typeof mark === "string") return markOf(path) === mark ? [] : [path];
  if (stat.isDirectory()) return listDir(path).flatMap((name) => changedSince(join(path, name), mark));
  // Deno gives ctime in whole seconds.
  return stat.isFile() && Math.max(stat.ctimeMs, stat.mtimeMs) > mark ? [path] : [];
}

/** Copies untracked files, such as `.env`, into a worktree, and tells later whether they have changed. */
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { git, splitAtNul } from "../../lib/adapters/git/git.ts";
import { ifPresent, listDir, resolveExistingPart } from "../../lib/basics/files.ts";
import { isWithin } from "../../lib/basics/paths.ts";
import { findProgram, run } from "../../lib/basics/programs.ts";
import { waitFor } from "../../lib/basics/wait.ts";
import { digest } from "./settings.ts";

const MAX_HASHED_BYTES = 10e6;
const KERNEL_TICK_MS = 10;

const statOf = (path: string): fs.Stats | undefined => ifPresent(() => fs.lstatSync(path));

/** Whether a file could be put there without replacing one, and without a link taking it out of the worktree. */
export function isFree(worktree: string, file: string): boolean {
  return !statOf(join(worktree, file)) && isWithin(resolveExistingPart(dirname(join(worktree, file))), worktree);
}

/** The untracked files and directories of a checkout that the patterns, or its `.worktreeinclude`, match. */
export function wantedIn(source: string, patterns: string[]): string[] {
  const list = join(source, ".worktreeinclude");
  const filters = [
    ...fs.existsSync(list) ? [`--exclude-from=${list}`] : [],
    ...patterns.map((pattern) => `--exclude=${pattern}`),
  ];
  if (!filters.length) return [];
  const found = splitAtNul(git(source, ["ls-files", "-z", "--others", "--ignored", "--directory", ...filters]));
  return found.filter((file) =>
    !/(^|\/)node_modules\/./.test(file) &&
    !found.some((dir) => dir.endsWith("/") && dir !== file && file.startsWith(dir))
  )
    .map((file) => file.replace(/\/$/, "")).filter((file) =>
      !fs.existsSync(join(source, file, ".git")) && !isWithin(file, ".claude/worktrees")
    );
}

/** Copies a file or directory so that it appears whole or not at all, sharing its blocks where the disk can. */
export function copyWhole(from: string, to: string): void {
  const partial = join(dirname(to), `.${basename(to)}.copying`);
  fs.rmSync(partial, { recursive: true, force: true });
  fs.mkdirSync(dirname(to), { recursive: true });
  // The copy of a link to a file must not lead back to the original.
  const follow = ifPresent(() => fs.statSync(from)) ? "-H" : "-P";
  const clone = process.platform === "darwin" ? ["/bin/cp", "-c"] : [findProgram("cp")!, "--reflink=auto"];
  const { ok, stderr } = run([...clone, "-R", "-p", follow, from, partial], { timeoutMs: 3_600_000 });
  if (ok) return fs.renameSync(partial, to);
  fs.rmSync(partial, { recursive: true, force: true });
  throw new Error(`Cannot copy ${from}: ${stderr.trim()}`);
}

/** What stands for the present content: a hash or, for a directory or a large file, the time. */
export function markOf(path: string): string | number {
  const stat = ifPresent(() => fs.statSync(path));
  return stat?.isFile() && stat.size <= MAX_HASHED_BYTES ? digest(fs.readFileSync(path)) : Date.now() + 1;
}

/** Returns once a change to a file would be later than every mark. The clock of files lags by a tick of the kernel. */
export async function outlast(marks: (string | number)[]): Promise<void> {
  const latest = Math.max(...marks.filter((mark) => typeof mark === "number"));
  await waitFor(() => Date.now() > latest + KERNEL_TICK_MS, 2 * KERNEL_TICK_MS, 2);
}

/** The files at that path that are not as they were at the mark. A deleted one is no loss. */
export function changedSince(path: string, mark: string | number): string[] {
  const stat = statOf(path);
  if (!stat || stat.isSymbolicLink()) return [];
  if (typeof mark === "string") return markOf(path) === mark ? [] : [path];
  if (stat.isDirectory()) return listDir(path).flatMap((name) => changedSince(join(path, name), mark));
  // Deno gives ctime in whole seconds.
  return stat.isFile() && Math.max(stat.ctimeMs, stat.mtimeMs) > mark ? [path] : [];
}

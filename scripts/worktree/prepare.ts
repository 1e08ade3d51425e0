/** Makes a worktree ready to work in. Every step can be repeated, and none replaces a file of the user's. */
import { existsSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { type Repo, splitAtNul, tryGit } from "../../lib/adapters/git/git.ts";
import { type WorktreeRecord, writeWorktree } from "../../lib/adapters/store/worktrees.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { realPath } from "../../lib/basics/files.ts";
import { isWithin } from "../../lib/basics/paths.ts";
import { adminDirOf } from "./admin.ts";
import { checkOutSubmodules } from "./checkout.ts";
import { changedSince, copyWhole, isFree, markOf, waitPastMarks, wantedIn } from "./copies.ts";
import { hasOwnIgnores, ignoreIn } from "./ignores.ts";
import { LOCAL_SETTINGS, writeLocalSettings } from "./local-settings.ts";
import { withRepo } from "./locks.ts";
import { commandsFor, type RepoWorktreeSettings } from "./settings.ts";
import { runWorktreeCommands } from "./setup-commands.ts";

export const INSTRUCTIONS = "CLAUDE.md";

/** Puts the files in, and runs the setup unless it has succeeded before. It throws if something failed. */
export async function prepareWorktree(
  repo: Repo,
  record: WorktreeRecord,
  settings: RepoWorktreeSettings,
): Promise<void> {
  const { path } = record;
  const source = settings.source === path ? undefined : settings.source;
  const needsSetup = record.stage !== "ready";
  if (source) linkInstructions(path, source);
  const copies = source && needsSetup ? noteCopies(record, source, settings.copy) : [];
  await hideOurFiles(repo, path, ourFiles(record, source));
  for (const { file, from } of copies) {
    warn(`Copying ${file}`);
    copyWhole(from, join(path, file));
    record.copies[file] = markOf(join(path, file));
    writeWorktree(record);
  }
  await keepingCopiesOurs(record, [LOCAL_SETTINGS], () => writeLocalSettings(record));
  if (needsSetup) await setUp(record, settings);
  await waitPastMarks(Object.values(record.copies));
}

function linkInstructions(path: string, source: string): void {
  const original = join(source, INSTRUCTIONS);
  if (!existsSync(original) || !isFree(path, INSTRUCTIONS)) return;
  symlinkSync(relative(path, original), join(path, INSTRUCTIONS));
}

/** Chooses the files to copy. They are noted first, so that a copy is known as ours even if we are killed. */
function noteCopies(record: WorktreeRecord, source: string, patterns: string[]): { file: string; from: string }[] {
  const copies = wantedIn(source, patterns)
    .map((file) => ({ file, from: join(source, file) }))
    .filter(({ file, from }) => !isWithin(record.path, from) && isFree(record.path, file));
  for (const { file, from } of copies) record.copies[file] = markOf(from);
  if (copies.length) writeWorktree(record);
  return copies;
}

/** Whether the worktree's CLAUDE.md is a link to the source's. */
export function hasOurLink(path: string, source: string | undefined): boolean {
  if (!source || !existsSync(join(path, INSTRUCTIONS))) return false;
  return realPath(join(path, INSTRUCTIONS)) === realPath(join(source, INSTRUCTIONS));
}

/** The files that we have put in a worktree. */
export function ourFiles({ path, copies }: WorktreeRecord, source: string | undefined): string[] {
  return [LOCAL_SETTINGS, ...hasOurLink(path, source) ? [INSTRUCTIONS] : [], ...Object.keys(copies)];
}

async function hideOurFiles(repo: Repo, path: string, files: string[]): Promise<void> {
  const admin = adminDirOf(path);
  if (!hasOwnIgnores(repo, admin)) {
    const ignored = splitAtNul(tryGit(path, ["check-ignore", "-z", "--stdin"], { input: files.join("\0") }).stdout);
    if (ignored.length === files.length) return;
  }
  await withRepo(repo, () => ignoreIn(repo, admin, files));
}

async function setUp(record: WorktreeRecord, settings: RepoWorktreeSettings): Promise<void> {
  checkOutSubmodules(record.path);
  const { commands, isHeld } = commandsFor("setup", settings);
  const mayChange = commands.length ? Object.keys(record.copies) : [];
  await keepingCopiesOurs(record, mayChange, () => runWorktreeCommands(commands, record));
  if (!isHeld) record.stage = "ready";
  writeWorktree(record);
}

/** What we or the setup do to an untouched copy can be done again, so the copy still counts as untouched afterwards. */
async function keepingCopiesOurs(record: WorktreeRecord, files: string[], change: () => Promise<void>): Promise<void> {
  const { path, copies } = record;
  const untouched = files.filter((file) => file in copies && !changedSince(join(path, file), copies[file]).length);
  try {
    await change();
  } finally {
    for (const file of untouched) copies[file] = markOf(join(path, file));
    if (untouched.length) writeWorktree(record);
  }
}

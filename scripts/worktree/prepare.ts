/** Makes a worktree ready to work in. Every step can be repeated, and none replaces a file of the user's. */
import { existsSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { git, type Repo, splitAtNul, tryGit } from "../../lib/adapters/git/git.ts";
import { readWorktrees, type WorktreeRecord, writeWorktree } from "../../lib/adapters/store/worktrees.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { readText, resolveExistingPart, writeAtomic } from "../../lib/basics/files.ts";
import { parseJsonc, setJsonValue } from "../../lib/basics/jsonc.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { isWithin } from "../../lib/basics/paths.ts";
import { isObject } from "../../lib/rules/shapes.ts";
import { shortHash } from "../../lib/rules/text.ts";
import { adminDirOf, hasOwnIgnores, ignoreIn, withRepo } from "./admin.ts";
import { changedSince, copyWhole, isFree, markOf, outlast, wantedIn } from "./copies.ts";
import { commandsFor, type Settings } from "./settings.ts";
import { portVariables, runCommands } from "./setup-commands.ts";

export const INSTRUCTIONS = "CLAUDE.md";
export const LOCAL_SETTINGS = ".claude/settings.local.json";

const FIRST_PORT = 20_000;
const PORTS = 10_000;

/** Stores a new record, with the port that its name hashes to or, if a worktree has that, the next free one. */
export function register(known: Pick<WorktreeRecord, "path" | "repo" | "name" | "stage">): Promise<WorktreeRecord> {
  return withLock("ports", () => {
    const others = readWorktrees().filter(({ path, stage }) =>
      path !== known.path && (stage === "adding" || existsSync(path))
    );
    let offset = parseInt(shortHash(known.name), 16) % PORTS;
    for (let tries = 0; tries < PORTS && others.some(({ port }) => port === FIRST_PORT + offset); tries++) {
      offset = (offset + 1) % PORTS;
    }
    const record: WorktreeRecord = { version: 1, ...known, port: FIRST_PORT + offset, copies: {} };
    writeWorktree(record);
    return record;
  });
}

/** Puts the files in, and runs the setup unless it has succeeded before. It throws if something failed. */
export async function prepare(repo: Repo, record: WorktreeRecord, settings: Settings): Promise<void> {
  const { path } = record;
  const { source } = settings;
  const isDue = record.stage !== "ready";
  const from = source === path ? undefined : source;
  const links = from && existsSync(join(from, INSTRUCTIONS)) && isFree(path, INSTRUCTIONS);
  if (links) symlinkSync(relative(path, join(from, INSTRUCTIONS)), join(path, INSTRUCTIONS));
  const wanted = from && isDue ? wantedIn(from, settings.copy).filter((file) => !isWithin(path, join(from, file))) : [];
  const copies = wanted.filter((file) => isFree(path, file));
  // Noted first, so that a copy is known as ours even if we are killed.
  for (const file of copies) record.copies[file] = markOf(join(from!, file));
  if (copies.length) writeWorktree(record);
  await hide(repo, path, [
    LOCAL_SETTINGS,
    ...isOurLink(path, from) ? [INSTRUCTIONS] : [],
    ...Object.keys(record.copies),
  ]);
  for (const file of copies) {
    warn(`Copying ${file}`);
    copyWhole(join(from!, file), join(path, file));
    record.copies[file] = markOf(join(path, file));
    writeWorktree(record);
  }
  await allowInside(record);
  if (isDue) await setUp(record, settings);
  await outlast(Object.values(record.copies));
}

/** Whether the worktree's CLAUDE.md is a link to the source's. */
export function isOurLink(path: string, source: string | undefined): boolean {
  return !!source && existsSync(join(path, INSTRUCTIONS)) &&
    resolveExistingPart(join(path, INSTRUCTIONS)) === resolveExistingPart(join(source, INSTRUCTIONS));
}

async function hide(repo: Repo, path: string, files: string[]): Promise<void> {
  const admin = adminDirOf(path);
  const ignored = (): string[] =>
    splitAtNul(tryGit(path, ["check-ignore", "-z", "--stdin"], { input: files.join("\0") }).stdout);
  if (!hasOwnIgnores(repo, admin) && ignored().length === files.length) return;
  await withRepo(repo, () => ignoreIn(repo, admin, files));
}

async function allowInside({ path, port }: WorktreeRecord): Promise<void> {
  const file = join(path, LOCAL_SETTINGS);
  if (!isWithin(resolveExistingPart(file), path)) {
    return warn(`${LOCAL_SETTINGS} is behind a link, so it gets no rules and no port`);
  }
  const before = readText(file);
  // A rule's path is a pattern, and is absolute only after two slashes.
  const rules = ["Read", "Edit"].map((tool) => `${tool}(/${path.replace(/[\\*?[\]]/g, "\\$&")}/**)`);
  const env = portVariables(port);
  if (!before?.trim()) return writeAtomic(file, `${JSON.stringify({ permissions: { allow: rules }, env }, null, 2)}\n`);
  const { value } = await parseJsonc(file, before, true);
  const { permissions = {}, env: theirs = {} } = (isObject(value) ? value : { env: null }) as Record<
    string,
    { allow?: unknown }
  >;
  const allowed = permissions?.allow ?? [];
  if (!isObject(permissions) || !isObject(theirs) || !Array.isArray(allowed)) {
    throw new Error(`Cannot change ${file}: "permissions" and "env" must be objects, and "allow" a list`);
  }
  let text = before;
  for (const rule of rules) {
    if (!allowed.includes(rule)) text = await setJsonValue(text, ["permissions", "allow", -1], rule);
  }
  for (const [name, value] of Object.entries(env)) {
    if ((theirs as Record<string, unknown>)[name] !== value) text = await setJsonValue(text, ["env", name], value);
  }
  if (text === before) return;
  // This fails, harmlessly, unless the repository tracks the file.
  tryGit(path, ["update-index", "--skip-worktree", LOCAL_SETTINGS]);
  writeAtomic(file, text);
}

async function setUp(record: WorktreeRecord, settings: Settings): Promise<void> {
  const { path, copies } = record;
  if (existsSync(join(path, ".gitmodules"))) {
    // Only those that are not there yet: an update would move one that the user has worked in.
    const missing = git(path, ["submodule", "status"]).split("\n").flatMap((line) =>
      line.match(/^-\w+ (.*)/)?.[1] ?? []
    );
    if (missing.length) warn("Checking out submodules");
    if (missing.length) git(path, ["submodule", "update", "--quiet", "--init", "--recursive", "--", ...missing]);
  }
  const { commands, held } = commandsFor("setup", settings);
  const untouched = commands.length
    ? Object.keys(copies).filter((file) => !changedSince(join(path, file), copies[file]).length)
    : [];
  try {
    await runCommands(commands, record);
    if (!held) record.stage = "ready";
  } finally {
    // What the setup did to a copy, it can do again.
    for (const file of untouched) copies[file] = markOf(join(path, file));
    writeWorktree(record);
  }
}

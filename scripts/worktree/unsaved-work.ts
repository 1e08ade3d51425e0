/**
 * The work in a worktree that is a reason to refuse its removal or its merge. Nothing is deleted on the strength of this
 * list being empty: `removal/sift.ts` wants a proof for each file.
 */
import { existsSync, lstatSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { git, splitAtNul, tryGit } from "../../lib/adapters/git/git.ts";
import { readWorktree } from "../../lib/adapters/store/worktrees.ts";
import { ifPresent } from "../../lib/basics/files.ts";
import { isWithin } from "../../lib/basics/paths.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { adminDirOf, pausedOperation } from "./admin.ts";
import { WITH_SUBMODULES } from "./branches.ts";
import { changedSince, markOf } from "./copies.ts";
import { blobIdOf } from "./hashes.ts";
import { LOCAL_SETTINGS } from "./local-settings.ts";
import { hasOurLink, INSTRUCTIONS } from "./prepare.ts";

/** With these, `git status` looks at the files itself, whatever the user has set to make it faster. */
const THOROUGH = {
  "core.fsmonitor": "",
  "core.untrackedCache": "false",
  "core.trustctime": "true",
  "core.checkStat": "default",
};

/** One line of `git status --porcelain`. */
interface StatusEntry {
  code: string;
  file: string;
}

/** What has changed in a checkout, with its untracked files. With `ignored`, ignored files are listed too. */
export function readStatus(checkout: string, { ignored = false } = {}): StatusEntry[] {
  const flags = ["--porcelain", "-z", "--no-renames", "--untracked-files=all", WITH_SUBMODULES];
  if (ignored) flags.push("--ignored=matching");
  const output = git(checkout, ["--no-optional-locks", "status", ...flags], { settings: THOROUGH });
  return splitAtNul(output).map((item) => ({ code: item.slice(0, 2), file: item.slice(3) }));
}

/** A line for each piece of work. */
export interface UnsavedWork {
  /** Work that belongs in a commit, and is in none. */
  uncommitted: string[];
  /** Work that is not meant for the branch, and that only this worktree has. */
  local: string[];
}

/** Finds a worktree's work. `source` is the checkout that its copies came from. */
export function findUnsavedWork(path: string, source: string | undefined): UnsavedWork {
  const copies = readWorktree(path)?.copies ?? {};
  const admin = adminDirOf(path);
  const isOurs = (file: string): boolean =>
    file === LOCAL_SETTINGS || (file === INSTRUCTIONS && hasOurLink(path, source)) ||
    Object.keys(copies).some((copy) => isWithin(file, copy));
  const differsFromSource = (file: string): boolean => {
    const mark = markOf(join(path, file));
    return !source || typeof mark !== "string" || mark !== markOf(join(source, file));
  };

  const status = readStatus(path, { ignored: true });
  const changed = status.filter(({ code }) => code !== "??" && code !== "!!").map(({ file }) => file);
  const othersWith = (wanted: string): string[] =>
    status.filter(({ code, file }) => code === wanted && !isOurs(file)).map(({ file }) => file);
  const precious = othersWith("!!").filter((file) => isPrecious(path, file) && differsFromSource(file));
  const changedCopies = Object.entries(copies)
    .flatMap(([file, mark]) => changedSince(join(path, file), mark))
    .map((file) => relative(path, file))
    .filter((file) => file !== LOCAL_SETTINGS && differsFromSource(file));
  return {
    uncommitted: [
      ...[...changed, ...hiddenChanges(path)].map((file) => `uncommitted: ${file}`),
      ...othersWith("??").map((file) => `untracked: ${file}`),
      ...describeOperation(admin),
    ],
    local: [
      ...precious.map((file) => `only here: ${file}`),
      ...changedCopies.map((file) => `changed copy: ${file}`),
      ...existsSync(join(admin, "modules")) ? submodulesWithCommits(path) : [],
    ],
  };
}

/** All of a worktree's work, a line each. */
export function listUnsavedWork(path: string, source: string | undefined): string[] {
  const { uncommitted, local } = findUnsavedWork(path, source);
  return [...uncommitted, ...local];
}

/** The work that git still has of a worktree whose folder has gone. */
export function listWorkInAdminDir(admin: string): string[] {
  const flags = [WITH_SUBMODULES, "--cached", "-z", "--name-only"];
  const staged = tryGit(admin, ["--git-dir=.", "diff-index", ...flags, "HEAD", "--"]);
  if (!staged.ok) return [`its index cannot be read: ${staged.stderr.trim()}`];
  return [...splitAtNul(staged.stdout).map((file) => `staged: ${file}`), ...describeOperation(admin)];
}

function describeOperation(admin: string): string[] {
  const operation = pausedOperation(admin);
  return operation ? [`a ${operation} is under way`] : [];
}

function isRegularFile(path: string): boolean {
  return !!ifPresent(() => lstatSync(path).isFile());
}

function isPrecious(path: string, file: string): boolean {
  return (/^\.env(rc$|$|\.)/.test(basename(file)) || file === INSTRUCTIONS) && isRegularFile(join(path, file));
}

/** `git status` passes over the files that are marked assume-unchanged or skip-worktree. */
function hiddenChanges(path: string): string[] {
  const marked = splitAtNul(git(path, ["ls-files", "-z", "-v", "--stage"])).flatMap((item) => {
    const [, blob, file] = item.match(/^[a-zS] \d+ (\w+) \d\t(.*)/s) ?? [];
    return file && file !== LOCAL_SETTINGS && isRegularFile(join(path, file)) ? { blob, file } : [];
  });
  const isSameAs = (blob: string, file: string): boolean =>
    blobIdOf(join(path, file), lstatSync(join(path, file)), blob) === blob ||
    git(path, ["hash-object", "--", file]) === blob;
  return marked.filter(({ blob, file }) => !isSameAs(blob, file)).map(({ file }) => file);
}

/** A worktree's submodules are repositories of its own, which go with it. */
function submodulesWithCommits(path: string): string[] {
  const script =
    '[ -z "$(git rev-list -n 1 HEAD --branches --glob="refs/stash*" --not --remotes)" ] || echo "$displaypath"';
  const { ok, stdout, stderr } = tryGit(path, ["submodule", "foreach", "--quiet", "--recursive", script]);
  if (!ok) return [`its submodules cannot be checked: ${stderr.trim()}`];
  return stdout.split("\n").filter(Boolean).map((name) => `unpushed commits in the submodule ${name}`);
}

const MAX_LISTED = 30;

/** Reasons as the indented lines of an error. */
export function listReasons(reasons: string[]): string {
  const more = reasons.length > MAX_LISTED ? [`and ${reasons.length - MAX_LISTED} more`] : [];
  return [...reasons.slice(0, MAX_LISTED), ...more].map((reason) => `  ${oneLine(reason)}`).join("\n");
}

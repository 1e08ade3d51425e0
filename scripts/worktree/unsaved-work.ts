/** Finds what would be lost with a worktree. Ignored files do not count, unless we copied them in or they are a `.env`. */
import { existsSync, lstatSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { git, splitAtNul, tryGit } from "../../lib/adapters/git/git.ts";
import { readWorktree } from "../../lib/adapters/store/worktrees.ts";
import { ifPresent } from "../../lib/basics/files.ts";
import { isWithin } from "../../lib/basics/paths.ts";
import { adminDirOf } from "./admin.ts";
import { changedSince, markOf } from "./copies.ts";
import { INSTRUCTIONS, isOurLink, LOCAL_SETTINGS } from "./prepare.ts";

const UNDER_WAY = { "rebase-merge": "rebase", "rebase-apply": "rebase", MERGE_HEAD: "merge", sequencer: "cherry-pick" };

/** A line for each piece of work. `source` is the checkout that its copies came from. */
export function findWork(path: string, source: string | undefined): string[] {
  const copies = readWorktree(path)?.copies ?? {};
  const isOurs = (file: string): boolean =>
    file === LOCAL_SETTINGS || (file === INSTRUCTIONS && isOurLink(path, source)) ||
    Object.keys(copies).some((copy) => isWithin(file, copy));
  const differs = (file: string): boolean => {
    const mark = markOf(join(path, file));
    return !source || typeof mark !== "string" || mark !== markOf(join(source, file));
  };
  const flags = [
    "--porcelain",
    "-z",
    "--no-renames",
    "--untracked-files=all",
    "--ignored=matching",
    "--ignore-submodules=none",
  ];
  const status = splitAtNul(git(path, ["--no-optional-locks", "status", ...flags])).flatMap((item) => {
    const [code, file] = [item.slice(0, 2), item.slice(3)];
    if (code !== "??" && code !== "!!") return `uncommitted: ${file}`;
    if (isOurs(file)) return [];
    if (code === "??") return `untracked: ${file}`;
    const isPrecious = /^\.env(rc$|$|\.)/.test(basename(file)) || file === INSTRUCTIONS;
    return isPrecious && ifPresent(() => lstatSync(join(path, file)).isFile()) && differs(file)
      ? `only here: ${file}`
      : [];
  });
  const changed = Object.entries(copies).flatMap(([file, mark]) => changedSince(join(path, file), mark))
    .map((file) => relative(path, file)).filter((file) => file !== LOCAL_SETTINGS && differs(file));
  const admin = adminDirOf(path);
  return [
    ...status,
    ...changed.map((file) => `changed copy: ${file}`),
    ...hiddenChanges(path).map((file) => `uncommitted: ${file}`),
    ...Object.entries(UNDER_WAY).flatMap(([name, what]) =>
      existsSync(join(admin, name)) ? `a ${what} is under way` : []
    ),
    ...existsSync(join(admin, "modules")) ? submodulesWithCommits(path) : [],
  ];
}

/** `git status` passes over files marked assume-unchanged or skip-worktree. */
function hiddenChanges(path: string): string[] {
  return splitAtNul(git(path, ["ls-files", "-z", "-v", "--stage"])).filter((item) => /^[a-zS]/.test(item)).flatMap(
    (item) => {
      const [, blob, file] = item.match(/^. \d+ (\w+) \d\t(.*)/s)!;
      const isThere = file !== LOCAL_SETTINGS && ifPresent(() => lstatSync(join(path, file)).isFile());
      return isThere && git(path, ["hash-object", "--", file]) !== blob ? file : [];
    },
  );
}

/** A worktree's submodules are repositories of its own, which are deleted with it. */
function submodulesWithCommits(path: string): string[] {
  const script =
    '[ -z "$(git rev-list -n 1 HEAD --branches --glob="refs/stash*" --not --remotes)" ] || echo "$displaypath"';
  const { ok, stdout, stderr } = tryGit(path, ["submodule", "foreach", "--quiet", "--recursive", script]);
  if (!ok) return [`its submodules cannot be checked: ${stderr.trim()}`];
  return stdout.split("\n").filter(Boolean).map((name) => `unpushed commits in the submodule ${name}`);
}

/** git: a repository, its worktrees and its refs. */
import { basename, dirname, resolve } from "node:path";
import process from "node:process";
import { realPath } from "../../basics/files.ts";
import { expandHome, tilde, xdg } from "../../basics/paths.ts";
import { findProgram, installCommand, type Output, run } from "../../basics/programs.ts";

/** A git hook passes these on, and they would point every command at its own checkout. */
const LOCATING = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

export interface GitOptions {
  input?: string;
  env?: Record<string, string>;
  timeoutMs?: number;
}

let program: string | undefined;

/** Runs git in a directory, in English, and without a prompt for a password. */
export function tryGit(dir: string, args: string[], { input, env, timeoutMs = 3_600_000 }: GitOptions = {}): Output {
  program ??= findProgram("git");
  if (!program) throw new Error(`Cannot find git (install it with "${installCommand("git")}")`);
  const unset = LOCATING.filter((name) => name in process.env && !env?.[name]).flatMap((name) => ["-u", name]);
  const argv = [...unset.length ? ["/usr/bin/env", ...unset] : [], program, "-C", dir, ...args];
  return run(argv, { input, timeoutMs, env: { ...process.env, LANGUAGE: "C", GIT_TERMINAL_PROMPT: "0", ...env } });
}

/** The output of a git command that must succeed, without its last line break. */
export function git(dir: string, args: string[], options?: GitOptions): string {
  const { ok, stdout, stderr } = tryGit(dir, args, options);
  if (!ok) {
    throw new Error(
      `git ${args.find((word) => /^[a-z-]{3,}$/.test(word) && word[0] !== "-")} failed: ${stderr.trim()}`,
    );
  }
  return stdout.replace(/\n$/, "");
}

/** The items of output that `-z` has separated. */
export function splitAtNul(output: string): string[] {
  return output.split("\0").filter(Boolean);
}

/** The commit that a name stands for, if any. */
export function commitOf(dir: string, name: string): string | undefined {
  return tryGit(dir, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`]).stdout.trim() ||
    undefined;
}

export interface Repo {
  /** The git directory that all its worktrees share. */
  gitDir: string;
  /** The main checkout or, in a bare repository, the folder that stands for it. */
  dir: string;
  bare: boolean;
  /** With "origin" first. */
  remotes: string[];
  /** The user's own list of files to ignore. */
  excludesFile: string;
}

/** The repository that a directory belongs to. */
export function openRepo(start: string): Repo {
  const found = tryGit(start, ["rev-parse", "--git-common-dir"]);
  if (!found.ok) throw new Error(`Cannot use ${tilde(start)}: ${found.stderr.trim().replace(/^fatal: /, "")}`);
  const gitDir = realPath(resolve(realPath(start), found.stdout.replace(/\n$/, "")));
  const keys = "^(core\\.(bare|worktree|excludesfile)|remote\\..*\\.url)$";
  const settings = new Map(
    splitAtNul(tryGit(gitDir, ["config", "-z", "--get-regexp", keys]).stdout).map((item) =>
      item.split(/\n(.*)/s) as [string, string]
    ),
  );
  const bare = settings.get("core.bare") === "true";
  const isHidden = basename(gitDir).startsWith(".");
  return {
    gitDir,
    // A submodule's git directory is not inside its checkout.
    dir: resolve(gitDir, settings.get("core.worktree") ?? (isHidden ? dirname(gitDir) : gitDir)),
    bare,
    remotes: [...settings.keys()].flatMap((key) => key.match(/^remote\.(.*)\.url$/)?.[1] ?? [])
      .sort((a, b) => Number(b === "origin") - Number(a === "origin")),
    excludesFile: expandHome(settings.get("core.excludesfile") ?? `${xdg("XDG_CONFIG_HOME", ".config")}/git/ignore`),
  };
}

export interface Worktree {
  path: string;
  head: string;
  /** Absent if its HEAD is detached. */
  branch?: string;
  isMain: boolean;
  /** The reason, if it is locked. */
  locked?: string;
}

/** The registered worktrees, the main checkout first. A bare repository has none of that kind. */
export function listWorktrees(repo: Repo): Worktree[] {
  return git(repo.gitDir, ["worktree", "list", "--porcelain"]).trimEnd().split("\n\n").map((block, index) => {
    const field = (name: string): string | undefined => block.match(new RegExp(`^${name}(?: |$)(.*)`, "m"))?.[1];
    const isMain = index === 0;
    return {
      path: isMain ? repo.dir : field("worktree")!,
      head: field("HEAD") ?? "",
      branch: field("branch")?.replace("refs/heads/", ""),
      isMain,
      locked: field("locked"),
    };
  }).filter(({ isMain }) => !(isMain && repo.bare));
}

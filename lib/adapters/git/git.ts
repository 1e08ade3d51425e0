/** git: a repository, its worktrees and its refs. */
import { basename, dirname, join, resolve } from "node:path";
import process from "node:process";
import { listDir, readText, realPath } from "../../basics/files.ts";
import { composed, expandHome, tilde, xdg } from "../../basics/paths.ts";
import { type Environment, findProgram, installCommand, type Output, run } from "../../basics/programs.ts";
import { OLDEST_FULL_GIT, refuseOldVersion } from "../../basics/versions.ts";
import { HOUR_MS, MINUTE_MS } from "../../rules/duration.ts";

/** A git hook passes these on, and they would point every command at its own checkout. */
const LOCATING = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

/** These commands read a few small files and run no hook. Others may run the user's hooks, or copy a large tree. */
const LOOK_UPS = ["rev-parse", "config", "symbolic-ref", "show-ref", "check-ref-format"];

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

/** Where git runs: in a directory, or in a repository as a whole. */
export type GitPlace = string | Repo;

export interface GitOptions {
  input?: string;
  env?: Record<string, string>;
  /** git settings for this one command. They win over the user's. */
  settings?: Record<string, string>;
  timeoutMs?: number;
}

let program: string | undefined;

/** The command and environment that run git in English, and without a prompt for a password. */
export function gitCommand(
  place: GitPlace,
  args: string[],
  { env, settings = {} }: GitOptions = {},
): { argv: string[]; env: Environment } {
  program ??= findProgram("git");
  if (!program) throw new Error(`Cannot find git (install it with "${installCommand("git")}")`);
  const inherited = LOCATING.filter((name) => name in process.env && !env?.[name]);
  const unset = inherited.length ? ["/usr/bin/env", ...inherited.flatMap((name) => ["-u", name])] : [];
  const overrides = Object.entries(settings).flatMap(([key, value]) => ["-c", `${key}=${value}`]);
  return {
    argv: [...unset, program, ...wordsFor(place), ...overrides, ...args],
    env: { ...process.env, LANGUAGE: "C", GIT_TERMINAL_PROMPT: "0", ...env },
  };
}

function wordsFor(place: GitPlace): string[] {
  if (typeof place === "string") return ["-C", place];
  // A remote's relative path, and a relative folder of hooks, start from the main checkout.
  return ["-C", place.dir, `--git-dir=${place.gitDir}`];
}

/** Runs git, which may fail. */
export function tryGit(place: GitPlace, args: string[], options: GitOptions = {}): Output {
  const { argv, env } = gitCommand(place, args, options);
  const command = args.find((word) => !word.startsWith("-")) ?? "";
  const { input, timeoutMs = LOOK_UPS.includes(command) ? MINUTE_MS : HOUR_MS } = options;
  return run(argv, { env, input, timeoutMs });
}

/** The output of a git command that must succeed, without its last line break. */
export function git(place: GitPlace, args: string[], options?: GitOptions): string {
  const { ok, stdout, stderr } = tryGit(place, args, options);
  if (ok) return stdout.replace(/\n$/, "");
  const command = args.find((word) => /^[a-z][a-z-]{2,}$/.test(word));
  throw new Error(`git ${command} failed: ${stderr.trim()}`);
}

/** The lines of a git command that must succeed. */
export function gitLines(place: GitPlace, args: string[], options?: GitOptions): string[] {
  return git(place, args, options).split("\n").filter(Boolean);
}

/** The items of output that `-z` has separated. */
export function splitAtNul(output: string): string[] {
  return output.split("\0").filter(Boolean);
}

/** The commit that a name stands for, if any. */
export function commitOf(place: GitPlace, name: string): string | undefined {
  const { stdout } = tryGit(place, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`]);
  return stdout.trim() || undefined;
}

/** Throws if git is too old for `user`, which needs more of it than a plain worktree does. */
export function requireFullGit(user: string): void {
  refuseOldVersion("git", { oldest: OLDEST_FULL_GIT, user });
}

/** The repository that a directory belongs to. */
export function openRepo(start: string): Repo {
  refuseOldVersion("git");
  const found = tryGit(start, ["rev-parse", "--git-common-dir"]);
  if (!found.ok) throw new Error(`Cannot use ${tilde(start)}: ${found.stderr.trim().replace(/^fatal: /, "")}`);
  const gitDir = realPath(resolve(realPath(start), found.stdout.replace(/\n$/, "")));
  const settings = readGitSettings(gitDir);
  const bare = settings.get("core.bare") === "true";
  const remotes = [...settings.keys()].flatMap((key) => key.match(/^remote\.(.*)\.url$/)?.[1] ?? []);
  // A submodule's git directory names its checkout.
  const named = settings.get("core.worktree");
  return {
    gitDir,
    dir: named ? composed(resolve(gitDir, named)) : mainDirOf(gitDir, { start, bare }),
    bare,
    remotes: remotes.sort((a, b) => Number(b === "origin") - Number(a === "origin")),
    excludesFile: expandHome(settings.get("core.excludesfile") ?? `${xdg("XDG_CONFIG_HOME", ".config")}/git/ignore`),
  };
}

function readGitSettings(gitDir: string): Map<string, string> {
  const keys = "^(core\\.(bare|worktree|excludesfile)|remote\\..*\\.url)$";
  const { stdout } = tryGit(gitDir, ["--git-dir=.", "config", "-z", "--get-regexp", keys]);
  return new Map(
    splitAtNul(stdout).map((item) => {
      const [key, ...value] = item.split("\n");
      return [key, value.join("\n")];
    }),
  );
}

function mainDirOf(gitDir: string, { start, bare }: { start: string; bare: boolean }): string {
  const isHidden = basename(gitDir).startsWith(".");
  if (isHidden) return dirname(gitDir);
  if (bare) return gitDir;
  // With --separate-git-dir, nothing leads from the git directory to its checkout, so only a call from there finds it.
  const [ownGitDir, top] = tryGit(start, ["rev-parse", "--absolute-git-dir", "--show-toplevel"]).stdout.split("\n");
  return composed(ownGitDir) === gitDir && top ? composed(top) : gitDir;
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

/** The registered worktrees, the main checkout first. A bare repository has no main checkout. */
export function listWorktrees(repo: Repo): Worktree[] {
  const blocks = git(repo, ["worktree", "list", "--porcelain"]).trimEnd().split("\n\n");
  const locks = readLocks(repo);
  const trees = blocks.map((block, index) => {
    const field = (name: string): string | undefined => block.match(new RegExp(`^${name}(?: |$)(.*)`, "m"))?.[1];
    const isMain = index === 0;
    return {
      path: isMain ? repo.dir : composed(field("worktree") ?? ""),
      head: field("HEAD") ?? "",
      branch: field("branch")?.replace("refs/heads/", ""),
      isMain,
      locked: field("locked") ?? locks.get(field("worktree") ?? ""),
    };
  });
  return repo.bare ? trees.slice(1) : trees;
}

/** The reason for each lock, by its worktree's path. git lists locks only from 2.31 on. */
function readLocks({ gitDir }: Repo): Map<string, string> {
  const locks = new Map<string, string>();
  const folder = join(gitDir, "worktrees");
  for (const name of listDir(folder)) {
    const reason = readText(join(folder, name, "locked"));
    if (reason === undefined) continue;
    const link = readText(join(folder, name, "gitdir"));
    if (link) locks.set(dirname(link.trimEnd()), reason.trim());
  }
  return locks;
}

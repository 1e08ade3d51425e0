/** `git worktree add`, in repositories as people have them. */
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import {
  git,
  type GitOptions,
  type GitPlace,
  type Repo,
  requireFullGit,
  splitAtNul,
  tryGit,
} from "../../lib/adapters/git/git.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { readText, removeFile } from "../../lib/basics/files.ts";
import { NoAnswer, type Output } from "../../lib/basics/programs.ts";
import { adminDirOf, linkedAdminDir } from "./admin.ts";

/** The reason that git itself puts in a worktree's lock while it makes the worktree. */
export const INITIALIZING = "initializing";
/** git-crypt looks for its key in the admin directory, and a new worktree's has none. */
export const GIT_CRYPT = "git-crypt";

interface AddOptions extends GitOptions {
  /** The checkout whose sparse patterns the worktree gets. The default is the main checkout. */
  like?: string;
}

/**
 * Runs `git worktree add` with these words, which must name `path`. If it throws, there is no worktree.
 * The result is what a failed post-checkout hook said: such a hook often needs the setup, which is still to come.
 */
export function checkOutWorktree(repo: Repo, path: string, words: string[], options?: AddOptions): string | undefined {
  if (existsSync(join(repo.gitDir, GIT_CRYPT))) return checkOutEncrypted(repo, path, words, options);
  const { ok, stderr } = tryAdding(options?.like ?? repo, path, words, options);
  if (ok) return undefined;
  // When the checkout itself fails, git takes the worktree away again.
  if (!linkedAdminDir(path)) throw new Error(`git cannot make the worktree: ${stderr.trim()}`);
  return stderr.trim();
}

/** git exits with its hook's status. After a hook's 127, for a program that is missing, git seems not to have started. */
function tryAdding(place: GitPlace, path: string, words: string[], options?: GitOptions): Output {
  try {
    return tryGit(place, ["worktree", "add", "--quiet", ...words], options);
  } catch (error) {
    const admin = linkedAdminDir(path);
    // git keeps a worktree locked until its files are all there.
    const isComplete = !!admin && !existsSync(join(admin, "locked"));
    if (!(error instanceof NoAnswer) || !isComplete) throw error;
    return { ok: false, stdout: "", stderr: error.message.replace(/^Cannot run git: /, "") };
  }
}

function checkOutEncrypted(repo: Repo, path: string, words: string[], options?: AddOptions): string | undefined {
  requireFullGit("a worktree with git-crypt");
  const flags = ["--quiet", "--no-checkout", "--lock", `--reason=${INITIALIZING}`];
  git(options?.like ?? repo, ["worktree", "add", ...flags, ...words], options);
  const admin = adminDirOf(path);
  symlinkSync(`../../${GIT_CRYPT}`, join(admin, GIT_CRYPT));
  const filled = tryGit(path, ["reset", "--quiet", "--hard", "--no-recurse-submodules"], options);
  if (!filled.ok) {
    git(repo, ["worktree", "remove", "--force", "--force", path]);
    throw new Error(`git cannot make the worktree: ${filled.stderr.trim()}`);
  }
  if (readText(join(admin, "locked"))?.trim() === INITIALIZING) removeFile(join(admin, "locked"));
  // With nothing to change, this only runs the hook.
  const { ok, stderr } = tryGit(path, ["checkout", "--quiet"], options);
  return ok ? undefined : stderr.trim();
}

/** The submodules that git can check out. It stops at a repository that was committed without a `.gitmodules` entry. */
export function submodulesOf(checkout: string): string[] {
  if (!existsSync(join(checkout, ".gitmodules"))) return [];
  const entries = tryGit(checkout, ["config", "-z", "--file=.gitmodules", "--get-regexp", "^submodule\\..*\\.path$"]);
  if (entries.stderr.includes("fatal:")) throw new Error(`Cannot read .gitmodules: ${entries.stderr.trim()}`);
  const named = splitAtNul(entries.stdout).map((entry) => entry.slice(entry.indexOf("\n") + 1));
  const staged = splitAtNul(git(checkout, ["ls-files", "-z", "--stage"]));
  return staged.flatMap((entry) => entry.match(/^160000 .*?\t(.*)/s)?.[1] ?? []).filter((path) => named.includes(path));
}

/** Checks out the submodules that are not there yet. An update of the others could move one that the user works in. */
export function checkOutSubmodules(path: string): void {
  const missing = submodulesOf(path).filter((submodule) => !existsSync(join(path, submodule, ".git")));
  if (!missing.length) return;
  warn("Checking out submodules");
  git(path, ["submodule", "update", "--quiet", "--init", "--recursive", "--", ...missing]);
}

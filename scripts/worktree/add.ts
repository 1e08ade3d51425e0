/** Has git make a worktree, or finds the one that it has. */
import { existsSync, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { commitOf, git, type Repo, splitAtNul, tryGit, type Worktree } from "../../lib/adapters/git/git.ts";
import { UsageError, warn } from "../../lib/basics/cli/errors.ts";
import { fileSize, listDir, readText, removeFile, resolveExistingPart, writeAtomic } from "../../lib/basics/files.ts";
import { isWithin, tilde } from "../../lib/basics/paths.ts";
import { waitFor } from "../../lib/basics/wait.ts";

const FETCH_MS = 5000;

export interface WorktreeRequest {
  name: string;
  /** Where the user is. A new branch begins at its HEAD. */
  cwd: string;
  from?: string;
  pr?: string;
}

/** Where a worktree of that name goes. It throws unless the name is a branch's, and stays in the folder. */
export function pathFor(repo: Repo, folder: string, name: string): string {
  const isPlain = /^\w[\w-]*$/.test(name);
  if (
    /^(-|HEAD$|@$)/.test(name) || /\p{Cc}/u.test(name) ||
    (!isPlain && !tryGit(repo.gitDir, ["check-ref-format", `refs/heads/${name}`]).ok)
  ) {
    throw new UsageError(`"${name}" is not a valid name for a branch, such as "fix-login" or "feat/x"`);
  }
  const path = join(folder, name);
  if (resolveExistingPart(path) !== path) {
    throw new Error(`Cannot use "${name}": a link leads ${tilde(path)} out of its folder`);
  }
  return path;
}

/** The worktree that has the branch, or is at the path. */
export function existing(trees: Worktree[], name: string, path: string): Worktree | undefined {
  const present = trees.filter((tree) => existsSync(join(tree.path, ".git")));
  return present.find(({ branch }) => branch === name) ?? present.find((tree) => tree.path === path);
}

/** Makes the worktree. If it also made the branch, it returns the commit that the branch began at. */
export function addWorktree(
  repo: Repo,
  trees: Worktree[],
  folder: string,
  path: string,
  request: WorktreeRequest,
): string | undefined {
  const { name } = request;
  const outer = trees.find((tree) => !tree.isMain && tree.path !== path && isWithin(path, tree.path));
  if (outer) throw new Error(`Cannot use "${name}": it would be inside the worktree ${tilde(outer.path)}`);
  if (listDir(path).length) {
    throw new Error(`Cannot use "${name}": ${tilde(path)} is there, and is no worktree (move it away)`);
  }
  const start = startOf(repo, request);
  // One whose folder was deleted still holds its branch.
  for (const stale of trees.filter((tree) => tree.branch === name || (tree.branch && tree.path === path))) {
    git(repo.gitDir, ["worktree", "remove", stale.path]);
  }
  const words = start ? ["--no-track", "-b", name, "--", path, start.commit] : ["--", path, name];
  git(repo.gitDir, ["worktree", "add", "--quiet", ...words]);
  if (start?.remote) {
    git(repo.gitDir, ["config", `branch.${name}.remote`, start.remote]);
    git(repo.gitDir, ["config", `branch.${name}.merge`, `refs/heads/${name}`]);
  }
  const isInCheckout = !repo.bare && folder !== repo.dir && isWithin(folder, repo.dir);
  if (isInCheckout && !existsSync(join(folder, ".gitignore"))) writeAtomic(join(folder, ".gitignore"), "*\n", 0o644);
  return start?.isNew ? start.commit : undefined;
}

/** Where the branch is to begin; `undefined` if it exists. */
function startOf(
  repo: Repo,
  { name, cwd, from, pr }: WorktreeRequest,
): { commit: string; remote?: string; isNew?: boolean } | undefined {
  if (commitOf(repo.gitDir, `refs/heads/${name}`)) {
    if (from || pr) warn(`The branch ${name} exists, so ${from ? "--from" : "--pr"} does not apply`);
    return undefined;
  }
  if (pr) return { commit: fetchPullRequest(repo, pr) };
  if (!from && repo.remotes.length) {
    fetchBranch(repo, name);
    const found = repo.remotes.flatMap((remote) => {
      const commit = commitOf(repo.gitDir, `refs/remotes/${remote}/${name}`);
      return commit ? { commit, remote } : [];
    });
    if (found.length === 1 || found[0]?.remote === "origin") return found[0];
    if (found.length) {
      throw new Error(`Several remotes have ${name}; choose one, as in --from ${found[0].remote}/${name}`);
    }
  }
  const commit = commitOf(cwd, from ?? "HEAD");
  if (!commit) {
    throw new Error(
      from ? `Cannot start from "${from}": there is no such commit` : "The repository has no commit to start from yet",
    );
  }
  return { commit, isNew: true };
}

function fetchBranch({ gitDir, remotes: [remote] }: Repo, name: string): void {
  const refspec = `+refs/heads/${name}:refs/remotes/${remote}/${name}`;
  try {
    const { ok, stderr } = tryGit(gitDir, ["fetch", "--quiet", "--no-tags", "--", remote, refspec], {
      timeoutMs: FETCH_MS,
    });
    if (ok || /couldn't find remote ref/i.test(stderr)) return;
  } catch {
    // It did not answer in time.
  }
  warn(`Cannot ask ${remote} whether it has ${name}; going by what was last fetched`);
}

function fetchPullRequest({ gitDir, remotes }: Repo, number: string): string {
  let reason = "the repository has no remote";
  // In a fork, pull requests are the upstream repository's.
  const remote = remotes.includes("upstream") ? "upstream" : remotes[0];
  for (const kind of remote ? ["pull", "merge-requests"] : []) {
    const ref = `refs/remotes/${remote}/pr/${number}`;
    const { ok, stderr } = tryGit(gitDir, [
      "fetch",
      "--quiet",
      "--no-tags",
      "--",
      remote,
      `+refs/${kind}/${number}/head:${ref}`,
    ], { timeoutMs: 300_000 });
    if (ok) return commitOf(gitDir, ref)!;
    if (kind === "pull") reason = stderr.trim();
  }
  throw new Error(`Cannot fetch pull request ${number}: ${reason}`);
}

/** Clears away what git left when it was killed while making this worktree. Anything of the user's is set aside. */
export async function clearUnfinished(repo: Repo, path: string, name: string): Promise<void> {
  const admins = listDir(join(repo.gitDir, "worktrees")).map((id) => join(repo.gitDir, "worktrees", id));
  const isUnfinished = (admin: string): boolean => {
    const link = readText(join(admin, "gitdir"))?.trim();
    return readText(join(admin, "locked"))?.trim() === "initializing" &&
      (!link || resolve(admin, link) === join(path, ".git"));
  };
  // If only we were killed, git is still at it.
  const isDone = await waitFor(() => !admins.some(isUnfinished), 2000, 100);
  removeFile(join(repo.gitDir, "refs/heads", `${name}.lock`));
  if (isDone) return;
  for (const admin of admins.filter(isUnfinished)) rmSync(admin, { recursive: true });
  removeFile(join(path, ".git"));
  if (!listDir(path).length || !holdsWork(repo, path, name)) return rmSync(path, { recursive: true, force: true });
  const aside = `${path}.unfinished-${Date.now()}`;
  renameSync(path, aside);
  warn(`What was in the unfinished worktree is now in ${tilde(aside)}`);
}

function holdsWork({ gitDir }: Repo, path: string, name: string): boolean {
  const env = { GIT_DIR: gitDir, GIT_WORK_TREE: path, GIT_INDEX_FILE: join(gitDir, "claude-tmux.index") };
  try {
    git(path, ["read-tree", `refs/heads/${name}`], { env });
    return splitAtNul(git(path, ["ls-files", "-z", "--others", "--modified"], { env })).some((file) =>
      fileSize(join(path, file))
    );
  } finally {
    removeFile(env.GIT_INDEX_FILE);
  }
}

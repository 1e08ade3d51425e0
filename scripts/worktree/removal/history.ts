/** What a removal would take out of git: commits that only the worktree's reflog or refs hold, and staged files. */
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { git, gitLines, type Repo, splitAtNul, tryGit } from "../../../lib/adapters/git/git.ts";
import { ifPresent, listDir, removeFile } from "../../../lib/basics/files.ts";
import { commitsOnlyIn, pastTipsOf } from "../branches.ts";
import { sha256 } from "../hashes.ts";
import type { SavedWorktree } from "./saved.ts";

const COMMIT_ID = /\b(?:[0-9a-f]{64}|[0-9a-f]{40})\b/g;
/** The entries of an admin directory that can name commits. */
const NAMES_COMMITS = /^(logs|refs|rebase-merge|rebase-apply|sequencer|[A-Z_]*HEAD|MERGE_AUTOSTASH)$/;
/** The entries of an admin directory that hold nothing of the user's but the names of commits. */
const BOOKKEEPING =
  /^([A-Z_]*HEAD|AUTO_MERGE|MERGE_RR|COMMIT_EDITMSG|commondir|gitdir|locked|logs|refs|reftable|index|sharedindex\..*|gc\.log|fsmonitor--daemon.*|git-crypt|claude-tmux\..*)$/;
const IDENTITY = { "user.name": "claude-tmux-kit", "user.email": "", "commit.gpgSign": "false" };

/** A hash that changes with any commit, switch or staging in the worktree. */
export function stampOf(admin: string): string {
  const hashOf = (name: string): string => sha256(ifPresent(() => readFileSync(join(admin, name))) ?? "");
  return sha256(["HEAD", "index", "logs/HEAD", "reftable/tables.list"].map(hashOf).join());
}

/** The entries of an admin directory that are not known to be bookkeeping, such as its submodules' repositories. */
export function unknownAdminEntries(admin: string): string[] {
  return listDir(admin).filter((name) => !BOOKKEEPING.test(name));
}

/** The tips of the history that no branch, tag or remote would hold without this worktree and, if it goes too, its branch. */
export function commitsAtRisk(
  repo: Repo,
  saved: SavedWorktree,
  { deletesBranch }: { deletesBranch: boolean },
): string[] {
  const { admin, head, branch } = saved;
  const named = new Set([head, ...commitsNamedIn(admin)]);
  // The usual case: the worktree has only ever been at the commit that its branch keeps.
  if (branch && !deletesBranch && named.size === 1) return [];
  // A branch's reflog stays or goes with the branch.
  const pastTips = branch ? pastTipsOf(repo, `refs/heads/${branch}`) : [];
  const going = new Set([...named, ...deletesBranch ? pastTips : []]);
  const surviving = [...deletesBranch ? [`--exclude=${branch}`] : [], "--branches", "--tags", "--remotes"];
  const lost = commitsOnlyIn(repo, [...going], deletesBranch ? [] : pastTips, ["--not", ...surviving]);
  return lost.filter((commit) => going.has(commit));
}

function commitsNamedIn(admin: string): string[] {
  const texts = listDir(admin).filter((name) => NAMES_COMMITS.test(name)).flatMap((name) => textsIn(join(admin, name)));
  if (existsSync(join(admin, "reftable"))) {
    // This format is binary, so git has to read it.
    const ownRefs = ["refs/worktree", "refs/bisect", "refs/rewritten"];
    texts.push(git(admin, ["--git-dir=.", "rev-list", "--walk-reflogs", "HEAD", "--"]));
    texts.push(git(admin, ["--git-dir=.", "for-each-ref", "--format=%(objectname)", ...ownRefs]));
  }
  return texts.flatMap((text) => text.match(COMMIT_ID) ?? []).filter((id) => /[^0]/.test(id));
}

function textsIn(path: string): string[] {
  if (!lstatSync(path).isDirectory()) return [readFileSync(path, "utf8")];
  return listDir(path).flatMap((name) => textsIn(join(path, name)));
}

/** Points the saved worktree's ref at a commit that has its staged files, and has these commits among its ancestors. */
export function anchor(repo: Repo, { admin, head, ref }: SavedWorktree, commits: string[]): void {
  const tree = tryGit(admin, ["--git-dir=.", "write-tree"]).stdout.trim() || treeOfEntries(admin) || `${head}^{tree}`;
  const tips = commits.length > 1 ? gitLines(repo, ["merge-base", "--independent", ...commits]) : commits;
  const parents = [...new Set([head, ...tips])].flatMap((commit) => ["-p", commit]);
  const commit = git(repo, ["commit-tree", ...parents, "-m", "Staged files", tree], { settings: IDENTITY });
  git(repo, ["update-ref", ref, commit]);
}

/**
 * A tree for an index of which git makes none, because it has conflicts or is locked. A side of a conflict is named
 * `file~stage`. The result is empty if the index cannot be read.
 */
function treeOfEntries(admin: string): string {
  const listed = tryGit(admin, ["--git-dir=.", "ls-files", "--stage", "-z"]);
  if (!listed.ok) return "";
  const entries = splitAtNul(listed.stdout).map((entry) => entry.replace(/^(\d+ \w+) ([1-3])\t(.*)/s, "$1 0\t$3~$2"));
  const env = { GIT_INDEX_FILE: join(admin, "claude-tmux.index") };
  const options = { env, settings: { "core.splitIndex": "false" } };
  const input = entries.map((entry) => `${entry}\0`).join("");
  try {
    git(admin, ["--git-dir=.", "update-index", "-z", "--index-info"], { ...options, input });
    return git(admin, ["--git-dir=.", "write-tree"], options);
  } finally {
    removeFile(env.GIT_INDEX_FILE);
  }
}

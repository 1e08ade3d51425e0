/** Questions about branches and commits. Where the answer would allow a deletion, doubt gives a no. */
import { commitOf, git, gitLines, type GitPlace, type Repo, splitAtNul, tryGit } from "../../lib/adapters/git/git.ts";

const MAX_CANDIDATES = 50;
/** More paths than this might not fit on a command line. */
const MAX_PATHS = 500;
/** Every diff needs this. Even git's plumbing hides a submodule that has `ignore = all` in `.gitmodules`. */
export const WITH_SUBMODULES = "--ignore-submodules=none";

/** The branch that is checked out there; empty if HEAD is detached. */
export function branchAt(place: GitPlace): string {
  return targetOfRef(place, "HEAD").replace(/^refs\/heads\//, "");
}

function targetOfRef(place: GitPlace, ref: string): string {
  return tryGit(place, ["symbolic-ref", "--quiet", ref]).stdout.trim();
}

/** The commit of a local branch, if there is one. A tag of the same name does not count. */
export function tipOf(place: GitPlace, branch: string): string | undefined {
  return commitOf(place, `refs/heads/${branch}`);
}

/** Whether `commit` is `tip` or one of its ancestors. */
export function containsCommit(place: GitPlace, tip: string, commit: string): boolean {
  return tip === commit || tryGit(place, ["merge-base", "--is-ancestor", commit, tip]).ok;
}

/** The commits that `heads` have and `others` lack, newest first. `flags` are those of `git rev-list`. */
export function commitsOnlyIn(place: GitPlace, heads: string[], others: string[], flags: string[] = []): string[] {
  const input = [...heads, ...others.map((commit) => `^${commit}`)].map((line) => `${line}\n`).join("");
  // An old commit that was noted may since have been collected.
  return gitLines(place, ["rev-list", "--ignore-missing", "--stdin", ...flags], { input });
}

/** The messages of the commits that `head` has and `others` lack, oldest first, without those of merges. */
export function messagesOnlyIn(place: GitPlace, head: string, others: string[]): string[] {
  const flags = ["--reverse", "--no-merges", "--no-commit-header", "--encoding=UTF-8", "--format=%B%x00"];
  const output = git(place, ["rev-list", ...flags, head, "--not", ...others, "--"]);
  return output.split("\0").map((message) => message.trim()).filter(Boolean);
}

/** Every commit that a ref has stood at, as far back as git has logged that. */
export function pastTipsOf(place: GitPlace, ref: string): string[] {
  return tryGit(place, ["rev-list", "--walk-reflogs", ref, "--"]).stdout.split("\n").filter(Boolean);
}

/** The local branch that work usually lands on: the remote's default branch, or else main or master. */
export function defaultBranch(repo: Repo): string | undefined {
  const prefix = `refs/remotes/${repo.remotes[0]}/`;
  const ofRemote = repo.remotes.length ? targetOfRef(repo, `${prefix}HEAD`).slice(prefix.length) : "";
  return [ofRemote, "main", "master"].find((branch) => branch && tipOf(repo, branch));
}

/** The refs that finished work may be merged into: the main checkout's branch, main, master and the remote's default. */
export function mainlines(repo: Repo): string[] {
  const [remote] = repo.remotes;
  const ofRemote = remote ? targetOfRef(repo, `refs/remotes/${remote}/HEAD`) : "";
  const usual = ["main", "master"].flatMap((name) => [`refs/heads/${name}`, `refs/remotes/${remote}/${name}`]);
  return [...new Set([targetOfRef(repo, "HEAD"), ofRemote, ...usual])].filter((ref) => ref && commitOf(repo, ref));
}

/** Whether the commit is in one of the refs, as it is or squashed or rebased. */
export function isMerged(repo: Repo, commit: string, refs: string[]): boolean {
  return refs.some((ref) => isMergedInto(repo, commit, ref));
}

function isMergedInto(repo: Repo, commit: string, ref: string): boolean {
  const base = tryGit(repo, ["merge-base", ref, commit]).stdout.trim();
  if (!base) return false;
  if (base === commit) return true;
  const files = changedFiles(repo, base, commit);
  if (!files.length) return false;
  const paths = ["--", ...files.length > MAX_PATHS ? [] : files];
  // The mainline may have changed those files again since, so each commit that touched them is tried.
  const touching = gitLines(repo, ["--literal-pathspecs", "rev-list", "--reverse", `${base}..${ref}`, ...paths]);
  const candidates = new Set([...touching.slice(0, MAX_CANDIDATES), ...touching.slice(-1)]);
  const hasSameFiles = (candidate: string): boolean =>
    tryGit(repo, ["--literal-pathspecs", "diff-tree", WITH_SUBMODULES, "-r", "--quiet", candidate, commit, ...paths])
      .ok;
  return [...candidates].some((candidate) => hasSameFiles(candidate) || addsNothing(repo, commit, candidate));
}

/** Whether merging the commit would leave `tip` as it is. Before git 2.38, the answer is always no. */
function addsNothing(repo: Repo, commit: string, tip: string): boolean {
  const merged = tryGit(repo, ["merge-tree", "--write-tree", tip, commit]);
  return merged.ok && merged.stdout.trim() === git(repo, ["rev-parse", `${tip}^{tree}`]);
}

/** The files that differ between two commits. A renamed file counts under both of its names. */
export function changedFiles(place: GitPlace, from: string, to: string): string[] {
  return splitAtNul(git(place, ["diff-tree", WITH_SUBMODULES, "-r", "-z", "--name-only", from, to]));
}

/** Whether a ref of these kinds, such as "--remotes", has the commit. */
export function isReached(repo: Repo, commit: string, ...kinds: string[]): boolean {
  return !git(repo, ["rev-list", "-n", "1", commit, "--not", ...kinds]);
}

/** The start of a commit's id, as the user is shown it. */
export function shortCommit(commit: string): string {
  return commit.slice(0, 10);
}

/** Whether a branch's commits are safe without it. In doubt, they are not. */
import { commitOf, git, type Repo, splitAtNul, tryGit } from "../../lib/adapters/git/git.ts";

const MAX_CANDIDATES = 50;

/** The refs that finished work is merged into: the main checkout's branch, and the remote's default one. */
export function mainlines({ gitDir, remotes }: Repo): string[] {
  const target = (ref: string): string => tryGit(gitDir, ["symbolic-ref", "--quiet", ref]).stdout.trim();
  const remote = remotes.length ? target(`refs/remotes/${remotes[0]}/HEAD`) : "";
  const usual = ["main", "master"].flatMap((name) => [`refs/heads/${name}`, `refs/remotes/${remotes[0]}/${name}`]);
  return [...new Set([target("HEAD"), remote, ...usual])].filter((ref) => ref && commitOf(gitDir, ref));
}

/** Whether the commit is in one of the refs, as it is or squashed or rebased. */
export function isMerged({ gitDir }: Repo, commit: string, into: string[]): boolean {
  return into.some((ref) => {
    const base = tryGit(gitDir, ["merge-base", ref, commit]).stdout.trim();
    if (!base || base === commit) return !!base;
    const files = splitAtNul(git(gitDir, ["diff", "-z", "--name-only", "--no-renames", base, commit]));
    if (!files.length) return false;
    const on = (
      ...args: string[]
    ): string[] => ["--literal-pathspecs", ...args, "--", ...files.length > 500 ? [] : files];
    // The mainline may have changed those files again since, so each commit that touched them is tried.
    const candidates = git(gitDir, on("rev-list", "--reverse", `${base}..${ref}`)).split("\n").filter(Boolean);
    return [...new Set([...candidates.slice(0, MAX_CANDIDATES), ...candidates.slice(-1)])].some((candidate) => {
      if (tryGit(gitDir, on("diff", "--quiet", candidate, commit)).ok) return true;
      // This needs git 2.38. Merging the branch would add nothing.
      const merged = tryGit(gitDir, ["merge-tree", "--write-tree", candidate, commit]);
      return merged.ok && merged.stdout.trim() === git(gitDir, ["rev-parse", `${candidate}^{tree}`]);
    });
  });
}

/** Whether a ref of these kinds, such as "--remotes", has the commit. */
export function isReached({ gitDir }: Repo, commit: string, ...kinds: string[]): boolean {
  return !git(gitDir, ["rev-list", "-n", "1", commit, "--not", ...kinds]);
}

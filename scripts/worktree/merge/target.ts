/** The branch that a worktree lands on. */
import { gitLines, type Repo, type Worktree } from "../../../lib/adapters/git/git.ts";
import { readWorktree } from "../../../lib/adapters/store/worktrees.ts";
import { branchAt, containsCommit, defaultBranch, isMerged, pastTipsOf, tipOf } from "../branches.ts";

/** The branch that the worktree began from, or else the repository's default branch, or else the main checkout's. */
export function usualTarget(repo: Repo, tree: Worktree): string | undefined {
  return branchBegunFrom(repo, tree) ?? defaultBranch(repo) ?? (branchAt(repo) || undefined);
}

function branchBegunFrom(repo: Repo, { path, branch }: Worktree): string | undefined {
  const recorded = readWorktree(path)?.baseBranch;
  return recorded && recorded !== branch && tipOf(repo, recorded) ? recorded : undefined;
}

/** The usual target. It throws if that is a guess, by which another branch's commits would land too. */
export function requireTarget(repo: Repo, tree: Worktree, branch: string): string {
  const begunFrom = branchBegunFrom(repo, tree);
  if (begunFrom) return begunFrom;
  const guess = usualTarget(repo, tree);
  if (!guess) throw new Error(`Cannot tell where ${branch} should land (give --into BRANCH)`);
  const start = readWorktree(tree.path)?.base ?? pastTipsOf(repo, `refs/heads/${branch}`).at(-1);
  if (!start || !containsCommit(repo, tree.head, start) || isMerged(repo, start, [`refs/heads/${guess}`])) return guess;
  const other = branchesWith(repo, start).find((name) => !standsFor(repo, name, [branch, guess]));
  if (!other) return guess;
  throw new Error(
    `Cannot tell where ${branch} should land: it began from commits that ${other} has and ${guess} lacks (give --into BRANCH)`,
  );
}

/** The local and remote branches that have the commit. */
function branchesWith(repo: Repo, commit: string): string[] {
  const format = "--format=%(if)%(symref)%(then)%(else)%(refname:lstrip=2)%(end)";
  return gitLines(repo, ["for-each-ref", format, `--contains=${commit}`, "refs/heads", "refs/remotes"]);
}

/** Whether the name is one of those branches, here or on a remote, or is a pull request that was fetched. */
function standsFor({ remotes }: Repo, name: string, branches: string[]): boolean {
  const remote = remotes.find((remote) => name.startsWith(`${remote}/`));
  if (!remote) return branches.includes(name);
  const onRemote = name.slice(remote.length + 1);
  return branches.includes(onRemote) || /^pr\/\d+$/.test(onRemote);
}

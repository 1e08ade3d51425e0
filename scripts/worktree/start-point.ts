/** Where a new worktree's branch begins: at a pull request, at a remote's branch, or at a local commit. */
import { commitOf, type Repo, tryGit } from "../../lib/adapters/git/git.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { tipOf } from "./branches.ts";
import { fetchRef, fetchTip, trackingRef } from "./remotes.ts";

/** The remote is only asked in passing, so it gets little time. */
const ASK_REMOTE_MS = 5000;

export interface WorktreeRequest {
  name: string;
  /** Where the user is. A new branch begins at the HEAD there. */
  cwd: string;
  from?: string;
  pr?: string;
}

export type StartPoint =
  | { kind: "existing" }
  | { kind: "pull-request"; commit: string }
  | { kind: "remote"; commit: string; remote: string }
  /** `baseBranch` is the local branch that it begins from, if it begins from one. */
  | { kind: "new"; commit: string; baseBranch?: string };

/** Decides where the branch begins, fetching what that takes. */
export function findStartPoint(repo: Repo, { name, cwd, from, pr }: WorktreeRequest): StartPoint {
  if (tipOf(repo, name)) {
    if (from || pr) warn(`The branch ${name} exists, so ${from ? "--from" : "--pr"} does not apply`);
    return { kind: "existing" };
  }
  if (pr) return { kind: "pull-request", commit: fetchPullRequest(repo, pr) };
  const onRemote = from ? undefined : findOnRemote(repo, name);
  return onRemote ?? findLocalStart(cwd, from);
}

function findLocalStart(cwd: string, from: string | undefined): StartPoint {
  if (from === undefined) {
    const { ok, stdout } = tryGit(cwd, ["rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"]);
    if (!ok) throw new Error("The repository has no commit to start from yet");
    const [commit, ref] = stdout.split("\n");
    return { kind: "new", commit, baseBranch: ref.match(/^refs\/heads\/(.+)/)?.[1] };
  }
  const commit = commitOf(cwd, from);
  if (!commit) throw new Error(`Cannot start from "${from}": there is no such commit`);
  const ref = tryGit(cwd, ["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", from]).stdout;
  return { kind: "new", commit, baseBranch: ref.match(/^refs\/heads\/(.+)/)?.[1] };
}

function findOnRemote(repo: Repo, branch: string): StartPoint | undefined {
  if (!repo.remotes.length) return undefined;
  try {
    fetchTip(repo, { remote: repo.remotes[0], branch }, ASK_REMOTE_MS);
  } catch {
    warn(`Cannot ask ${repo.remotes[0]} whether it has ${branch}; going by what was last fetched`);
  }
  const found = repo.remotes.flatMap((remote) => {
    const commit = commitOf(repo, trackingRef({ remote, branch }));
    return commit ? { kind: "remote" as const, commit, remote } : [];
  });
  if (found.length > 1 && found[0].remote !== "origin") {
    throw new Error(`Several remotes have ${branch}; choose one, as in --from ${found[0].remote}/${branch}`);
  }
  return found.at(0);
}

function fetchPullRequest(repo: Repo, number: string): string {
  // In a fork, pull requests are the upstream repository's.
  const remote = repo.remotes.includes("upstream") ? "upstream" : repo.remotes.at(0);
  if (!remote) throw new Error(`Cannot fetch pull request ${number}: the repository has no remote`);
  const ref = `refs/remotes/${remote}/pr/${number}`;
  const fromGitHub = fetchRef(repo, remote, `+refs/pull/${number}/head:${ref}`);
  const isFetched = fromGitHub.ok || fetchRef(repo, remote, `+refs/merge-requests/${number}/head:${ref}`).ok;
  const commit = isFetched && commitOf(repo, ref);
  if (!commit) throw new Error(`Cannot fetch pull request ${number}: ${fromGitHub.stderr.trim()}`);
  return commit;
}

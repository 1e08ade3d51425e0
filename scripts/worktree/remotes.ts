/** Fetches from a remote and pushes to it, by commit id, and without touching any checkout. */
import { commitOf, type GitPlace, tryGit } from "../../lib/adapters/git/git.ts";
import type { Output } from "../../lib/basics/programs.ts";
import { MINUTE_MS } from "../../lib/rules/duration.ts";
import { containsCommit } from "./branches.ts";

export const NETWORK_TIMEOUT_MS = 5 * MINUTE_MS;
const MAX_FETCH_TRIES = 20;
/** Another git was fetching the same ref, or was in the middle of adding a worktree. */
const PASSING_FAILURE = /cannot lock ref|unable to update local ref|(bad object|failed to read) .*worktrees\//;

/** A branch of a remote. */
export interface RemoteBranch {
  remote: string;
  branch: string;
}

/** The local ref that follows a remote's branch. */
export function trackingRef({ remote, branch }: RemoteBranch): string {
  return `refs/remotes/${remote}/${branch}`;
}

/** Fetches one ref into another. */
export function fetchRef(place: GitPlace, remote: string, refspec: string, timeoutMs = NETWORK_TIMEOUT_MS): Output {
  // A "git pull" of the user's reads FETCH_HEAD, and their own refspecs may name local branches.
  const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune", "--refmap="];
  return tryGit(place, ["fetch", ...flags, "--", remote, refspec], { timeoutMs });
}

/** Fetches a branch, and returns its commit; `undefined` if the remote has no branch of that name. */
export function fetchTip(place: GitPlace, from: RemoteBranch, timeoutMs?: number): string | undefined {
  const fetch = (): Output =>
    fetchRef(place, from.remote, `+refs/heads/${from.branch}:${trackingRef(from)}`, timeoutMs);
  let result = fetch();
  for (let tries = 1; tries < MAX_FETCH_TRIES && PASSING_FAILURE.test(result.stderr); tries++) result = fetch();
  if (result.ok) return commitOf(place, trackingRef(from));
  if (/couldn't find remote ref/i.test(result.stderr)) return undefined;
  throw new Error(`Cannot fetch ${from.remote}: ${result.stderr.trim()}`);
}

/**
 * Moves a remote's branch from `tip` to `commit`, which must contain `tip`. The push fails if the branch is no longer at
 * `tip`: a plain push to a branch that was rewound meanwhile would put back the commits that someone took out.
 */
export function pushCommit(
  place: GitPlace,
  to: RemoteBranch,
  { commit, tip }: { commit: string; tip?: string },
): Output {
  if (tip && !containsCommit(place, commit, tip)) throw new Error(`Not pushing ${commit}: it does not contain ${tip}`);
  const ref = `refs/heads/${to.branch}`;
  const flags = ["--quiet", "--no-follow-tags", `--force-with-lease=${ref}:${tip ?? ""}`];
  return tryGit(place, ["push", ...flags, "--", to.remote, `${commit}:${ref}`]);
}

/** The locks of the worktree commands. Take them in this order: landing, worktree, repository. */
import type { Repo } from "../../lib/adapters/git/git.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { LockBusy, withLock } from "../../lib/basics/lock.ts";
import { DAY_MS, MINUTE_MS, SECOND_MS } from "../../lib/rules/duration.ts";
import { shortHash } from "../../lib/rules/text.ts";

type Work<T> = () => T | Promise<T>;

/** Merges and releases in one repository take turns, so that each is tested on top of the last. */
export function withLanding<T>(repo: Repo, work: Work<T>): Promise<T> {
  const notice = setTimeout(() => warn("Waiting for another merge or release in this repository"), SECOND_MS);
  const begin = (): T | Promise<T> => {
    clearTimeout(notice);
    return work();
  };
  return withLock(landingLock(repo), begin, DAY_MS);
}

/** Does the work under the landing lock if that is free, and otherwise does nothing. */
export async function unlessLanding(repo: Repo, work: Work<void>): Promise<void> {
  try {
    await withLock(landingLock(repo), work, 0);
  } catch (error) {
    if (!(error instanceof LockBusy)) throw error;
  }
}

function landingLock(repo: Repo): string {
  return `landing-${shortHash(repo.gitDir)}`;
}

/** Keeps two of our commands from working on one worktree. */
export function withWorktree<T>(path: string, work: Work<T>, timeoutMs = 30 * MINUTE_MS): Promise<T> {
  return withLock(`worktree-${shortHash(path)}`, work, timeoutMs);
}

/** git cannot add or remove two worktrees of one repository at once, or list them meanwhile. */
export function withRepo<T>(repo: Repo, work: Work<T>): Promise<T> {
  return withLock(`repo-${shortHash(repo.gitDir)}`, work, 10 * MINUTE_MS);
}

/** What has changed in a checkout: its own commits, and counts of lines. Nothing here takes a lock or writes. */
import { SECOND_MS } from "../../rules/duration.ts";
import { git, gitLines, type GitOptions, splitAtNul } from "./git.ts";

const ONLY_LOOK: GitOptions = {
  env: { GIT_OPTIONAL_LOCKS: "0" },
  settings: { "log.showSignature": "false", "diff.autoRefreshIndex": "false", "core.quotePath": "false" },
  timeoutMs: 10 * SECOND_MS,
};
const NUMSTAT = ["--numstat", "--no-ext-diff", "--no-textconv"];
const MAX_REFLOG_ENTRIES = 2000;

/** A changed file. A binary one has no lines. */
export interface FileChange {
  path: string;
  added: number;
  removed: number;
}

/** A commit, and when it was made. */
export interface MadeCommit {
  hash: string;
  subject: string;
  at: number;
}

function parseNumstat(lines: string[]): FileChange[] {
  return lines.flatMap((line) => {
    const [, added, removed, path] = line.match(/^([\d-]+)\t([\d-]+)\t(.*)/) ?? [];
    return path ? { path, added: Number(added) || 0, removed: Number(removed) || 0 } : [];
  });
}

/** The commits that were made in this checkout, oldest first, from its reflog: none that a pull or a merge brought. */
export function commitsMadeIn(dir: string): MadeCommit[] {
  const args = ["log", "-g", `-${MAX_REFLOG_ENTRIES}`, "--date=unix", "--format=%H%x00%gd%x00%gs%x00%s", "HEAD", "--"];
  const entries = gitLines(dir, args, ONLY_LOOK).map((line) => line.split("\0")).reverse();
  if (!entries.length) throw new Error("it keeps no reflog");
  return entries.flatMap(([hash, selector, action, subject], index) => {
    const isAmended = entries[index + 1]?.[2].startsWith("commit (amend)");
    const isCommit = /^(commit|revert|cherry-pick)\b/.test(action) && !action.endsWith(": fast-forward");
    return isCommit && !isAmended ? { hash, subject, at: Number(selector.match(/\d+/)?.[0]) * SECOND_MS } : [];
  });
}

/** What these commits changed, with an item for each file of each commit. */
export function changesOfCommits(dir: string, hashes: string[]): FileChange[] {
  if (!hashes.length) return [];
  return parseNumstat(gitLines(dir, ["log", "--no-walk", "--format=", ...NUMSTAT, ...hashes, "--"], ONLY_LOOK));
}

/** How the tracked files differ from a commit, whether or not the changes are committed. */
export function changesSince(dir: string, commit: string): FileChange[] {
  return parseNumstat(gitLines(dir, ["diff", ...NUMSTAT, commit, "--"], ONLY_LOOK));
}

/** How many files have changes that are not committed. A new folder counts as one. */
export function countUncommitted(dir: string): number {
  const args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"];
  return splitAtNul(git(dir, args, ONLY_LOOK)).length;
}

/** The commit at which the checkout left that branch, and how many commits it has made since. */
export function divergence(dir: string, branch: string): { base: string; ahead: number } {
  const base = git(dir, ["merge-base", `refs/heads/${branch}`, "HEAD"], ONLY_LOOK);
  return { base, ahead: Number(git(dir, ["rev-list", "--count", `${base}..HEAD`, "--"], ONLY_LOOK)) };
}

/** The sums of the added and the removed lines. */
export function lineTotals(changes: FileChange[]): { added: number; removed: number } {
  return {
    added: changes.reduce((sum, { added }) => sum + added, 0),
    removed: changes.reduce((sum, { removed }) => sum + removed, 0),
  };
}

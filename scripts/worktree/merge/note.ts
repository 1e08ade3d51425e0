/**
 * The note that a worktree's branch is landing as a certain commit. It is written before the target moves, so that a
 * merge that is killed afterwards does not land the work twice. It is in the admin directory, and goes with the worktree.
 */
import { join } from "node:path";
import type { Repo, Worktree } from "../../../lib/adapters/git/git.ts";
import { writeAtomic } from "../../../lib/basics/files.ts";
import { type Format, readStoredOrSetAside } from "../../../lib/basics/stored.ts";
import { isText, objectWith, oneOf } from "../../../lib/rules/shapes.ts";
import { adminDirOf } from "../admin.ts";
import { containsCommit } from "../branches.ts";

export interface LandingNote {
  version: 1;
  /** The branch's commit. */
  head: string;
  /** The commit that stands for it on the target. */
  landedAs: string;
}

const FORMAT: Format<LandingNote> = {
  isValid: objectWith<LandingNote>({ version: oneOf(1), head: isText, landedAs: isText }),
};

function fileFor(worktree: string): string {
  return join(adminDirOf(worktree), "claude-tmux.landing");
}

/** Notes that `head` is about to land as `landedAs`. */
export function writeLandingNote(worktree: string, note: Omit<LandingNote, "version">): void {
  writeAtomic(fileFor(worktree), `${JSON.stringify({ version: 1, ...note })}\n`);
}

/** The note of an earlier merge, if its commit did reach `tip` and the branch has only grown since. */
export function earlierLanding(repo: Repo, { path, head }: Worktree, tip: string): LandingNote | undefined {
  const note = readStoredOrSetAside(fileFor(path), FORMAT);
  if (!note || note.head === note.landedAs) return undefined;
  return containsCommit(repo, tip, note.landedAs) && containsCommit(repo, head, note.head) ? note : undefined;
}

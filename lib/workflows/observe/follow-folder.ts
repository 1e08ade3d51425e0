/** Follows a conversation through `/cd`, and through a rename of its folder. */
import { statSync } from "node:fs";
import { join } from "node:path";
import { readSessionChanges } from "../../adapters/claude/local-commands.ts";
import { findMovedFolder, folderIdOf, isInBin, isMissing } from "../../basics/folders.ts";
import { mayHang } from "../../basics/mounts.ts";
import type { Processes } from "../../basics/processes.ts";
import { refusalOf } from "../../basics/reach.ts";
import type { Conversation } from "../../rules/model.ts";
import { applySessionChange, movedTo } from "../../rules/session-changes.ts";

/** The directory that a running Claude would have to be resumed in. `registered` is the one that it believes it is in. */
export function currentFolder(record: Conversation, pid: number, registered: string, processes: Processes): string {
  if (record.confinedBy) return record.dir;
  // Only the system knows of a rename.
  const actual = processes.cwd(pid) ?? findMovedFolder(record.dir, record.folderId) ?? registered;
  if (actual === record.dir || isMissing(actual) || isInBin(actual)) return record.dir;
  // A resume in the old directory enters a worktree again by itself, and only then is it isolated there.
  const hasEnteredWorktree = actual === registered && isLinkedWorktree(actual) && !isMissing(record.dir);
  return hasEnteredWorktree ? record.dir : actual;
}

function isLinkedWorktree(dir: string): boolean {
  const dotGit = join(dir, ".git");
  return mayHang(dir) || !!refusalOf(dotGit) || !!statSync(dotGit, { throwIfNoEntry: false })?.isFile();
}

/** The record, with the id of its folder if it has none yet. */
export function withFolderId(record: Conversation): Conversation {
  return record.folderId ? record : { ...record, folderId: folderIdOf(record.dir) };
}

/** The record of a conversation that is not running, in the place that its folder has now. */
export function withMovedFolder(record: Conversation, places: string[]): Conversation {
  const dir = findMovedFolder(record.dir, record.folderId, places);
  return dir ? withFolderId(movedTo(record, dir)) : record;
}

/** The record, with what the user's commands have changed since it was last looked for. */
export function withSessionChanges(record: Conversation, transcript: string | undefined): Conversation {
  if (!transcript || record.commandsReadTo === undefined) return record;
  const { changes, end } = readSessionChanges(transcript, record.commandsReadTo);
  const changed = changes.reduce(applySessionChange, record);
  return { ...changed.dir === record.dir ? changed : withFolderId(changed), commandsReadTo: end };
}

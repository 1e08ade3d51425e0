/**
 * Our links to, or copies of, the transcripts that we have promised to bring back. Claude Code deletes its own after
 * `cleanupPeriodDays`. Each conversation has a folder in `transcripts/`.
 */
import { existsSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { hasCode, listDir, placeAtomic, removeFile, writeAtomic } from "../../basics/files.ts";
import { statePath } from "../../basics/paths.ts";
import { isConversationId } from "../../rules/model.ts";
import { pairFiles } from "../claude/transcript-tree.ts";

function folderOf(id: string): string {
  return statePath("transcripts", id);
}

/** The path of our file for a transcript. */
export function copyOf(id: string): string {
  return join(folderOf(id), "transcript.jsonl");
}

/** The conversations that have a folder. */
export function copiedIds(): string[] {
  return listDir(statePath("transcripts")).filter(isConversationId);
}

export function hasCopy(id: string): boolean {
  return existsSync(copyOf(id));
}

/** Whether our file is that transcript, or has all that it holds now. */
export function isCopyCurrent(id: string, transcript: string): boolean {
  return isCurrent(transcript, copyOf(id));
}

function isCurrent(from: string, to: string): boolean {
  const [original, copy] = [from, to].map((path) => statSync(path, { throwIfNoEntry: false }));
  return !!original && !!copy && original.size === copy.size && copy.mtimeMs >= original.mtimeMs;
}

/** Links the transcript alone, which takes no space and follows each later line. Across disks it does nothing. */
export function linkTranscript(id: string, transcript: string): void {
  tryLink(transcript, copyOf(id));
}

/** Keeps the transcript with its side folder. What cannot be linked is copied. */
export function copyWhole(id: string, transcript: string): void {
  for (const { from, to } of pairFiles(transcript, copyOf(id))) {
    if (!isCurrent(from, to) && !tryLink(from, to)) placeAtomic(from, to, "copy");
  }
}

function tryLink(from: string, to: string): boolean {
  try {
    placeAtomic(from, to, "link");
    return true;
  } catch (error) {
    if (!hasCode(error, "EXDEV", "EPERM", "ENOTSUP", "EOPNOTSUPP", "EMLINK")) throw error;
    return false;
  }
}

/** Puts back the files that are missing. Each gets today's date, or the next clean-up would delete it again. */
export function putBack(id: string, transcript: string): void {
  for (const { from, to } of pairFiles(copyOf(id), transcript)) {
    if (existsSync(to)) continue;
    if (!tryLink(from, to)) placeAtomic(from, to, "copy");
    utimesSync(to, new Date(), new Date());
  }
}

/** Says whether the copy must also outlast the closing of its conversation, as a kept one's must. */
export function setPinned(id: string, isWanted: boolean): void {
  if (!isWanted) removeFile(join(folderOf(id), "pinned"));
  else if (!isPinned(id)) writeAtomic(join(folderOf(id), "pinned"), "");
}

export function isPinned(id: string): boolean {
  return existsSync(join(folderOf(id), "pinned"));
}

export function dropCopy(id: string): void {
  rmSync(folderOf(id), { recursive: true, force: true });
}

/** Takes a conversation's files to another folder of Claude Code's, in the same account or another. */
import { Buffer } from "node:buffer";
import { existsSync, renameSync, utimesSync } from "node:fs";
import { basename, dirname } from "node:path";
import { pairFiles } from "../../lib/adapters/claude/transcript-tree.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { fileSize, makeDir, placeAtomic, readBytes, realPath, removeFile } from "../../lib/basics/files.ts";
import { tilde } from "../../lib/basics/paths.ts";

const CHUNK_BYTES = 4_000_000;

/** Copies the transcript with its subagents, and checks each copy against its original. The originals stay. */
export function copyConversation(transcript: string, target: string): void {
  for (const { from, to } of pairFiles(transcript, target)) {
    makeRoom(from, to);
    placeAtomic(from, to, "copy");
    if (fileSize(to) !== fileSize(from) || !beginsWith(from, to)) {
      removeFile(to);
      throw new Error(`The copy of ${tilde(from)} differs from it, so the conversation stays where it was`);
    }
    // Claude Code's clean-up goes by this date.
    utimesSync(to, new Date(), new Date());
  }
}

/** Moves the files within an account. With two transcripts of one id there, Claude Code might resume the older. */
export function moveConversation(transcript: string, target: string): void {
  if (realPath(transcript) === realPath(target)) return;
  for (const { from, to } of pairFiles(transcript, target)) {
    makeRoom(from, to);
    makeDir(dirname(to));
    renameSync(from, to);
  }
}

/** A file that is in the way is replaced only if the new one has all of it. Any other is kept under another name. */
function makeRoom(from: string, to: string): void {
  if (!existsSync(to) || beginsWith(from, to)) return;
  const kept = `${to}.superseded-${Date.now()}`;
  renameSync(to, kept);
  warn(`${tilde(to)} had gone on by itself, and is kept as ${basename(kept)}`);
}

function beginsWith(file: string, start: string): boolean {
  for (let offset = 0; offset < fileSize(start); offset += CHUNK_BYTES) {
    const wanted = readBytes(start, offset, CHUNK_BYTES);
    if (Buffer.compare(wanted, readBytes(file, offset, wanted.length)) !== 0) return false;
  }
  return true;
}

/** Keeps the transcripts of running, lost and kept conversations from Claude Code's clean-up. */
import { join } from "node:path";
import { findTranscript, projectFolder } from "../../adapters/claude/transcript.ts";
import { isExcluded, isForgotten } from "../../adapters/store/exclusions.ts";
import { projectName } from "../../adapters/store/projects.ts";
import {
  copiedIds,
  copyWhole,
  dropCopy,
  hasCopy,
  isCopyCurrent,
  isPinned,
  linkTranscript,
  putBack,
} from "../../adapters/store/transcript-copies.ts";
import { readConfig } from "../../basics/config.ts";
import type { Conversation, World } from "../../rules/model.ts";

/** Whether the user's settings allow a copy. It throws if they cannot be read. */
async function mayCopy(record: Conversation): Promise<boolean> {
  const config = await readConfig();
  return !isForgotten(record.id) && !isExcluded({ project: projectName(record, config), dir: record.dir }, config);
}

/** Links a running conversation's transcript, since nothing of ours may run between its loss and the clean-up. */
export async function linkRunning(record: Conversation, transcript: string): Promise<void> {
  if (!isCopyCurrent(record.id, transcript) && await mayCopy(record)) linkTranscript(record.id, transcript);
}

/** Keeps all of a conversation's files, or none if the user has excluded it. An exclusion never deletes the last copy. */
export async function keepWhole(record: Conversation): Promise<void> {
  const transcript = findTranscript(record);
  if (!await mayCopy(record)) {
    const isLastCopy = !transcript && !isForgotten(record.id);
    return isLastCopy ? undefined : dropCopy(record.id);
  }
  if (transcript) copyWhole(record.id, transcript);
}

/** Deletes the copy of a conversation that was closed, unless it is kept. */
export function releaseClosed({ id, ended }: Conversation): void {
  if (ended?.how === "closed" && !ended.unconfirmed && !isPinned(id)) dropCopy(id);
}

/** Brings the copies into line with the records. Only a `thorough` run looks again at a copy that it already has. */
export async function keepTranscripts(world: World, { thorough }: { thorough: boolean }): Promise<void> {
  const copied = new Set(copiedIds());
  const changed = new Set(world.changes.map(({ after }) => after));
  for (const record of world.conversations) {
    if (copied.has(record.id)) releaseClosed(record);
    const isDue = record.ended?.how === "lost" && (thorough || changed.has(record) || !copied.has(record.id));
    if (isDue && record.prompted !== false) await keepWhole(record);
  }
}

/** Whether Claude Code has the conversation's transcript, or we can put it back. */
export function canResume(record: Conversation): boolean {
  return hasCopy(record.id) || !!findTranscript(record);
}

/** Puts back a transcript that Claude Code has deleted. */
export function putBackTranscript(record: Conversation): void {
  if (!hasCopy(record.id) || findTranscript(record)) return;
  putBack(record.id, join(projectFolder(record.account, record.dir), `${record.id}.jsonl`));
}

/** Stores what `observe` found. */
import { existsSync } from "node:fs";
import { archiveOldRecords, readRecord, updateRecord } from "../../adapters/store/conversations.ts";
import { draftIds, forgetDraft } from "../../adapters/store/drafts.ts";
import { placeholderIds, removePlaceholder } from "../../adapters/store/placeholders.ts";
import { dropCopy, isPinned } from "../../adapters/store/transcript-copies.ts";
import { forgetWithdrawn } from "../../adapters/store/withdrawn-prompts.ts";
import { messageOf, warn } from "../../basics/cli/errors.ts";
import { expiredRecords } from "../../rules/expiry.ts";
import type { Conversation, World } from "../../rules/model.ts";
import { canResume, keepTranscripts } from "./keep-transcripts.ts";

/** Stores what was observed, except where a record has changed since, and deletes expired records. */
export async function recordChanges(world: World, { thorough = false } = {}): Promise<void> {
  for (const { before, after } of world.changes) await replaceUnchanged(after.id, before, after);
  const expired = expiredRecords(world.conversations, world.now, mayHaveTranscript);
  for (const record of expired) await replaceUnchanged(record.id, record, null);
  try {
    for (const { id } of expired) if (!isPinned(id)) dropCopy(id);
    for (const { id } of expired) forgetWithdrawn(id);
    sweepClosed(world);
    archiveOldRecords(world.conversations);
    await keepTranscripts(world, { thorough });
  } catch (error) {
    warn(`Cannot keep copies of transcripts: ${messageOf(error)}`);
  }
}

/** A closed conversation needs neither its draft nor its placeholder's files. */
function sweepClosed({ conversations }: World): void {
  const stored = new Set([...draftIds(), ...placeholderIds()]);
  for (const { id } of conversations.filter((record) => stored.has(record.id) && isCertainlyClosed(record))) {
    // The conversation may have been started again since the look.
    if (!isCertainlyClosed(readRecord(id))) continue;
    forgetDraft(id);
    removePlaceholder(id);
  }
}

function isCertainlyClosed(record: Conversation | undefined): boolean {
  return record?.ended?.how === "closed" && !record.ended.unconfirmed;
}

/** An account whose directory is not there may be on a disk that is not mounted. */
function mayHaveTranscript(record: Conversation): boolean {
  return canResume(record) || (!!record.account && !existsSync(record.account));
}

async function replaceUnchanged(
  id: string,
  before: Conversation | undefined,
  after: Conversation | null,
): Promise<void> {
  try {
    await updateRecord(id, (current) => JSON.stringify(current) === JSON.stringify(before) ? after : undefined);
  } catch (error) {
    warn(`Cannot record ${id}: ${messageOf(error)}`);
  }
}

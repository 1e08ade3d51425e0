/** Stores what `observe` found. */
import { existsSync } from "node:fs";
import { archiveOldRecords, updateRecord } from "../../adapters/store/conversations.ts";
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
    archiveOldRecords(world.conversations);
    await keepTranscripts(world, { thorough });
  } catch (error) {
    warn(`Cannot keep copies of transcripts: ${messageOf(error)}`);
  }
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

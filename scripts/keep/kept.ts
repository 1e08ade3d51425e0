/** Joins the rows of `sessions.tsv` to what is running, and keeps rows, notes and records in step. */
import { updateRecord } from "../../lib/adapters/store/conversations.ts";
import { hasCopy, setPinned } from "../../lib/adapters/store/transcript-copies.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { bootTime } from "../../lib/basics/processes.ts";
import { isEffort } from "../../lib/rules/claude-args.ts";
import { type Claude, claudeOf, type Conversation, successorOf, type World } from "../../lib/rules/model.ts";
import { blankConversation } from "../../lib/rules/record-changes.ts";
import { shortId } from "../../lib/rules/targets.ts";
import { keepWhole } from "../../lib/workflows/observe/keep-transcripts.ts";
import { readLatest } from "../../lib/workflows/observe/latest-settings.ts";
import { hasLasted } from "./crashes.ts";
import { readKeptRows, updateRows } from "./list-file.ts";
import { isSameRow, type KeptRow } from "./list-format.ts";
import { forgetNotes, notedAccount, type Notes, readNotes, updateNotes } from "./notes.ts";
import { withRemoteControl } from "./remote-control.ts";
import { followsRenames } from "./variables.ts";

/** A kept conversation. Its row and notes are up to date, even where their files are not yet. */
export interface Kept {
  row: KeptRow;
  /** The row as the file has it. */
  storedRow: KeptRow;
  notes: Notes;
  /** A sentence for each file of notes that cannot be used. */
  problems: string[];
  /** Why the notes must not be written: their file is from a newer release, or cannot be opened. */
  whyReadOnly?: string;
  record?: Conversation;
  claude?: Claude;
}

/** Every kept conversation. It reports each line or file that cannot be used, and then `hasProblems` is true. */
export function readKept(world: World): { kept: Kept[]; hasProblems: boolean } {
  const list = readKeptRows();
  const kept = list.rows.map((row) => joinRow(row, world));
  const problems = new Set([...list.problems, ...kept.flatMap(({ problems }) => problems)]);
  for (const problem of problems) warn(problem);
  return { kept, hasProblems: problems.size > 0 };
}

function joinRow(storedRow: KeptRow, world: World): Kept {
  const id = successorOf(storedRow.id, world);
  const storedRecord = world.conversations.find((record) => record.id === id);
  const record = storedRecord && readLatest(storedRecord, { skipScreen: true }).conversation;
  const { notes: storedNotes, problems, whyReadOnly } = readMergedNotes([storedRow.id, id]);
  // A row follows /cd, and a move by hand.
  const dir = record?.movedFrom?.includes(storedRow.dir) && followsRenames() ? record.dir : storedRow.dir;
  const row = { ...storedRow, id, dir, effort: changedEffort(storedNotes, record) ?? storedRow.effort };
  const notes = refreshNotes(storedNotes, record, world);
  return { row, storedRow, notes, problems, whyReadOnly, record, claude: claudeOf(id, world) };
}

/** After a `/clear`, notes can be under the old id and under the new one. The later id's notes win. */
function readMergedNotes(ids: string[]): Pick<Kept, "notes" | "problems" | "whyReadOnly"> {
  const notes: Notes = {};
  const problems: string[] = [];
  let whyReadOnly: string | undefined;
  for (const id of new Set(ids)) {
    const stored = readNotes(id);
    if (stored.kind === "valid") Object.assign(notes, stored.value);
    if ("problem" in stored) problems.push(stored.problem);
    if (stored.kind === "newer" || stored.kind === "unreadable") whyReadOnly = stored.problem;
  }
  return { notes, problems, whyReadOnly };
}

/** The effort that the user has chosen inside Claude since the keeper last looked, if any. */
function changedEffort(notes: Notes, record: Conversation | undefined): string | undefined {
  const effort = record?.effort?.value;
  const hasChanged = notes.effort !== undefined && effort !== notes.effort;
  return hasChanged && isEffort(effort) ? effort : undefined;
}

function refreshNotes(notes: Notes, record: Conversation | undefined, world: World): Notes {
  const isInBypassMode = record?.permissionMode?.value === "bypassPermissions";
  const isSteady = !notes.starts || hasLasted(notes.starts, record, { now: world.now, bootedAt: bootTime() });
  return {
    ...notes,
    effort: record?.effort?.value ?? notes.effort,
    account: record ? record.account : notes.account,
    bypass: isInBypassMode ? undefined : notes.bypass,
    starts: isSteady ? undefined : notes.starts,
  };
}

/** Writes what `readKept` worked out. The notes go first, so that a row never names an id whose notes are missing. */
export async function storeKept(kept: Kept[]): Promise<void> {
  for (const { row, notes, whyReadOnly } of kept) {
    if (!whyReadOnly) updateNotes(row.id, notes);
  }
  // A row that someone has changed since it was read matches no stored row, and stays as it is.
  await updateRows((current) => kept.find(({ storedRow }) => isSameRow(storedRow, current))?.row ?? current);
  for (const { row, storedRow, record } of kept) {
    if (storedRow.id !== row.id) forgetKept(storedRow.id);
    await pinTranscript(row, record);
    if (record && !row.paused) await recordRemoteControl(row, record);
  }
}

/** Keeps a copy of a kept conversation's transcript, also while it is closed or paused. */
export async function pinTranscript({ id, dir }: KeptRow, record: Conversation | undefined): Promise<void> {
  try {
    await keepWhole(record ?? blankConversation({ id, dir, account: notedAccount(id) }, 0));
    if (hasCopy(id)) setPinned(id, true);
  } catch (error) {
    warn(`Cannot keep a copy of the transcript of ${shortId(id)}: ${messageOf(error)}`);
  }
}

/** Deletes what the keeper holds for a conversation that it no longer keeps. */
export function forgetKept(id: string): void {
  forgetNotes(id);
  setPinned(id, false);
}

/** Puts the row's Remote Control setting in the record, so that it applies whichever command starts Claude. */
async function recordRemoteControl(row: KeptRow, { options }: Conversation): Promise<void> {
  if (withRemoteControl(options, row).length === options.length) return;
  await updateRecord(row.id, (record) => record && { ...record, options: withRemoteControl(record.options, row) });
}

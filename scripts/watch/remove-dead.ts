/** `remove-dead` drops dead rows. It drops a conversation that could be restored only if the user says so. */
import { findTranscript } from "../../lib/adapters/claude/transcript.ts";
import { updateRecord } from "../../lib/adapters/store/conversations.ts";
import { confirm } from "../../lib/basics/cli/ask.ts";
import { printText } from "../../lib/basics/cli/output.ts";
import { printTable } from "../../lib/basics/cli/table.ts";
import type { Ending, World } from "../../lib/rules/model.ts";
import { shortId } from "../../lib/rules/targets.ts";
import { counted } from "../../lib/rules/text.ts";
import { notedIds, removeNote } from "./hook-notes.ts";
import { localKey, type OverviewRow } from "./row.ts";
import { readStateFiles, removeStateFile } from "./state-files.ts";

const MAX_TITLE_CHARS = 40;

interface RemovalOptions {
  /** Drop the conversations that could be restored too. */
  force?: boolean;
  /** Without `force`, ask the user about those conversations. */
  mayAsk?: boolean;
  dryRun?: boolean;
}

/** Drops the dead rows, and prints what it dropped and what it kept. */
export async function removeDead(world: World, rows: OverviewRow[], options: RemovalOptions = {}): Promise<void> {
  const dead = rows.filter(({ status }) => status === "dead");
  const restorable = dead.filter(couldComeBack);
  if (restorable.length) await printRestorable(restorable);

  const kept = restorable.length && !dropsRestorable(options) ? restorable : [];
  const dropped = dead.filter((row) => !kept.includes(row));
  const keptNote = kept.length ? `; kept ${kept.length} ("remove-dead --force" drops them)` : "";
  printText(
    `${options.dryRun ? "Would remove" : "Removed"} ${counted(dropped.length, "dead conversation")}${keptNote}`,
  );
  if (options.dryRun) return;

  await closeRecords(dropped);
  removeLeftoverFiles(dropped, rows, world);
}

/** A conversation that only the Go program knew has no record, but may still have its transcript. */
function couldComeBack({ id, dir, restorable, container }: OverviewRow): boolean {
  return restorable || (!!id && !container && !!findTranscript({ id, dir }));
}

async function printRestorable(rows: OverviewRow[]): Promise<void> {
  printText(`${counted(rows.length, "dead conversation")} could still be restored:`);
  await printTable(rows.map((row) => ["", row.project, row.title.slice(0, MAX_TITLE_CHARS), restoreCommand(row)]));
}

function restoreCommand({ id, restorable }: OverviewRow): string {
  return restorable ? `claude-restore ${shortId(id ?? undefined)}` : `claude --resume ${id}`;
}

function dropsRestorable({ force, mayAsk, dryRun }: RemovalOptions): boolean {
  if (force) return true;
  if (!mayAsk || dryRun) return false;
  return confirm("Drop them too? Their transcripts stay.", "no");
}

/** A conversation that has come back in the meantime has no ending, and is left alone. */
async function closeRecords(dropped: OverviewRow[]): Promise<void> {
  const ended: Ending = { how: "closed", reason: "forgotten", at: Date.now() };
  for (const { id } of dropped) {
    if (id) await updateRecord(id, (record) => record?.ended && { ...record, ended });
  }
}

/** Deletes the state files and notes of the dropped rows, and of recorded conversations that have no row. */
function removeLeftoverFiles(dropped: OverviewRow[], rows: OverviewRow[], world: World): void {
  const listed = new Set(rows.map(localKey));
  const unlisted = world.conversations.filter(({ id }) => !listed.has(id));
  const gone = new Set([...dropped, ...unlisted].map(({ id }) => id));
  for (const id of readStateFiles().keys()) if (gone.has(id)) removeStateFile(id);
  for (const id of notedIds()) if (gone.has(id)) removeNote(id);
}

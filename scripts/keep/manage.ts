/** The changes that a user can make to existing rows. None of them starts or ends a Claude. */
import { resolve } from "node:path";
import { updateRecord } from "../../lib/adapters/store/conversations.ts";
import { realFolder } from "../../lib/basics/folders.ts";
import { expandHome } from "../../lib/basics/paths.ts";
import { reach } from "../../lib/basics/reach.ts";
import { type Ending, isAsleep } from "../../lib/rules/model.ts";
import { forgetKept } from "./kept.ts";
import { updateRows } from "./list-file.ts";
import type { KeptRow } from "./list-format.ts";
import { forgetShortStarts } from "./notes.ts";
import { remoteControlOption } from "./remote-control.ts";

/** Stops keeping conversations, and takes the keeper's Remote Control option out of their records. */
export async function removeRows(rows: KeptRow[]): Promise<void> {
  await updateRows((row) => isAmong(row, rows) ? null : row);
  for (const row of rows) {
    forgetKept(row.id);
    const isFromUser = (option: string): boolean => option !== remoteControlOption(row);
    await updateRecord(row.id, (record) => record && { ...record, options: record.options.filter(isFromUser) });
  }
}

/** Pauses rows. A paused conversation that is already lost is closed, so that `claude-restore` leaves it down too. */
export async function pauseRows(rows: KeptRow[]): Promise<void> {
  await changeRows(rows, { paused: true });
  const ended: Ending = { how: "closed", reason: "paused", at: Date.now() };
  for (const { id } of rows) {
    await updateRecord(
      id,
      (record) => record?.ended?.how === "lost" && !isAsleep(record) ? { ...record, ended } : undefined,
    );
  }
}

/** Undoes a pause, and ends a back-off. */
export async function resumeRows(rows: KeptRow[]): Promise<void> {
  await changeRows(rows, { paused: false });
}

/** Makes a conversation start in another directory, and returns its real path. Claude finds the transcript from there. */
export async function migrateRow(row: KeptRow, typedDir: string): Promise<string> {
  const absolute = resolve(expandHome(typedDir));
  const { reachable, refusal = `${typedDir} is not a directory` } = await reach(absolute);
  if (!reachable) throw new Error(`Cannot move ${row.name}: ${refusal}`);
  const dir = realFolder(absolute);
  await changeRows([row], { dir });
  await updateRecord(row.id, (record) => record && { ...record, dir, project: undefined, projectDir: undefined });
  return dir;
}

/** Every change also ends a back-off, because the user may just have fixed its cause. */
async function changeRows(rows: KeptRow[], changes: Partial<KeptRow>): Promise<void> {
  await updateRows((row) => isAmong(row, rows) ? { ...row, ...changes } : row);
  for (const { id } of rows) forgetShortStarts(id);
}

function isAmong(row: KeptRow, rows: KeptRow[]): boolean {
  return rows.some(({ id }) => id === row.id);
}

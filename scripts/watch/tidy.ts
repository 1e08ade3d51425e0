/** `remove-dead`. A conversation that could be restored is dropped only if the user says so. */
import { findTranscript } from "../../lib/adapters/claude/transcript.ts";
import { updateRecord } from "../../lib/adapters/store/conversations.ts";
import { confirm } from "../../lib/basics/cli/ask.ts";
import { printTable } from "../../lib/basics/cli/table.ts";
import type { World } from "../../lib/rules/model.ts";
import { shortId } from "../../lib/rules/targets.ts";
import { counted } from "../../lib/rules/text.ts";
import { notedIds, removeNote } from "./hook-notes.ts";
import { type ListRow, rowKey } from "./row.ts";
import { readStateFiles, removeStateFile } from "./state-files.ts";

/** `restorable` says what to do with those that could come back. */
export async function removeDead(
  world: World,
  rows: ListRow[],
  restorable: "keep" | "ask" | "drop",
  dryRun = false,
): Promise<void> {
  const dead = rows.filter(({ state }) => state === "dead");
  // One that only the Go program knew has no record, but may have its transcript.
  const precious = dead.filter(({ id, dir, restorable, container }) =>
    restorable || (!container && findTranscript({ id: id!, dir }))
  );
  if (precious.length) {
    console.log(`${counted(precious.length, "dead conversation")} could still be restored:`);
    await printTable(
      precious.map((
        { project, id, title, restorable },
      ) => ["", project, title.slice(0, 40), restorable ? `claude-restore ${shortId(id!)}` : `claude --resume ${id}`]),
    );
  }
  const dropsAll = restorable === "drop" ||
    (restorable === "ask" && !dryRun && precious.length > 0 &&
      confirm("Drop them too? Their transcripts stay.", "no"));
  const dropped = dead.filter((row) => dropsAll || !precious.includes(row));
  const kept = precious.length && !dropsAll ? `; kept ${precious.length} ("remove-dead --force" drops them)` : "";
  console.log(`${dryRun ? "Would remove" : "Removed"} ${counted(dropped.length, "dead conversation")}${kept}`);
  if (dryRun) return;
  const ended = { how: "closed", reason: "forgotten", at: Date.now() } as const;
  for (const { id } of dropped) await updateRecord(id!, (now) => now?.ended && { ...now, ended });
  const staying = new Set(rows.filter((row) => !dropped.includes(row)).map(rowKey));
  const isOver = (id: string): boolean =>
    dropped.some((row) => row.id === id) ||
    (!staying.has(id) && world.conversations.some((record) => record.id === id));
  for (const id of readStateFiles().keys()) if (isOver(id)) removeStateFile(id);
  for (const id of notedIds()) if (isOver(id)) removeNote(id);
}

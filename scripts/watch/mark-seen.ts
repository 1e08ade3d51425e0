/** `claude-tmux seen` takes the mark off turns that the user has read of elsewhere, as in a digest. */
import { printText } from "../../lib/basics/cli/output.ts";
import type { Config } from "../../lib/basics/config.ts";
import { counted } from "../../lib/rules/text.ts";
import { findRow } from "./find.ts";
import { observeRows } from "./gather-rows.ts";
import { noteSeen } from "./unseen.ts";

/** Marks the named conversations as seen, or with no names all. */
export async function markSeen(names: string[], config: Config): Promise<void> {
  const rows = await observeRows(config);
  const named = await Promise.all(names.map((name) => findRow(name, rows, config)));
  const unseen = rows.filter((row) => row.unseen && (!names.length || named.includes(row)));
  for (const row of unseen) await noteSeen(row);
  // A second look takes the marks off the windows.
  await observeRows(config);
  printText(`Marked ${counted(unseen.length, "conversation")} as seen`);
}

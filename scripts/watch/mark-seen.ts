/** `claude-tmux seen` takes the mark off turns that the user has read of elsewhere, as in a digest. */
import { printText } from "../../lib/basics/cli/output.ts";
import type { Config } from "../../lib/basics/config.ts";
import { counted } from "../../lib/rules/text.ts";
import { findRow } from "./find.ts";
import { observeRows } from "./gather-rows.ts";
import { storeSeen } from "./unseen.ts";

/** Marks the named conversations as seen, or with no names all. Returns the exit status. */
export async function markSeen(names: string[], config: Config): Promise<number> {
  const rows = await observeRows(config);
  const named = await Promise.all(names.map((name) => findRow(name, rows, config)));
  const unseen = rows.filter((row) => row.unseen && (!names.length || named.includes(row)));
  let marked = 0;
  for (const row of unseen) {
    if (await storeSeen(row)) marked++;
  }
  // A second look takes the marks off the windows.
  await observeRows(config);
  printText(`Marked ${counted(marked, "conversation")} as seen`);
  return marked === unseen.length ? 0 : 1;
}

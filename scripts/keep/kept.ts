/** Joins the registry's rows to what is running, and keeps rows and records in step. */
import { updateRecord } from "../../lib/adapters/store/conversations.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { bootTime } from "../../lib/basics/processes.ts";
import { isEffort, withoutOptions } from "../../lib/rules/claude-args.ts";
import { type Claude, claudeOf, type Conversation, successorOf, type World } from "../../lib/rules/model.ts";
import { readLatest } from "../../lib/workflows/observe/latest-settings.ts";
import { readKeptRows, updateRows } from "./list-file.ts";
import { type KeptRow, keptTitle } from "./list-format.ts";
import { forgetNotes, note, type Notes, readNotes, STEADY_MS } from "./start-history.ts";

/** A row and its notes as they should be now, whatever the files still say. */
export interface Kept {
  row: KeptRow;
  /** The row as the file has it. */
  stored: KeptRow;
  notes: Notes;
  record?: Conversation;
  claude?: Claude;
}

/** Every kept conversation. Lines that cannot be used are reported, and `ok` says whether there were none. */
export function readKept(world: World): { kept: Kept[]; ok: boolean } {
  const { rows, problems } = readKeptRows();
  for (const problem of problems) warn(problem);
  return { kept: rows.map((row) => join(row, world)), ok: !problems.length };
}

function join(stored: KeptRow, world: World): Kept {
  const id = successorOf(stored.id, world);
  const known = world.conversations.find((record) => record.id === id);
  const record = known && readLatest(known, { skipScreen: true }).conversation;
  const claude = claudeOf(id, world);
  const before = { ...readNotes(stored.id), ...readNotes(id) };
  const own = record?.effort?.value;
  const hasChanged = before.effort !== undefined && own !== before.effort && isEffort(own);
  const notes = {
    ...before,
    effort: own ?? before.effort,
    account: record ? record.account : before.account,
    bypass: record?.permissionMode?.value === "bypassPermissions" ? undefined : before.bypass,
    starts: hasLasted(before, record, world) ? undefined : before.starts,
  };
  return { row: { ...stored, id, effort: hasChanged ? own : stored.effort }, stored, notes, record, claude };
}

/** Whether our last start ran for long enough, or was ended by the user or a reboot. */
function hasLasted({ starts }: Notes, record: Conversation | undefined, world: World): boolean {
  if (!starts || starts.at < bootTime()) return true;
  if (!record || (record.ended && starts.error)) return false;
  const { ended } = record;
  return ended?.reason === "exited" || ended?.reason === "pane closed" ||
    (ended?.at ?? world.now) - starts.at > STEADY_MS;
}

/** The option that switches Remote Control on, under the row's title. */
export function remoteControlOption(row: KeptRow): string {
  return `--remote-control=${keptTitle(row)}`;
}

/** The options, with Remote Control as the row has it. A name that the user gave it stays. */
export function withRemoteControl(options: string[], row: KeptRow): string[] {
  const without = withoutOptions(options, "--remote-control", "--rc");
  if (!row.remoteControl) return without;
  return without.length < options.length ? options : [...options, remoteControlOption(row)];
}

/** Writes down what `readKept` worked out. */
export async function store(kept: Kept[]): Promise<void> {
  for (const { row, notes } of kept) note(row.id, notes);
  await updateRows((now) => {
    const match = kept.find(({ stored }) => JSON.stringify(stored) === JSON.stringify(now));
    return match?.row ?? now;
  });
  for (const { row, stored, record } of kept) {
    if (stored.id !== row.id) forgetNotes(stored.id);
    // Whichever command brings it back, it must come back with Remote Control.
    if (!record || row.paused || withRemoteControl(record.options, row).length === record.options.length) continue;
    await updateRecord(row.id, (now) => now && { ...now, options: withRemoteControl(now.options, row) });
  }
}

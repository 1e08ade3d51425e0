/** Our records: one file for each conversation. */
import { existsSync, renameSync } from "node:fs";
import { isAbsolute } from "node:path";
import { listDir, readText, removeFile, sweep, tryJson, writeAtomic } from "../../basics/files.ts";
import { withLock } from "../../basics/lock.ts";
import { statePath, tilde } from "../../basics/paths.ts";
import { type Conversation, isConversationId } from "../../rules/model.ts";

class Damaged extends Error {}

function fileOf(id: string): string {
  return statePath("conversations", `${id}.json`);
}

/** Whether data from outside is a record of that conversation. */
export function isWhole(record: Conversation, id: string): boolean {
  const { dir, options, place, ended, process } = record;
  const areText = (...values: unknown[]): boolean => values.every((value) => typeof value === "string");
  return record.version === 1 && record.id === id && areText(dir) && isAbsolute(dir) &&
    Array.isArray(options) && areText(...options) && Number.isFinite(record.activeAt + record.seenAt) &&
    areText(record.account ?? "", record.path ?? "", record.project ?? "", record.transcript ?? "") &&
    (!place || (areText(place.socket, place.server, place.session, place.layout) && place.window + place.pane >= 0)) &&
    (!process || Number.isInteger(process.pid)) && (!ended || ["closed", "lost"].includes(ended.how));
}

function read(id: string): Conversation | undefined {
  const text = readText(fileOf(id));
  if (text === undefined) return undefined;
  const record = tryJson<Conversation>(text);
  if (Number(record?.version) > 1) throw new Error("a newer claude-tmux-kit wrote it (upgrade this one)");
  if (!record || !isWhole(record, id)) throw new Damaged(`it is damaged ("claude --resume ${id}" records it anew)`);
  return record;
}

/** Every record that can be read, and a line for each that cannot. */
export function readRecords(): { records: Conversation[]; problems: string[] } {
  const records: Conversation[] = [];
  const problems: string[] = [];
  for (const name of listDir(statePath("conversations"))) {
    const id = name.match(/^(.*)\.json$/)?.[1];
    if (!isConversationId(id)) continue;
    try {
      const record = read(id);
      if (record) records.push(record);
    } catch (error) {
      problems.push(`Cannot read ${tilde(fileOf(id))}: ${(error as Error).message}`);
    }
  }
  return { records, problems };
}

/** Changes one record under its lock. `change` returns `undefined` to leave it, or `null` to delete it. */
export function updateRecord(
  id: string,
  change: (record: Conversation | undefined) => Conversation | undefined | null,
): Promise<void> {
  return withLock(`record-${id}`, () => {
    let before: Conversation | undefined;
    let damaged = false;
    try {
      before = read(id);
    } catch (error) {
      if (!(error instanceof Damaged)) throw error;
      damaged = true;
    }
    const after = change(before);
    if (after && damaged) renameSync(fileOf(id), `${fileOf(id)}.damaged`);
    if (after) writeAtomic(fileOf(id), `${JSON.stringify(after, null, 2)}\n`);
    else if (after === null) removeFile(fileOf(id));
    if (after && !before) sweep(statePath("conversations"));
  });
}

/** Whether the conversation has been seen in a container. Its transcript may be here too, through a mount. */
export function isContained(id: string): boolean {
  return existsSync(statePath("contained", id));
}

/** Notes that the conversation runs in a container. */
export function markContained(id: string): void {
  if (!isContained(id)) writeAtomic(statePath("contained", id), "");
}

/** The accounts other than the default that have been in use. It is quicker to read than the records. */
export function knownAccounts(): string[] {
  return readText(statePath("accounts"))?.split("\n").filter((line) => isAbsolute(line)) ?? [];
}

/** Adds to `knownAccounts`. */
export function noteAccounts(accounts: (string | undefined | null)[]): void {
  const known = knownAccounts();
  const all = new Set([...known, ...accounts.flatMap((account) => account ?? [])]);
  if (all.size > known.length) writeAtomic(statePath("accounts"), `${[...all].join("\n")}\n`);
}

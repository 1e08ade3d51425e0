/**
 * Our records: one file for each conversation. Older closed ones move to `closed/`, which a hook or a count need not
 * read. If a conversation has a file in both places, the one outside `closed/` is the newer.
 */
import { existsSync, renameSync } from "node:fs";
import { isAbsolute } from "node:path";
import { ifPresent, listDir, makeDir, removeFile, sweepTemporaryFiles, writeAtomic } from "../../basics/files.ts";
import { withLock } from "../../basics/lock.ts";
import { statePath } from "../../basics/paths.ts";
import { readStored, setAsideAndWarn, type Stored } from "../../basics/stored.ts";
import { recordsToArchive } from "../../rules/expiry.ts";
import { type Conversation, isConversationId } from "../../rules/model.ts";
import { arrayOf, isNumber, isText, objectWith, oneOf, optional, recordOfShape } from "../../rules/shapes.ts";

/** A record as its file has it. `envPath` is stored under the name `path`. */
type RecordFile = Omit<Conversation, "envPath"> & { path?: string };

const isTextByName = recordOfShape(isText);

/** The checks for the fields that say how a Claude was started. */
export const ORIGIN_FIELDS = {
  command: optional(arrayOf(isText)),
  variables: optional(objectWith({ salt: isText, values: isTextByName, secrets: isTextByName, others: isTextByName })),
  program: optional(isText),
  confinedBy: optional(isText),
  unreadOptions: optional(arrayOf(isText)),
};

/** Only the fields that a start relies on are checked, so that an odd value elsewhere does not lose a conversation. */
const hasCoreFields = objectWith({
  version: oneOf(1),
  id: isText,
  dir: (dir): dir is string => isText(dir) && isAbsolute(dir),
  options: arrayOf(isText),
  activeAt: isNumber,
  seenAt: isNumber,
  account: optional(isText),
  path: optional(isText),
  ...ORIGIN_FIELDS,
  project: optional(isText),
  transcript: optional(isText),
  place: optional(
    objectWith({ socket: isText, server: isText, session: isText, layout: isText, window: isNumber, pane: isNumber }),
  ),
  process: optional(objectWith({ pid: isNumber })),
  ended: optional(objectWith({ how: oneOf("closed", "lost") })),
});

function isRecordFile(data: unknown): data is RecordFile {
  return hasCoreFields(data);
}

function fromFile({ path, ...rest }: RecordFile): Conversation {
  return { ...rest, envPath: path };
}

function toFile({ envPath, ...rest }: Conversation): RecordFile {
  return { ...rest, path: envPath };
}

/** The record that stored data holds, or `undefined` if the data is no valid record. */
export function fromStoredRecord(data: unknown): Conversation | undefined {
  return isRecordFile(data) ? fromFile(data) : undefined;
}

function fileOf(id: string): string {
  return statePath("conversations", `${id}.json`);
}

function archivedFileOf(id: string): string {
  return statePath("conversations", "closed", `${id}.json`);
}

function readRecordFile(id: string): Stored<RecordFile> {
  const format = {
    isValid: (data: unknown): data is RecordFile => isRecordFile(data) && data.id === id,
    fix: `"claude --resume ${id}" records it anew`,
  };
  const stored = readStored(fileOf(id), format);
  return stored.kind === "absent" ? readStored(archivedFileOf(id), format) : stored;
}

/** One record, if it can be read. */
export function readRecord(id: string): Conversation | undefined {
  const stored = readRecordFile(id);
  return stored.kind === "valid" ? fromFile(stored.value) : undefined;
}

function idsIn(...folder: string[]): string[] {
  return listDir(statePath("conversations", ...folder)).map((name) => name.match(/^(.*)\.json$/)?.[1]).filter(
    isConversationId,
  );
}

/** Every record that can be read, and a sentence for each that cannot. `recent` leaves out the older closed ones. */
export function readRecords({ recent = false } = {}): { records: Conversation[]; problems: string[] } {
  const records: Conversation[] = [];
  const problems: string[] = [];
  for (const id of new Set([...idsIn(), ...recent ? [] : idsIn("closed")])) {
    const stored = readRecordFile(id);
    if (stored.kind === "valid") records.push(fromFile(stored.value));
    else if (stored.kind !== "absent") problems.push(stored.problem);
  }
  return { records, problems };
}

/** Moves the older closed records out of the way. It needs no lock, since a record is found in either place. */
export function archiveOldRecords(records: Conversation[]): void {
  const old = recordsToArchive(records);
  if (!old.length) return;
  const unarchived = new Set(idsIn());
  makeDir(statePath("conversations", "closed"));
  for (const { id } of old) {
    if (unarchived.has(id)) ifPresent(() => renameSync(fileOf(id), archivedFileOf(id)));
  }
}

/**
 * Changes one record under its lock, and returns what it wrote. `change` returns `undefined` to leave the file, or
 * `null` to delete it. A damaged file is set aside before it is replaced, and a newer release's file is an error.
 */
export function updateRecord(
  id: string,
  change: (record: Conversation | undefined) => Conversation | undefined | null,
): Promise<Conversation | undefined> {
  return withLock(`record-${id}`, () => {
    const stored = readRecordFile(id);
    if (stored.kind === "newer" || stored.kind === "unreadable") throw new Error(stored.problem);
    const after = change(stored.kind === "valid" ? fromFile(stored.value) : undefined);
    if (after === null && stored.kind === "valid") [archivedFileOf(id), fileOf(id)].forEach(removeFile);
    if (!after) return undefined;
    if (stored.kind === "damaged") setAsideAndWarn(existsSync(fileOf(id)) ? fileOf(id) : archivedFileOf(id));
    writeAtomic(fileOf(id), `${JSON.stringify(toFile(after), null, 2)}\n`);
    if (stored.kind !== "valid") sweepTemporaryFiles(statePath("conversations"));
    return after;
  });
}

/** Whether the conversation has been seen in a container. Its transcript may be on this machine too, through a mount. */
export function isSeenInContainer(id: string): boolean {
  return existsSync(statePath("contained", id));
}

/** Notes that the conversation runs in a container. */
export function markSeenInContainer(id: string): void {
  if (!isSeenInContainer(id)) writeAtomic(statePath("contained", id), "");
}

/** One small file for each conversation: the last hook event, the generated title, the last alert and what was seen. */
import { listDir, removeFile, writeAtomic } from "../../lib/basics/files.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { statePath } from "../../lib/basics/paths.ts";
import { type Format, readStored, readStoredOrSetAside } from "../../lib/basics/stored.ts";
import type { ClaudeStatus, ProcessId } from "../../lib/rules/model.ts";
import { isNumber, isText, objectWith, oneOf, optional } from "../../lib/rules/shapes.ts";
import { warnOnce } from "./warn-once.ts";

/** What a hook's event said of the turn. */
export interface NotedTurn {
  status: ClaudeStatus;
  at: number;
  pid?: number;
  /** What Claude is asking, if it waits. */
  why?: string;
}

/** A generated title. `of` is the hash of the excerpt that the model was given. */
interface Summary {
  text: string;
  of: string;
}

/** A conversation's note. Losing a note does no harm. */
export interface HookNote {
  /** The last hook event. It counts only for a Claude that started before the event. */
  turn?: NotedTurn;
  /** When Claude last began to work. */
  busyAt?: number;
  /** The occasion of the last alert. */
  told?: string;
  /** The user has seen every turn that ended up to this time. */
  seenUpTo?: number;
  summary?: Summary;
  /** The shell that waits for the end of the turn. */
  watcher?: ProcessId;
}

/** The shape of a `NotedTurn`. */
export const isNotedTurn = objectWith<NotedTurn>({
  status: oneOf("idle", "busy", "waiting"),
  at: isNumber,
  pid: optional(isNumber),
  why: optional(isText),
});

/** The format of `notes/` in the state directory. */
export const HOOK_NOTE_FORMAT: Format<HookNote> = {
  isValid: objectWith<HookNote>({
    turn: optional(isNotedTurn),
    busyAt: optional(isNumber),
    told: optional(isText),
    seenUpTo: optional(isNumber),
    watcher: optional(objectWith<ProcessId>({ pid: isNumber, start: isText })),
    summary: optional(objectWith<Summary>({ text: isText, of: isText })),
  }),
  fix: "delete it",
};

function noteFile(id: string): string {
  return statePath("notes", `${id}.json`);
}

/** The conversation's note. A note that cannot be read is reported, and says nothing. */
export function readNote(id: string): HookNote {
  const stored = readStored(noteFile(id), HOOK_NOTE_FORMAT);
  if ("problem" in stored) warnOnce(stored.problem);
  return stored.kind === "valid" ? stored.value : {};
}

/** The ids of the conversations that have a note. */
export function notedIds(): Set<string> {
  return new Set(listDir(statePath("notes")).flatMap((name) => name.match(/^(\w.*)\.json$/)?.[1] ?? []));
}

/** Merges the result of `change` into the note, under the note's lock, and returns what was merged. */
export function updateNote(
  id: string,
  change: (note: HookNote) => HookNote | undefined,
): Promise<HookNote | undefined> {
  return withLock(`note-${id}`, () => {
    const before = readStoredOrSetAside(noteFile(id), HOOK_NOTE_FORMAT) ?? {};
    const changes = change(before);
    if (changes) writeAtomic(noteFile(id), JSON.stringify({ ...before, ...changes }));
    return changes;
  });
}

/** Deletes the conversation's note. A note that cannot be read is reported and kept. */
export function removeNote(id: string): void {
  const stored = readStored(noteFile(id), HOOK_NOTE_FORMAT);
  if ("problem" in stored) warnOnce(stored.problem);
  else removeFile(noteFile(id));
}

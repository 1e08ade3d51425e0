/** Small files beside the records: what the hooks last said of a conversation, its summary, and its last alert. */
import { listDir, readText, removeFile, tryJson, writeAtomic } from "../../lib/basics/files.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { statePath } from "../../lib/basics/paths.ts";
import type { Claude } from "../../lib/rules/model.ts";

/** All of it can be lost without harm. */
export interface Note {
  /** The last hook event. It counts only for the process with that pid. */
  turn?: { status: NonNullable<Claude["status"]>; at: number; pid?: number; why?: string };
  /** When Claude last began to work. */
  busyAt?: number;
  /** What the last alert was about. */
  told?: string;
  /** `of` stands for the excerpt that it was made from. */
  summary?: { text: string; of: string };
}

const fileOf = (id: string): string => statePath("notes", `${id}.json`);

export function readNote(id: string): Note {
  return tryJson<Note>(readText(fileOf(id))) ?? {};
}

/** The conversations that have a note. */
export function notedIds(): Set<string> {
  return new Set(listDir(statePath("notes")).flatMap((name) => name.match(/^(\w.*)\.json$/)?.[1] ?? []));
}

/** Merges what `change` returns into the note, under its lock. False means that it returned nothing. */
export function updateNote(id: string, change: (note: Note) => Note | undefined): Promise<boolean> {
  return withLock(`note-${id}`, () => {
    const before = readNote(id);
    const changes = change(before);
    if (changes) writeAtomic(fileOf(id), JSON.stringify({ ...before, ...changes }));
    return !!changes;
  });
}

export function removeNote(id: string): void {
  removeFile(fileOf(id));
}

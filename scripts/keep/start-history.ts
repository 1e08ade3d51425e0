/** What the keeper remembers about a conversation beside its row, which has no room for it. */
import { readText, removeFile, tryJson, writeAtomic } from "../../lib/basics/files.ts";
import { statePath } from "../../lib/basics/paths.ts";

export interface Notes {
  /** The conversation's own effort when we last looked. If that changes, the row follows. */
  effort?: string;
  /** The user knows that the row does not bring bypass mode. */
  told?: boolean;
  /** The user asked for bypass mode at the next start. */
  bypass?: boolean;
  /** `CLAUDE_CONFIG_DIR`, in case the record is lost. */
  account?: string;
  /** Our starts in a row that did not last. */
  starts?: { count: number; at: number; error?: string; reported?: boolean };
}

/** A Claude that has run for this long has not crashed at its start. */
export const STEADY_MS = 600_000;
const FREE_STARTS = 3;

function fileOf(id: string): string {
  return statePath("keep", `${id}.json`);
}

export function readNotes(id: string): Notes {
  return tryJson<Notes>(readText(fileOf(id))) ?? {};
}

/** Changes the given notes, and keeps the others. */
export function note(id: string, changes: Notes): void {
  const before = readNotes(id);
  const after = JSON.stringify({ ...before, ...changes });
  if (after !== JSON.stringify(before)) writeAtomic(fileOf(id), after);
}

export function forgetNotes(id: string): void {
  removeFile(fileOf(id));
}

/** How long the next start must still wait: after three that did not last, ten minutes, doubling up to four hours. */
export function waitLeftMs({ starts }: Notes, now: number): number {
  if (!starts || starts.count < FREE_STARTS || starts.at > now) return 0;
  return Math.max(0, starts.at + Math.min(STEADY_MS * 2 ** (starts.count - FREE_STARTS), 4 * 3_600_000) - now);
}

/** Why a conversation is not being started, if it is backing off. */
export function describeBackoff(name: string, notes: Notes, now: number): string | undefined {
  const minutes = Math.ceil(waitLeftMs(notes, now) / 60_000);
  if (!minutes) return undefined;
  const { count, error } = notes.starts!;
  return `it keeps crashing (${count} starts in a row), so it is backing off for ${minutes} min ` +
    `("claude-keep resume ${name}" ends that)${error ? `. ${error}` : ""}`;
}

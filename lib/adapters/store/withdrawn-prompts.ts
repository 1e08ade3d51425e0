/** The last prompt that each conversation's user took back with Esc. In a transcript it looks like one cut by a crash. */
import { readText, removeFile, writeAtomic } from "../../basics/files.ts";
import { statePath } from "../../basics/paths.ts";

function fileOf(id: string): string {
  return statePath("withdrawn", id);
}

/** Whether the prompt with that key was seen to be taken back. */
export function isWithdrawn(id: string, key: string): boolean {
  return readText(fileOf(id)) === key;
}

/** Notes that the prompt with that key was taken back. */
export function noteWithdrawn(id: string, key: string): void {
  writeAtomic(fileOf(id), key);
}

/** Deletes what was noted of a conversation. */
export function forgetWithdrawn(id: string): void {
  removeFile(fileOf(id));
}

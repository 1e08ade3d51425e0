/** The last draft that was seen in each conversation's input box. */
import { listDir, removeFile, writeAtomic } from "../../basics/files.ts";
import { statePath } from "../../basics/paths.ts";
import { type Format, readStoredOrSetAside } from "../../basics/stored.ts";
import { isConversationId } from "../../rules/model.ts";
import { isNumber, isText, objectWith } from "../../rules/shapes.ts";

export interface SeenDraft {
  text: string;
  /** When it was last seen unsent. */
  at: number;
}

/** The format of `drafts/` in the state directory. */
export const DRAFT_FORMAT: Format<SeenDraft> = { isValid: objectWith<SeenDraft>({ text: isText, at: isNumber }) };

function fileOf(id: string): string {
  return statePath("drafts", `${id}.json`);
}

/** The conversations that have a stored draft. */
export function draftIds(): string[] {
  return listDir(statePath("drafts")).map((name) => name.match(/^(.*)\.json$/)?.[1]).filter(isConversationId);
}

/** The stored draft. It throws if a newer release wrote the file. */
export function readDraft(id: string): SeenDraft | undefined {
  return readStoredOrSetAside(fileOf(id), DRAFT_FORMAT);
}

/** Stores what the input box holds. An empty text deletes the draft. */
export function storeDraft(id: string, draft: SeenDraft): void {
  const before = readDraft(id);
  if (draft.text.trim()) writeAtomic(fileOf(id), `${JSON.stringify({ version: 1, ...draft })}\n`);
  else if (before) forgetDraft(id);
}

export function forgetDraft(id: string): void {
  removeFile(fileOf(id));
}

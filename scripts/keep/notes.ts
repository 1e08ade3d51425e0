/** What the keeper remembers about a conversation and has no column for in `sessions.tsv`. */
import { removeFile, writeAtomic } from "../../lib/basics/files.ts";
import { statePath } from "../../lib/basics/paths.ts";
import { type Format, readStored, readStoredOrSetAside, type Stored } from "../../lib/basics/stored.ts";
import { isBoolean, isNumber, isText, objectWith, optional } from "../../lib/rules/shapes.ts";

/** The keeper's consecutive starts of a conversation that did not last. */
export interface ShortStarts {
  count: number;
  /** The time of the latest start. */
  at: number;
  /** Why the latest start failed, if Claude never came up. */
  error?: string;
  /** The user has been told about this back-off. */
  reported?: boolean;
}

/** The keeper's notes on one conversation. */
export interface Notes {
  /** The conversation's own effort when the keeper last looked. If that effort changes, the row follows. */
  effort?: string;
  /** The user has been told that the keeper does not add bypass mode. */
  told?: boolean;
  /** The user asked for bypass mode at the next start. */
  bypass?: boolean;
  /** `CLAUDE_CONFIG_DIR`, in case the conversation's record is lost. */
  account?: string;
  starts?: ShortStarts;
  /** Present once Remote Control has been seen connected: the keeper's tries since it last was. */
  reconnects?: Reconnects;
}

/** How often the keeper has asked for Remote Control again, and when it last did. */
export interface Reconnects {
  count: number;
  at: number;
}

/** The format of `keep/` in the state directory. */
export const KEEPER_NOTES_FORMAT: Format<Notes> = {
  isValid: objectWith<Notes>({
    effort: optional(isText),
    told: optional(isBoolean),
    bypass: optional(isBoolean),
    account: optional(isText),
    reconnects: optional(objectWith<Reconnects>({ count: isNumber, at: isNumber })),
    starts: optional(
      objectWith<ShortStarts>({
        count: isNumber,
        at: isNumber,
        error: optional(isText),
        reported: optional(isBoolean),
      }),
    ),
  }),
  fix: '"claude-keep restore" sets it aside',
};

function notesFile(id: string): string {
  return statePath("keep", `${id}.json`);
}

/** Reads a conversation's notes, and changes nothing. */
export function readNotes(id: string): Stored<Notes> {
  return readStored(notesFile(id), KEEPER_NOTES_FORMAT);
}

/** Changes the given notes and keeps the rest. It sets a damaged file aside, and throws for a newer one. */
export function updateNotes(id: string, changes: Notes): void {
  const before = readStoredOrSetAside(notesFile(id), KEEPER_NOTES_FORMAT) ?? {};
  const after = JSON.stringify({ ...before, ...changes });
  if (after !== JSON.stringify(before)) writeAtomic(notesFile(id), after);
}

/** Clears the count of short starts, which ends a back-off. A file that cannot be used is left as it is. */
export function forgetShortStarts(id: string): void {
  if (readNotes(id).kind === "valid") updateNotes(id, { starts: undefined });
}

/** Deletes a conversation's notes. It sets a damaged file aside, and leaves a newer one as it is. */
export function forgetNotes(id: string): void {
  const { kind } = readNotes(id);
  if (kind === "valid") removeFile(notesFile(id));
  else if (kind === "damaged") readStoredOrSetAside(notesFile(id), KEEPER_NOTES_FORMAT);
}

/** The account that the notes give for a conversation. */
export function notedAccount(id: string): string | undefined {
  const stored = readNotes(id);
  return stored.kind === "valid" ? stored.value.account : undefined;
}

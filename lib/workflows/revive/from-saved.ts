/** Joins what an outside file says about a conversation to our record of it, or to its transcript if there is none. */
import { isAbsolute } from "node:path";
import { accountOf } from "../../adapters/claude/claude.ts";
import { findTranscript, firstDirectory, summarise } from "../../adapters/claude/transcript.ts";
import { fileSize } from "../../basics/files.ts";
import { home } from "../../basics/paths.ts";
import { isReachable } from "../../basics/programs.ts";
import { type Conversation, type Place, successorOf, type World } from "../../rules/model.ts";

/** A conversation as a snapshot, a tmux-resurrect save or the keeper's registry has it. */
export interface Saved {
  id: string;
  /** When it was saved; 0 if that is not known. */
  at: number;
  dir?: string;
  account?: string;
  place?: Place;
  permissionMode?: string;
  effort?: string;
  options?: string[];
  /** Our own record as it was then, if we wrote the file. */
  record?: Conversation;
}

/** The conversation to start, at the saved place. With `follow`, it is the one that the saved one has since become. */
export async function recall(saved: Saved, world: World, follow: boolean): Promise<Conversation> {
  const id = follow ? successorOf(saved.id, world) : saved.id;
  // Our record is kept up to date, so it knows if bypass mode was left after the save.
  const record = world.conversations.find((record) => record.id === id);
  const known = record ?? await withoutRecord({ ...saved, id });
  return { ...known, place: saved.place ?? known.place };
}

async function withoutRecord(saved: Saved): Promise<Conversation> {
  const { id, at, record } = saved;
  const account = record ? record.account : saved.account ?? accountOf();
  const given = saved.dir && isAbsolute(saved.dir) ? saved.dir : undefined;
  const transcript = findTranscript({ id, account, dir: given ?? "" });
  const offset = transcript ? fileSize(transcript) : 0;
  const { permissionMode: last, activeAt = 0 } = summarise(transcript);
  // A transcript that went on after the save can take bypass mode away, but only the save can give it.
  const isNewer = (activeAt > at || !saved.permissionMode) && last && last.value !== "bypassPermissions";
  const settings = {
    permissionMode: { value: isNewer ? last.value : saved.permissionMode, offset },
    effort: saved.effort ? { value: saved.effort, offset } : record?.effort,
  };
  if (record) return { ...record, ...settings };
  // Other tools save the directory that the pane was in, and cut one short at a space.
  const began = transcript && firstDirectory(transcript);
  const dir = began && (!given || await isReachable(began)) ? began : given ?? home();
  return {
    version: 1,
    id,
    dir,
    account,
    options: saved.options ?? [],
    ...settings,
    prompted: true,
    activeAt,
    seenAt: at,
  };
}

/** Joins what an outside file says about a conversation to our record of it or, without a record, to its transcript. */
import { isAbsolute } from "node:path";
import { accountOf } from "../../adapters/claude/claude.ts";
import { findTranscript, firstDirectory, summarise, type TranscriptSummary } from "../../adapters/claude/transcript.ts";
import { fileSize } from "../../basics/files.ts";
import { home } from "../../basics/paths.ts";
import { isReachable } from "../../basics/reach.ts";
import { type Conversation, type Place, successorOf, type World } from "../../rules/model.ts";

/** A conversation as a snapshot, a tmux-resurrect save or the keeper's list has it. */
export interface SavedConversation {
  id: string;
  /** When it was saved; 0 if that is not known. */
  at: number;
  dir?: string;
  account?: string;
  place?: Place;
  permissionMode?: string;
  effort?: string;
  options?: string[];
  /** It was asleep then. */
  asleep?: boolean;
  /** Our own record as it was then, if we wrote the file. */
  record?: Conversation;
}

/** The conversation to start, at the saved place. With `follow`, it is what the saved one has since become. */
export async function conversationFromSaved(
  saved: SavedConversation,
  world: World,
  { follow = false } = {},
): Promise<Conversation> {
  const id = follow ? successorOf(saved.id, world) : saved.id;
  // Our record is kept up to date, so it knows whether the user left bypass mode after the save.
  const record = world.conversations.find((record) => record.id === id);
  const known = record ?? await withoutRecord({ ...saved, id });
  return { ...known, place: saved.place ?? known.place };
}

/** The revival's `leftAsleep` for a conversation that was saved asleep. A loss since then says better how it was. */
export function leftAsleepAsSaved({ asleep }: SavedConversation, { ended }: Conversation): string | undefined {
  return asleep && ended?.how !== "lost" ? "" : undefined;
}

async function withoutRecord(saved: SavedConversation): Promise<Conversation> {
  const { id, at, record } = saved;
  const account = record ? record.account : saved.account ?? accountOf();
  const savedDir = saved.dir && isAbsolute(saved.dir) ? saved.dir : undefined;
  const transcript = findTranscript({ id, account, dir: savedDir ?? "" });
  const offset = transcript ? fileSize(transcript) : 0;
  const summary = summarise(transcript);
  const permissionMode = { value: modeAfterSave(saved, summary), offset };
  const effort = saved.effort ? { value: saved.effort, offset } : record?.effort;
  if (record) return { ...record, permissionMode, effort };
  return {
    version: 1,
    id,
    dir: await startDirectory(savedDir, transcript),
    account,
    options: saved.options ?? [],
    permissionMode,
    effort,
    prompted: true,
    activeAt: summary.activeAt ?? 0,
    seenAt: at,
  };
}

/** A transcript that went on after the save can take bypass mode away, but only the save can give it. */
function modeAfterSave(
  saved: SavedConversation,
  { permissionMode, activeAt = 0 }: TranscriptSummary,
): string | undefined {
  if (!permissionMode || permissionMode.value === "bypassPermissions") return saved.permissionMode;
  const transcriptKnowsBetter = activeAt > saved.at || !saved.permissionMode;
  return transcriptKnowsBetter ? permissionMode.value : saved.permissionMode;
}

/** Other tools save the directory that the pane was in, and cut it short at a space, so the transcript comes first. */
async function startDirectory(savedDir: string | undefined, transcript: string | undefined): Promise<string> {
  const beganIn = transcript && firstDirectory(transcript);
  if (!beganIn) return savedDir ?? home();
  return !savedDir || await isReachable(beganIn) ? beganIn : savedDir;
}

/** What has changed about a conversation since its record was written. Shift+Tab and `/effort` fire no hook. */
import { findTranscript, summarise } from "../../adapters/claude/transcript.ts";
import { listPanes, readScreen } from "../../adapters/tmux/tmux.ts";
import { fileSize } from "../../basics/files.ts";
import type { Conversation, Noted } from "../../rules/model.ts";
import { readMode } from "../../rules/screen.ts";

export interface Latest {
  /** The record, with its current mode and effort. */
  conversation: Conversation;
  /** The id to resume: its own, or the one under which it went on in the background. */
  id: string;
  /** The name that the user gave it. */
  name?: string;
  hasTranscript: boolean;
}

/** Reads a conversation's transcripts and, if it was in bypass mode, its pane. */
export function readLatest(record: Conversation, readPane = true): Latest {
  let { id, permissionMode, effort } = record;
  for (const visited = [id];; visited.push(id)) {
    const transcript = findTranscript({ ...record, id });
    const summary = summarise(transcript);
    const newer = (ours?: Noted, theirs?: Noted): Noted | undefined =>
      theirs && (id !== record.id || theirs.offset >= (ours?.offset ?? 0)) ? theirs : ours;
    permissionMode = newer(permissionMode, summary.permissionMode);
    effort = newer(effort, summary.effort);
    const next = summary.continuedIn;
    if (next && !visited.includes(next) && findTranscript({ ...record, id: next })) id = next;
    else {
      const shown = readPane && permissionMode?.value === "bypassPermissions" && modeOnScreen(record);
      if (shown) permissionMode = { value: shown, offset: transcript ? fileSize(transcript) : 0 };
      return {
        conversation: { ...record, permissionMode, effort },
        id,
        name: summary.name,
        hasTranscript: !!transcript,
      };
    }
  }
}

/** The transcript hears of a new mode only at the next prompt. The screen is believed only to leave bypass mode. */
function modeOnScreen({ place }: Conversation): string | undefined {
  const isOnSameServer = place?.server && listPanes(place.socket)[0]?.place.server === place.server;
  const screen = isOnSameServer ? readScreen(place) : undefined;
  return screen && readMode(screen);
}

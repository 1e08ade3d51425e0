/** What has changed about a conversation since its record was written. Shift+Tab and `/effort` fire no hook. */
import { findTranscript, summarise, type TranscriptSummary } from "../../adapters/claude/transcript.ts";
import { copyOf, hasCopy } from "../../adapters/store/transcript-copies.ts";
import { listPanes } from "../../adapters/tmux/panes.ts";
import { readScreen } from "../../adapters/tmux/screens.ts";
import { fileSize } from "../../basics/files.ts";
import { type Conversation, isAsleep, type SettingAtOffset } from "../../rules/model.ts";
import { withUnreadMode } from "../../rules/record-changes.ts";
import { readMode } from "../../rules/screen.ts";
import { withSessionChanges } from "./follow-folder.ts";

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
export function readLatest(record: Conversation, { skipScreen = false } = {}): Latest {
  let link = readLink(record, record.id);
  const changed = withSessionChanges(record, link.transcript);
  let permissionMode = newerOf(record.permissionMode, link.summary.permissionMode);
  let effort = newerOf(record.effort, link.summary.effort);

  // All that a later transcript says is newer than the record.
  const visited = new Set([link.id]);
  while (link.summary.continuedIn && !visited.has(link.summary.continuedIn)) {
    const next = readLink(record, link.summary.continuedIn);
    if (!next.transcript) break;
    link = next;
    visited.add(link.id);
    permissionMode = link.summary.permissionMode ?? permissionMode;
    effort = link.summary.effort ?? effort;
  }

  // The transcript hears of a new mode only at the next prompt. The screen is believed only to leave bypass mode.
  const { id, transcript, summary } = link;
  const hasScreen = !skipScreen && !isAsleep(record);
  const shown = hasScreen && permissionMode?.value === "bypassPermissions" && modeOnScreen(record);
  if (shown) permissionMode = { value: shown, offset: transcript ? fileSize(transcript) : 0 };
  return { conversation: { ...changed, permissionMode, effort }, id, name: summary.name, hasTranscript: !!transcript };
}

/** The record of a Claude that was killed in a pane that is still there. Bypass mode stays only if the pane shows it. */
export function withModeFromLastScreen(record: Conversation): Conversation {
  const { conversation } = readLatest(record);
  const isBypass = conversation.permissionMode?.value === "bypassPermissions";
  return isBypass && !modeOnScreen(record) ? withUnreadMode(conversation) : conversation;
}

/** One transcript in the chain that moves to the background make. */
function readLink(record: Conversation, id: string): { id: string; transcript?: string; summary: TranscriptSummary } {
  const transcript = findTranscript({ ...record, id }) ?? (hasCopy(id) ? copyOf(id) : undefined);
  return { id, transcript, summary: summarise(transcript) };
}

function newerOf(recorded?: SettingAtOffset, inTranscript?: SettingAtOffset): SettingAtOffset | undefined {
  return inTranscript && inTranscript.offset >= (recorded?.offset ?? 0) ? inTranscript : recorded;
}

function modeOnScreen({ place }: Conversation): string | undefined {
  const isOnSameServer = place?.server && listPanes(place.socket)[0]?.place.server === place.server;
  const screen = isOnSameServer ? readScreen(place) : undefined;
  return screen && readMode(screen);
}

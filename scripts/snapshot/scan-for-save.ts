/** Finds the running conversations with their settings of this moment, for a snapshot or a tmux-resurrect save. */
import { findTranscript } from "../../lib/adapters/claude/transcript.ts";
import { updateRecord } from "../../lib/adapters/store/conversations.ts";
import { readScreenRows } from "../../lib/adapters/tmux/screens.ts";
import { fileSize } from "../../lib/basics/files.ts";
import {
  type Claude,
  type Conversation,
  isSameProcess,
  type Place,
  placeholderPane,
  type World,
} from "../../lib/rules/model.ts";
import { sleepingConversations } from "../../lib/rules/plan.ts";
import { readLiveMode } from "../../lib/rules/screen.ts";
import { readLatest } from "../../lib/workflows/observe/latest-settings.ts";
import { noteDrafts } from "../../lib/workflows/observe/note-drafts.ts";
import { observe, observeAndRecord } from "../../lib/workflows/observe/observe.ts";
import type { PlacedConversation } from "./format.ts";

/** What a save has to hold. */
export interface SaveScan {
  world: World;
  /** The conversations in this server's panes: the running ones in the order of the panes, then the sleeping ones. */
  conversations: PlacedConversation[];
  /** The panes with a Claude whose conversation cannot be known. */
  unknown: Place[];
}

interface ClaudeAtPlace {
  claude: Claude;
  place: Place;
}

/** Observes this server. It also records a permission mode that so far shows only on the screen. */
export async function scanForSave({ dryRun }: { dryRun?: boolean } = {}): Promise<SaveScan> {
  const world = observe();
  const running = claudesInPaneOrder(world);
  const screens = readScreenRows(running.filter(showsItsMode).map(({ place }) => place));
  const records = new Map(world.conversations.map((record) => [record.id, record]));
  const scan: SaveScan = { world, conversations: [], unknown: [] };
  const withNewMode: Conversation[] = [];
  for (const { claude, place } of running) {
    const record = records.get(claude.formerId ?? claude.id ?? "");
    if (!record) {
      scan.unknown.push(place);
      continue;
    }
    const transcript = record.transcript ?? findTranscript(record);
    const mode = changedMode(record, screens.get(place.paneId) ?? []);
    if (mode) {
      record.permissionMode = { value: mode, offset: transcript ? fileSize(transcript) : 0 };
      withNewMode.push(record);
    }
    // Without the hook, only the transcript knows of a changed setting.
    const latest = record.tracked || !transcript ? record : readLatest(record, { skipScreen: true }).conversation;
    scan.conversations.push({ ...latest, transcript, place });
  }
  scan.conversations.push(...sleepersInPanes(world));
  await observeAndRecord({ dryRun, world });
  if (!dryRun) await recordModes(withNewMode);
  if (!dryRun) await noteDrafts(world);
  return scan;
}

function sleepersInPanes(world: World): PlacedConversation[] {
  return sleepingConversations(world).flatMap((record) => {
    const place = placeholderPane(record.id, world)?.place;
    return place ? [{ ...record, place }] : [];
  });
}

function claudesInPaneOrder(world: World): ClaudeAtPlace[] {
  const byPane = new Map(world.claudes.map((claude) => [claude.pane, claude]));
  return world.panes.flatMap((pane) => {
    const claude = byPane.get(pane);
    return claude ? [{ claude, place: pane.place }] : [];
  });
}

/** A dialog hides the real mode, and can show any text in its place. */
function showsItsMode({ claude: { status } }: ClaudeAtPlace): boolean {
  return status === "idle" || status === "busy";
}

/** The mode on the screen, if the record has another. Text on a screen never switches bypass mode on. */
function changedMode(record: Conversation, screenRows: string[]): string | undefined {
  const shown = readLiveMode(screenRows);
  return shown === "bypassPermissions" || shown === record.permissionMode?.value ? undefined : shown;
}

/** A record whose conversation has been started again since the scan is left alone. */
async function recordModes(scanned: Conversation[]): Promise<void> {
  for (const { id, process, permissionMode } of scanned) {
    await updateRecord(id, (record) => {
      return record && isSameProcess(record.process, process) ? { ...record, permissionMode } : undefined;
    });
  }
}

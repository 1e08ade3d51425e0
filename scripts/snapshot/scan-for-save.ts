/** The running conversations as they are at this moment, for whatever is about to save them. */
import { findTranscript } from "../../lib/adapters/claude/transcript.ts";
import { updateRecord } from "../../lib/adapters/store/conversations.ts";
import { readScreenRows } from "../../lib/adapters/tmux/screens.ts";
import { fileSize } from "../../lib/basics/files.ts";
import {
  type Claude,
  type Conversation,
  isSameProcess,
  type SettingAtOffset,
  type World,
} from "../../lib/rules/model.ts";
import { readLiveMode } from "../../lib/rules/screen.ts";
import { readLatest } from "../../lib/workflows/observe/latest-settings.ts";
import { observe, observeAndRecord } from "../../lib/workflows/observe/observe.ts";

export interface Current {
  world: World;
  /** Those in this server's panes, in the panes' order. */
  conversations: Conversation[];
  /** Claudes in panes whose conversation cannot be known. */
  unknown: Claude[];
}

/** Scans, and also records a mode that so far shows only on the screen. */
export async function scanCurrent(dryRun = false): Promise<Current> {
  const world = observe();
  const byPane = new Map(world.claudes.map((claude) => [claude.pane, claude]));
  const claudes = world.panes.flatMap((pane) => byPane.get(pane) ?? []);
  const records = new Map(world.conversations.map((record) => [record.id, record]));
  // A dialog hides the real mode, and can show any text in its place.
  const screens = readScreenRows(
    claudes.flatMap(({ pane, status }) => status && status !== "waiting" ? pane!.place : []),
  );
  const modes: { record: Conversation; permissionMode: SettingAtOffset }[] = [];
  const current: Current = { world, conversations: [], unknown: [] };
  for (const claude of claudes) {
    const { place } = claude.pane!;
    const record = records.get(claude.formerId ?? claude.id ?? "");
    if (!record) {
      current.unknown.push(claude);
      continue;
    }
    const transcript = record.transcript ?? findTranscript(record);
    const shown = readLiveMode(screens.get(place.paneId) ?? []);
    if (shown && shown !== "bypassPermissions" && shown !== record.permissionMode?.value) {
      record.permissionMode = { value: shown, offset: transcript ? fileSize(transcript) : 0 };
      modes.push({ record, permissionMode: record.permissionMode });
    }
    // With no hook, only the transcript knows of a change.
    const latest = record.tracked || !transcript ? record : readLatest(record, { skipScreen: true }).conversation;
    current.conversations.push({ ...latest, transcript, place });
  }
  await observeAndRecord({ dryRun, world });
  for (const { record: { id, process }, permissionMode } of dryRun ? [] : modes) {
    await updateRecord(
      id,
      (now) => now && isSameProcess(now.process, process) ? { ...now, permissionMode } : undefined,
    );
  }
  return current;
}

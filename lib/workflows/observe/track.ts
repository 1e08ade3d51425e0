/** Turns a hook event into a change of its conversation's record. */
import process from "node:process";
import { isKnownBatch } from "../../adapters/claude/arguments.ts";
import { accountOf } from "../../adapters/claude/claude.ts";
import type { HookEvent } from "../../adapters/claude/hook-event.ts";
import { findTranscript } from "../../adapters/claude/transcript.ts";
import { archiveOldRecords, readRecord, readRecords, updateRecord } from "../../adapters/store/conversations.ts";
import { callCarrier, listEnvelopes } from "../../adapters/store/envelopes.ts";
import { holdReserve, isDiskFull, spendReserve } from "../../adapters/store/reserve.ts";
import { showMessage } from "../../adapters/tmux/clients.ts";
import { listPanes, reapSoon } from "../../adapters/tmux/panes.ts";
import { currentSocket } from "../../adapters/tmux/tmux.ts";
import { fileSize } from "../../basics/files.ts";
import { type Processes, readProcesses, readProcLink } from "../../basics/processes.ts";
import { defineTask } from "../../basics/rerun.ts";
import { pause } from "../../basics/wait.ts";
import {
  type Conversation,
  type Ending,
  isAsleep,
  isConversationId,
  isSameProcess,
  type Place,
  type ProcessId,
  serverPid,
} from "../../rules/model.ts";
import {
  applyReport,
  applySighting,
  CONFIRM_AFTER_MS,
  decideEnding,
  endingAsAsked,
  endingFor,
  inheritSettings,
  isAnothersEnd,
  replacedEnding,
} from "../../rules/record-changes.ts";
import { withFolderId, withSessionChanges } from "./follow-folder.ts";
import { findSender, type Sender, type Whereabouts, whereIs } from "./hook-sender.ts";
import { keepWhole, linkRunning, releaseClosed } from "./keep-transcripts.ts";
import { readLatest } from "./latest-settings.ts";
import { readStart } from "./read-origin.ts";

/** Records one event. `onError` is told of a failure that did not stop the recording. */
export async function track(event: HookEvent, onError: (error: unknown) => void): Promise<void> {
  if (!event.attended) return;
  const processes = readProcesses();
  const sender = findSender(event, processes);
  if (sender.live && isKnownBatch(sender.live.id.pid, processes)) return;
  const record = (): Promise<Conversation | undefined> =>
    event.name === "SessionEnd"
      ? recordEnd(event, sender, onError)
      : recordActivity(event, sender, whereIs(sender, processes, onError), processes);
  const written = await record().catch((error) => {
    if (!isDiskFull(error)) throw error;
    spendReserve();
    onError(error);
    showMessage("claude-tmux-kit: the disk is full, so a restore may miss this conversation until there is room");
    return record();
  });
  if (written) await lookAfterFiles(event, written);
  if (written && hasMailToMove(event)) callCarrier(currentSocket());
}

/** A start may follow a /clear, so it counts for any mail, and it is also the occasion on which old mail expires. */
function hasMailToMove({ name, id }: HookEvent): boolean {
  if (name !== "SessionStart" && name !== "Stop") return false;
  return listEnvelopes().some(({ conversation }) => name === "SessionStart" || conversation === id);
}

async function lookAfterFiles({ name }: HookEvent, record: Conversation): Promise<void> {
  if (name === "SessionStart") holdReserve();
  if (name === "Stop" && record.transcript) await linkRunning(record, record.transcript);
  if (record.ended?.how === "lost") await keepWhole(record);
  else releaseClosed(record);
}

async function recordActivity(
  event: HookEvent,
  { live, isReadable }: Sender,
  whereabouts: Whereabouts,
  processes: Processes,
): Promise<Conversation | undefined> {
  const { id, dir } = event;
  const at = Date.now();
  const account = accountOf();
  const isStart = event.name === "SessionStart" && event.cause !== "compact";
  const transcript = findTranscript({ id, dir, account, transcript: event.transcript });
  // All that the transcript of a cleared conversation holds is from this process.
  const offset = transcript && event.cause !== "clear" ? fileSize(transcript) : 0;
  // If the start of a conversation could not be recorded, as on a full disk, a later event makes up for it.
  const mayHaveSwitched = isStart ? event.cause !== "startup" : !isSameProcess(readRecord(id)?.process, live?.id);
  const earlier = mayHaveSwitched && live ? previousConversation(id, live.id) : undefined;
  const sighting = { id, at, dir, account, process: live?.id, offset, ...whereabouts };
  const report = { ...event, at, offset, transcript, replied: event.name === "Stop" && !!transcript };

  const written = await updateRecord(id, (before) => {
    if (!isStart && isLateEvent(before, live?.id)) return undefined;
    // If its Claude has gone, an event says nothing new about the process or the pane.
    if (before && !live && !isStart) return applyReport(before, report);
    const start = live && isReadable ? readStart(live.id, before, { account, dir }, processes, process.env) : {};
    const seen = applySighting(before, { ...sighting, ...start });
    const current = withFolderId(earlier ? inheritSettings(seen, earlier, offset) : seen);
    return applyReport(event.name === "Stop" ? withSessionChanges(current, transcript) : current, report);
  });
  if (earlier) await closeReplaced(earlier, { ...replacedEnding(id, at), cleared: event.cause === "clear" });
  return written;
}

async function closeReplaced({ id, process }: Conversation, ended: Ending): Promise<void> {
  const closed = await updateRecord(id, (old) => {
    return old && isSameProcess(old.process, process) ? { ...old, ended } : undefined;
  });
  if (closed) releaseClosed(closed);
}

/** Hooks that run in the background can finish after their conversation has ended. */
function isLateEvent(record: Conversation | undefined, sender: ProcessId | undefined): boolean {
  if (!sender) return !record || !!record.ended;
  return !!record?.ended && isSameProcess(record.process, sender);
}

/** The conversation that this process had before the one with that id. */
function previousConversation(id: string, claude: ProcessId): Conversation | undefined {
  const { records } = readRecords({ recent: true });
  archiveOldRecords(records);
  const [record] = records
    .filter((other) => other.id !== id && isSameProcess(other.process, claude))
    .sort((a, b) => b.seenAt - a.seenAt);
  return record && readLatest(record).conversation;
}

async function recordEnd(
  { id, cause }: HookEvent,
  { pid, live }: Sender,
  onError: (error: unknown) => void,
): Promise<Conversation | undefined> {
  const space = readProcLink("self", "ns/pid");
  const record = await updateRecord(id, (before) => {
    if (!before || isAnothersEnd(before, { pid, space }) || before.ended?.how === "closed") return undefined;
    if (isAsleep(before)) return before;
    // Once Claude has exited, its pane may have closed for that reason alone.
    const paneClosed = cause === "other" && !!live && isKnownClosed(before.place, onError);
    const at = Date.now();
    const asked = cause === "other" ? endingAsAsked(before, at) : undefined;
    return { ...before, seenAt: at, ended: asked ?? endingFor(cause, { paneClosed, at }) };
  });
  const place = record?.place;
  if (cause === "prompt_input_exit" && place && serverPid(place) === live?.parent) reapSoon(place);
  // Claude gives a SessionEnd hook too little time for the wait, so a copy of the hook does it.
  if (record?.ended?.unconfirmed) confirmEndingLater(id);
  return record;
}

function isKnownClosed(place: Place | undefined, onError: (error: unknown) => void): boolean {
  try {
    return !!place && paneState(place) === "closed";
  } catch (error) {
    onError(error);
    return false;
  }
}

function paneState(place: Place): "open" | "closed" | "no server" {
  const panes = listPanes(place.socket).filter((pane) => pane.place.server === place.server);
  if (!panes.length) return "no server";
  return panes.some((pane) => pane.place.paneId === place.paneId) ? "open" : "closed";
}

/** Decides whether a pane was closed on purpose, by whether its server is still there a little later. */
const confirmEndingLater = defineTask("confirm-ending", async (id) => {
  if (!isConversationId(id)) return;
  await pause(CONFIRM_AFTER_MS);
  await updateRecord(id, (record) => {
    if (!record?.ended?.unconfirmed || !record.place) return undefined;
    const serverLives = paneState(record.place) !== "no server";
    return { ...record, ended: decideEnding(record.ended, { serverLives, now: Date.now() }) };
  });
});

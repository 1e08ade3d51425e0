/** Notes a hook's event and writes the state file. It leaves any alert to a background task. */
import { accountOf } from "../../lib/adapters/claude/claude.ts";
import type { TurnEvent } from "../../lib/adapters/claude/turn-events.ts";
import { describeCall } from "../../lib/adapters/claude/turn.ts";
import { noteAccounts } from "../../lib/adapters/store/accounts.ts";
import { readRecord } from "../../lib/adapters/store/conversations.ts";
import { readConfigOrDefaults } from "../../lib/basics/config.ts";
import { readProcesses } from "../../lib/basics/processes.ts";
import { type ClaudeStatus, isAsleep } from "../../lib/rules/model.ts";
import { endingAsAsked, endingFor } from "../../lib/rules/record-changes.ts";
import { usesSleepAfter } from "../../lib/workflows/sleep/idle-timer.ts";
import { type NotedTurn, removeNote, updateNote } from "./hook-notes.ts";
import { canSeeTmux, type HookReport, registryEntryOf, rowOfReport } from "./hook-report.ts";
import { changesToNote } from "./note-changes.ts";
import type { RowStatus } from "./row.ts";
import { startFollowUp } from "./start-follow-up.ts";
import { readStateFile, removeStateFile, writeStateFiles } from "./state-files.ts";
import { endTurn } from "./turn-end.ts";
import { watchTurn } from "./turn-watcher.ts";

const MAX_NOTICE_CHARS = 2000;

/** How the hook that reports an event runs. */
export interface HookSetting {
  /** It runs in a container, for the host. */
  isGuest: boolean;
  /** How long it may wait for the registry to show the end of a turn. A hook that holds up the turn would wait in vain. */
  patienceMs: number;
}

/** Reports one event of an interactive Claude. */
export async function reportEvent(event: TurnEvent, setting: HookSetting): Promise<void> {
  if (event.kind === "end") reportEnd(event, setting);
  else await reportStatus(event, setting);
}

/** Hooks in the background can overtake each other, but they are started in order. */
function hookStartedAt(): number {
  return Math.round(performance.timeOrigin);
}

function reportEnd({ id, cause }: TurnEvent, { isGuest }: HookSetting): void {
  if (isGuest) {
    removeStateFile(id);
    removeNote(id);
    return;
  }
  const row = readStateFile(id);
  if (!row) return;
  const at = hookStartedAt();
  writeStateFiles([{ ...row, status: statusAtEnd(id, cause, at), since: at, why: null }]);
}

function statusAtEnd(id: string, cause: string | undefined, at: number): RowStatus {
  const record = readRecord(id);
  const asked = record && endingAsAsked(record, at);
  if (isAsleep(record) || isAsleep({ ended: asked })) return "asleep";
  return (asked ?? endingFor(cause, { paneClosed: false, at })).how === "closed" ? "idle" : "dead";
}

async function reportStatus(event: TurnEvent, { isGuest, patienceMs }: HookSetting): Promise<void> {
  const { id, dir, pid, transcript, promptId, kind, status } = event;
  if (!status) return;
  const entry = registryEntryOf(id);
  const turn = turnOf(event, status);
  const noted = await updateNote(id, (note) => changesToNote(note, { kind, turn, entry }, Date.now()));
  if (!noted?.turn) return;
  noteAccounts([accountOf()]);

  const notice = event.notice?.text?.slice(0, MAX_NOTICE_CHARS);
  const hasFailed = kind === "failure";
  const isStart = kind === "start";
  const report: HookReport = {
    id,
    dir,
    pid,
    transcript,
    turn: noted.turn,
    promptId,
    notice,
    hasFailed,
    isStart,
    isGuest,
  };
  // Teammates and the daemon's spares fire hooks too, and a late hook must not speak for a Claude that has gone.
  const isConversation = event.attended || entry;
  const isAlive = !pid || readProcesses().get(pid);
  const row = isConversation && isAlive ? rowOfReport(report, entry) : undefined;
  if (row) writeStateFiles([row]);

  if (isStart) {
    if (event.attended && canSeeTmux(report) && usesSleepAfter(await readConfigOrDefaults())) startFollowUp(report);
  } else if (status === "busy") {
    if (kind === "prompt" && entry && canSeeTmux(report)) await watchTurn(entry);
  } else if (status === "idle" && row && entry && !entry.background) {
    await endTurn(report, row, patienceMs);
  } else if (status === "waiting" || isConversation) {
    startFollowUp(report);
  }
}

function turnOf({ pid, tool }: TurnEvent, status: ClaudeStatus): NotedTurn {
  return { status, at: hookStartedAt(), pid, why: tool && status === "waiting" ? describeCall(tool) : undefined };
}

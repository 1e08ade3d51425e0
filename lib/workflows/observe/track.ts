/** Turns a hook event into a change of its conversation's record. */
import process from "node:process";
import { accountOf, type HookEvent, runsInPane } from "../../adapters/claude/claude.ts";
import { findTranscript } from "../../adapters/claude/transcript.ts";
import { readRecords, updateRecord } from "../../adapters/store/conversations.ts";
import { listPanes, reapSoon } from "../../adapters/tmux/tmux.ts";
import { fileSize } from "../../basics/files.ts";
import { lineage, type Processes, type ProcessInfo, readProcesses } from "../../basics/processes.ts";
import { claudeArguments, parseCommandLine } from "../../rules/claude-args.ts";
import { type Conversation, isSameProcess, type Place } from "../../rules/model.ts";
import { applyReport, bind, endingFor, inherit, replaced, settle } from "../../rules/record-changes.ts";
import { readLatest } from "./latest-settings.ts";

/** Records one event. True means that it left an ending for `confirmEnding` to decide. */
export async function track(event: HookEvent, report: (error: unknown) => void): Promise<boolean> {
  if (!event.attended) return false;
  const processes = readProcesses();
  // Without CLAUDE_PID: Claude is the hook's parent, or the parent of the shell that runs it.
  const pid = event.pid ??
    lineage(process.pid, processes).slice(1, 4).find((up) => claudeArguments(processes.argv(up)));
  const claude = pid ? processes.get(pid) : undefined;
  const args = (claude && claudeArguments(processes.argv(claude.id.pid))) ?? [];
  if (!parseCommandLine(args).interactive) return false;
  if (event.name === "SessionEnd") return await recordEnd(event, pid, claude);
  let place: Place | undefined;
  try {
    place = ownPlace(claude, processes);
  } catch (error) {
    report(error);
  }
  await recordActivity(event, claude, args, place);
  return false;
}

/** The pane that the hook's Claude runs in. `TMUX_PANE` alone may be inherited, as by an editor started from tmux. */
export function ownPlace(claude: ProcessInfo | undefined, processes: Processes): Place | undefined {
  const paneId = process.env.TMUX_PANE;
  const pane = paneId ? listPanes().find(({ place }) => place.paneId === paneId) : undefined;
  return pane && (!claude || runsInPane(claude, pane.pid, processes)) ? pane.place : undefined;
}

async function recordActivity(
  event: HookEvent,
  claude: ProcessInfo | undefined,
  args: string[],
  place?: Place,
): Promise<void> {
  const { id, dir } = event;
  const at = Date.now();
  const account = accountOf();
  const starting = event.name === "SessionStart" && event.cause !== "compact";
  const transcript = findTranscript({ id, dir, account, transcript: event.transcript });
  // All that the transcript of a cleared conversation holds is from this process.
  const offset = transcript && event.cause !== "clear" ? fileSize(transcript) : 0;
  const earlier = starting && event.cause !== "startup" && claude ? predecessor(id, claude) : undefined;
  await updateRecord(id, (before) => {
    // Hooks that run in the background can finish after their conversation has.
    const late = claude ? before?.ended && isSameProcess(before.process, claude.id) : !before || before.ended;
    if (late && !starting) return undefined;
    let record = before && !claude && !starting
      ? before
      : bind(before, { id, at, dir, account, path: process.env.PATH, process: claude?.id, args, place, offset });
    if (earlier) record = inherit(record, earlier, offset);
    return applyReport(record, { ...event, at, offset, transcript, replied: event.name === "Stop" && !!transcript });
  });
  if (!earlier) return;
  await updateRecord(
    earlier.id,
    (old) => old && isSameProcess(old.process, claude?.id) ? { ...old, ended: replaced(id, at) } : undefined,
  );
}

/** The conversation that this process had before. */
function predecessor(id: string, claude: ProcessInfo): Conversation | undefined {
  const [record] = readRecords().records
    .filter((other) => other.id !== id && isSameProcess(other.process, claude.id))
    .sort((a, b) => b.seenAt - a.seenAt);
  return record && readLatest(record).conversation;
}

async function recordEnd(event: HookEvent, pid: number | undefined, claude?: ProcessInfo): Promise<boolean> {
  let unconfirmed = false;
  let place: Place | undefined;
  await updateRecord(event.id, (record) => {
    // A resume that fails ends a conversation that it never had.
    if (!record || (pid && record.process && record.process.pid !== pid)) return undefined;
    // Once Claude has exited, its pane may have closed for that reason alone.
    const paneClosed = event.cause === "other" && !!claude && !!record.place && paneState(record.place) === "closed";
    const ended = endingFor(event.cause, paneClosed, Date.now());
    if (record.ended?.how === "closed") return undefined;
    unconfirmed = !!ended.unconfirmed;
    place = record.place;
    return { ...record, seenAt: ended.at, ended };
  });
  if (event.cause === "prompt_input_exit" && place?.server?.startsWith(`${claude?.parent}:`)) reapSoon(place);
  return unconfirmed;
}

function paneState(place: Place): "open" | "closed" | "no server" {
  const panes = listPanes(place.socket).filter((pane) => pane.place.server === place.server);
  if (!panes.length) return "no server";
  return panes.some((pane) => pane.place.paneId === place.paneId) ? "open" : "closed";
}

/** Decides whether a pane was closed on purpose, by whether its server is still there. */
export function confirmEnding(id: string): Promise<void> {
  return updateRecord(id, (record) => {
    if (!record?.ended?.unconfirmed || !record.place) return undefined;
    return { ...record, ended: settle(record.ended, paneState(record.place) !== "no server", Date.now()) };
  });
}

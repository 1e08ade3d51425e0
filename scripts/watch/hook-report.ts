/** What a hook has learnt from its event, and the row that follows from the event alone. */
import { hostname } from "node:os";
import { basename } from "node:path";
import { accountDir, accountOf } from "../../lib/adapters/claude/claude.ts";
import { entryOfConversation, type RegistryEntry } from "../../lib/adapters/claude/registry.ts";
import { findTranscript, linesBackwards, summarise } from "../../lib/adapters/claude/transcript.ts";
import { describeCall, errorIn, pendingCall } from "../../lib/adapters/claude/turn.ts";
import { readBranch } from "../../lib/adapters/git/branch.ts";
import { readProcesses } from "../../lib/basics/processes.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { addressOf, isConversationId, type Place } from "../../lib/rules/model.ts";
import { isBoolean, isNumber, isText, objectWith, optional } from "../../lib/rules/shapes.ts";
import { ownPlace } from "../../lib/workflows/observe/hook-sender.ts";
import { readLastTurn } from "../../lib/workflows/observe/last-turn.ts";
import { isNotedTurn, type NotedTurn, readNote } from "./hook-notes.ts";
import { makeRow, outcomeFields, type OverviewRow } from "./row.ts";
import { titleOf } from "./title.ts";

/** A hook's report. It travels to the follow-up task as an argument, so it has none of an event's long fields. */
export interface HookReport {
  id: string;
  dir: string;
  pid?: number;
  transcript?: string;
  turn: NotedTurn;
  promptId?: string;
  /** The text of Claude Code's notification. */
  notice?: string;
  /** The turn ended with an error. */
  hasFailed: boolean;
  /** The event is the start of a Claude, or of another conversation in it. */
  isStart?: boolean;
  /** The hook runs in a container, for the host. */
  isGuest: boolean;
}

/** The shape of a `HookReport`. */
export const isHookReport = objectWith<HookReport>({
  id: isConversationId,
  dir: isText,
  pid: optional(isNumber),
  transcript: optional(isText),
  turn: isNotedTurn,
  promptId: optional(isText),
  notice: optional(isText),
  hasFailed: isBoolean,
  isStart: optional(isBoolean),
  isGuest: isBoolean,
});

/** The conversation's entry in the registry of the account that the hook runs in. */
export function registryEntryOf(id: string): RegistryEntry | undefined {
  return entryOfConversation(accountOf(), id);
}

/** The transcript of the conversation that the report is about. */
export function transcriptOfReport({ id, dir, transcript }: HookReport): string | undefined {
  return findTranscript({ id, dir, transcript, account: accountOf() });
}

/** Whether the hook can see the tmux server that its conversation may be in. */
export function canSeeTmux({ isGuest }: HookReport): boolean {
  return !isGuest && !!findProgram("tmux");
}

/** The conversation's row, made without a look at any other conversation. */
export function rowOfReport(report: HookReport, entry?: RegistryEntry): OverviewRow {
  const { id, dir, pid, turn } = report;
  const place = placeOfHook(report);
  const transcript = transcriptOfReport(report);
  const summary = summarise(transcript);
  const { last } = summary;
  const isFailedOrResumed = report.hasFailed || report.isStart;
  const lastTurn = isFailedOrResumed ? readLastTurn({ id, transcript, last }) : undefined;
  return makeRow({
    id,
    project: basename(dir),
    address: place && addressOf(place),
    status: turn.status,
    title: titleOf(entry ?? {}, summary, readNote(id)),
    why: turn.status === "waiting" ? whyWaiting(report, transcript) : undefined,
    error: turn.status === "idle" ? errorIn(last) : undefined,
    ...outcomeFields(lastTurn),
    since: turn.at,
    dir,
    branch: readBranch(dir),
    pane: place?.paneId,
    pid,
    // Docker makes a container's id its host name.
    container: report.isGuest ? { id: hostname(), name: "", dir, configDir: accountDir(accountOf()) } : undefined,
  });
}

function placeOfHook(report: HookReport): Place | undefined {
  if (!canSeeTmux(report)) return undefined;
  const processes = readProcesses();
  return ownPlace(report.pid ? processes.get(report.pid) : undefined, processes);
}

function whyWaiting({ turn, notice }: HookReport, transcript: string | undefined): string | undefined {
  if (turn.why) return turn.why;
  const call = transcript && pendingCall(linesBackwards(transcript));
  return call ? describeCall(call) : notice;
}

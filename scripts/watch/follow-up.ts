/**
 * What a hook leaves to a background task: it confirms the event, marks an unseen turn, and sends the alert.
 * An event is no proof, because another hook may answer a dialog, and a queued prompt starts the next turn at once.
 */
import { linesBackwards } from "../../lib/adapters/claude/transcript.ts";
import { isInterruption } from "../../lib/adapters/claude/turn.ts";
import { namedClaudes } from "../../lib/adapters/store/projects.ts";
import { messageOf, redirectWarnings, warn } from "../../lib/basics/cli/errors.ts";
import { type Config, readConfigOrDefaults } from "../../lib/basics/config.ts";
import { logHook } from "../../lib/basics/hook-log.ts";
import { defineTask } from "../../lib/basics/rerun.ts";
import { waitFor } from "../../lib/basics/wait.ts";
import { parseJsonAs } from "../../lib/rules/shapes.ts";
import { continueUnasked } from "../../lib/workflows/mail/continue-turn.ts";
import { observe } from "../../lib/workflows/observe/observe.ts";
import { startSleepClock } from "../../lib/workflows/sleep/when-idle.ts";
import { alertOfTurnEnd, alertOfWait } from "./alerts.ts";
import { readNote, updateNote } from "./hook-notes.ts";
import {
  canSeeTmux,
  type HookReport,
  isHookReport,
  registryEntryOf,
  rowOfReport,
  transcriptOfReport,
} from "./hook-report.ts";
import { overview } from "./overview.ts";
import { hasClaude, hasStopped } from "./row.ts";
import { readStateFile, writeStateFiles } from "./state-files.ts";
import { settleTurnEnd } from "./unseen.ts";

/** How long the registry gets to show a wait. */
const MAX_WAIT_LAG_MS = 2000;
/** How long the registry gets to show the end of a turn, which other Stop hooks can hold open. */
const MAX_STOP_LAG_MS = 15_000;
/** How long the transcript gets to show the error of a failed turn. */
const MAX_ERROR_LAG_MS = 1000;
const POLL_MS = 100;

const startTask = defineTask("follow-up", async (json) => {
  redirectWarnings((text) => logHook("claude-tmux follow-up", text));
  const report = parseJsonAs(isHookReport, json);
  if (!report) throw new Error("The follow-up was not given a hook's report");
  await followUp(report);
});

/** Starts the follow-up of a wait, or of the end of a turn. */
export function startFollowUp(report: HookReport): void {
  startTask(JSON.stringify(report));
}

async function followUp(report: HookReport): Promise<void> {
  if (!await isConfirmed(report)) return;
  const config = await readConfigOrDefaults();
  const world = canSeeTmux(report) ? observe(undefined, { recent: true }) : undefined;
  const rows = world ? overview(world, config) : [];
  const row = rows.find((row) => row.id === report.id && hasClaude(row)) ?? rowOfReport(report);
  if (canSeeTmux(report)) await startSleepClock(config);
  const isStop = report.hasFailed && hasStopped(row);
  if (row.status !== report.turn.status && !isStop) return;
  const listed = readStateFile(report.id);
  if (listed && hasClaude(listed) && !isOvertaken(report)) writeStateFiles([row]);
  if (row.status === "waiting" && !isStop) return await alertOfWait(row, config);
  if (world) await settleTurnEnd({ id: report.id, endedAt: report.turn.at }, rows, world.panes);
  if (report.hasFailed && canSeeTmux(report)) await continueIfSet(report, config);
  const turnMs = await stopTurnClock(report);
  await alertOfTurnEnd(row, { endedAt: report.turn.at, turnMs }, config);
}

async function continueIfSet({ id }: HookReport, config: Config): Promise<void> {
  const own = namedClaudes(observe(undefined, { recent: true }), config).filter((named) => named.id === id);
  await continueUnasked(own, config).catch((error) => warn(messageOf(error)));
}

/** Waits until the registry agrees with the event. It returns false if the registry does not, or a later event comes. */
async function isConfirmed(report: HookReport): Promise<boolean> {
  const maxLagMs = report.turn.status === "waiting" ? MAX_WAIT_LAG_MS : MAX_STOP_LAG_MS;
  await waitFor(() => isOvertaken(report) || registryAgrees(report), maxLagMs, POLL_MS);
  if (report.hasFailed) await waitFor(() => rowOfReport(report).error, MAX_ERROR_LAG_MS, POLL_MS);
  return !isOvertaken(report) && registryAgrees(report);
}

function isOvertaken({ id, turn }: HookReport): boolean {
  return readNote(id).turn?.at !== turn.at;
}

function registryAgrees({ id, turn, hasFailed }: HookReport): boolean {
  const status = registryEntryOf(id)?.status;
  // The weekly limit ends a turn with a menu.
  return status === undefined || status === turn.status || (hasFailed && status === "waiting");
}

/** Forgets when the turn began, and returns how long the turn took. */
async function stopTurnClock(report: HookReport): Promise<number> {
  const { id, turn } = report;
  const { busyAt = turn.at } = readNote(id);
  await updateNote(id, (note) => note.busyAt === busyAt ? { busyAt: undefined } : undefined);
  // Esc fires no hook, so a later turn with no prompt, such as a "!" command's, would seem to have begun before the Esc.
  return wasInterruptedSince(busyAt, report) ? 0 : turn.at - busyAt;
}

function wasInterruptedSince(since: number, report: HookReport): boolean {
  const transcript = transcriptOfReport(report);
  if (!transcript) return false;
  for (const { entry } of linesBackwards(transcript)) {
    if (Date.parse(entry.timestamp ?? "") < since) return false;
    if (isInterruption(entry)) return true;
  }
  return false;
}

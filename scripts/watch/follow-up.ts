/** What a hook leaves to a background task: it confirms the event, marks an unseen turn, and sends the alert. */
import { hasReachedPrompt } from "../../lib/adapters/claude/utterance.ts";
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
import { isConfirmed, isOvertaken } from "./confirm-event.ts";
import { withAccountNames } from "./gather-rows.ts";
import { canSeeTmux, type HookReport, isHookReport, rowOfReport, transcriptOfReport } from "./hook-report.ts";
import { overview } from "./overview.ts";
import { hasClaude, hasStopped } from "./row.ts";
import { FOLLOW_UP_TASK } from "./start-follow-up.ts";
import { readStateFile, writeStateFiles } from "./state-files.ts";
import { stopTurnClock } from "./turn-clock.ts";
import { isPaneWatched, settleTurnEnd } from "./unseen.ts";

/** How long the registry gets to show a wait. */
const MAX_WAIT_LAG_MS = 2000;
/** How long the registry gets to show the end of a turn, which other Stop hooks can hold open. */
const MAX_STOP_LAG_MS = 15_000;
/** How long the transcript gets to show the error of a failed turn. */
const MAX_ERROR_LAG_MS = 1000;
const POLL_MS = 100;

defineTask(FOLLOW_UP_TASK, async (json) => {
  redirectWarnings((text) => logHook("claude-tmux follow-up", text));
  const report = parseJsonAs(isHookReport, json);
  if (!report) throw new Error("The follow-up was not given a hook's report");
  if (report.isStart) await startSleepClock(await readConfigOrDefaults());
  else await followUp(report);
});

async function followUp(report: HookReport): Promise<void> {
  if (!await hasHappened(report)) return;
  const config = await readConfigOrDefaults();
  const world = canSeeTmux(report) ? observe(undefined, { recent: true }) : undefined;
  const rows = world ? withAccountNames(overview(world, config), config) : [];
  const row = rows.find((row) => row.id === report.id && hasClaude(row)) ?? rowOfReport(report);
  if (canSeeTmux(report)) await startSleepClock(config);
  const isStop = report.hasFailed && hasStopped(row);
  if (row.status !== report.turn.status && !isStop) return;
  const listed = readStateFile(report.id);
  if (listed && hasClaude(listed) && !isOvertaken(report)) writeStateFiles([row]);
  if (row.status === "waiting" && !isStop) return await alertOfWait(row, config);
  const panes = world?.panes ?? [];
  await settleTurnEnd(row, { endedAt: report.turn.at, isWatched: isPaneWatched(row.pane, panes) }, panes);
  if (report.hasFailed && canSeeTmux(report)) await continueIfSet(report, config);
  const turnMs = await stopTurnClock(report);
  await alertOfTurnEnd(row, { endedAt: report.turn.at, turnMs }, config);
}

async function continueIfSet({ id }: HookReport, config: Config): Promise<void> {
  const own = namedClaudes(observe(undefined, { recent: true }), config).filter((named) => named.id === id);
  await continueUnasked(own, config).catch((error) => warn(messageOf(error)));
}

async function hasHappened(report: HookReport): Promise<boolean> {
  const maxLagMs = report.turn.status === "waiting" ? MAX_WAIT_LAG_MS : MAX_STOP_LAG_MS;
  if (!await isConfirmed(report, maxLagMs)) return false;
  if (report.hasFailed) await waitFor(() => showsOwnError(report), MAX_ERROR_LAG_MS, POLL_MS);
  return await isConfirmed(report, 0);
}

/** Until the transcript has this turn's prompt, an error at its end is that of the turn before. */
function showsOwnError(report: HookReport): boolean {
  const transcript = transcriptOfReport(report);
  return !!transcript && hasReachedPrompt(transcript, report.promptId) && !!rowOfReport(report).error;
}

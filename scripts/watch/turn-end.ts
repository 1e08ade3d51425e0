/** Ends an ordinary turn within the hook, with a look at one pane. Any other turn goes to the follow-up. */
import { readConfigOrDefaults } from "../../lib/basics/config.ts";
import { SECOND_MS } from "../../lib/rules/duration.ts";
import { needsFollowUp } from "../../lib/rules/turn-end.ts";
import { namedPaneListings } from "../../lib/workflows/observe/hook-sender.ts";
import { hasIdleTimer, usesSleepAfter } from "../../lib/workflows/sleep/idle-timer.ts";
import { isConfirmed, isOvertaken } from "./confirm-event.ts";
import type { HookReport } from "./hook-report.ts";
import type { OverviewRow } from "./row.ts";
import { startFollowUp } from "./start-follow-up.ts";
import { readTurnClock, resetTurnClock } from "./turn-clock.ts";
import { isPaneWatched, settleTurnEnd } from "./unseen.ts";

/** Does what the end of the turn calls for. The hook waits up to `patienceMs` for the registry to show that end. */
export async function endTurn(report: HookReport, row: OverviewRow, patienceMs: number): Promise<void> {
  const isOrdinary = !report.hasFailed && !report.isGuest && !row.error;
  const hasEnded = isOrdinary && await isConfirmed(report, patienceMs);
  if (hasEnded) await endConfirmedTurn(report, row);
  else if (!isOvertaken(report)) startFollowUp(report);
}

async function endConfirmedTurn(report: HookReport, row: OverviewRow): Promise<void> {
  const config = await readConfigOrDefaults();
  const listings = row.pane ? namedPaneListings() : [];
  const isWatched = isPaneWatched(row.pane, listings);
  const hasMoreWork = needsFollowUp({
    turnMs: readTurnClock(report),
    longTurnMs: config.alerts.longTurnSeconds * SECOND_MS,
    isWatched,
    lacksIdleTimer: usesSleepAfter(config) && listings.some(({ place }) => !hasIdleTimer(place)),
  });
  if (hasMoreWork) return startFollowUp(report);
  await settleTurnEnd(row, { endedAt: report.turn.at, isWatched }, listings);
  await resetTurnClock(report);
}

/** Decides when the user gets an alert: once for each wait or long turn, and not while the user is looking. */
import { isUsersOwnDialog } from "../../lib/adapters/claude/waits.ts";
import { readRecord } from "../../lib/adapters/store/conversations.ts";
import { type Client, isLookedAt, listClients } from "../../lib/adapters/tmux/clients.ts";
import { listPanes } from "../../lib/adapters/tmux/panes.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { SECOND_MS } from "../../lib/rules/duration.ts";
import { type Alert, sendAlert } from "../../lib/workflows/message/send-alert.ts";
import { type Breadcrumb, leaveBreadcrumb, takeBreadcrumbs } from "./breadcrumbs.ts";
import { runsAsGuest } from "./guest.ts";
import { updateNote } from "./hook-notes.ts";
import { hasStopped, localKey, makeRow, type OverviewRow, reasonOf } from "./row.ts";
import { rowLabel } from "./show.ts";
import { STATE_WORDS, statusOfWord } from "./state-words.ts";

/** One wait, or one end of a turn. */
interface Occasion {
  /** It is stored in the conversation's note, so that the same occasion gives no second alert. */
  key: string;
  turnMs?: number;
}

/** Alerts the user to the row's wait, unless the user began the wait, as with `/model`. */
export async function alertOfWait(row: OverviewRow, config: Config): Promise<void> {
  if (row.status !== "waiting" || isUsersOwnDialog(row.waitingFor)) return;
  // A start-up dialog has no time of its own.
  const key = row.why?.endsWith(" dialog") ? `${row.pid} ${row.why}` : `waiting ${row.since}`;
  await alertOnce(row, { key }, config);
}

/** Alerts the user to the end of a turn, if the turn was long or failed. */
export async function alertOfTurnEnd(
  row: OverviewRow,
  { endedAt, turnMs }: { endedAt: number; turnMs: number },
  config: Config,
): Promise<void> {
  await alertOnce(row, { key: `finished ${endedAt}`, turnMs }, config);
}

/** Alerts the user to a Claude that died in mid-turn. If tmux died with it, the restore says so instead. */
async function alertOfDeath(row: OverviewRow, config: Config): Promise<void> {
  if (row.status !== "dead" || row.outcome !== "interrupted" || !row.id) return;
  const place = readRecord(row.id)?.place;
  const hasServer = !!place && listPanes(place.socket).some((pane) => pane.place.server === place.server);
  if (hasServer) await alertOnce(row, { key: `died ${row.outcomeAt}` }, config);
}

/** Sends the alerts that containers have left, and those for waits and deaths, which no hook may have reported. */
export async function deliverDueAlerts(rows: OverviewRow[], config: Config): Promise<void> {
  for (const crumb of takeBreadcrumbs()) await deliverBreadcrumb(crumb, rows, config);
  for (const row of rows.filter(({ container }) => !container)) {
    // One note that cannot be written must not hold back the other conversations' alerts.
    const alertOf = row.status === "dead" ? alertOfDeath : alertOfWait;
    await alertOf(row, config).catch((error) => warn(messageOf(error)));
  }
}

async function alertOnce(row: OverviewRow, { key, turnMs }: Occasion, config: Config): Promise<void> {
  if (runsAsGuest()) {
    if (await claimOccasion(row, key)) leaveBreadcrumb(row, turnMs);
    return;
  }
  if (!isWorthAnAlert(row, turnMs, config)) return;
  const clients = attachedClients();
  if (isLookedAt(row.pane, clients)) return;
  if (await claimOccasion(row, key)) await sendAlert(describeAlert(row), clients, config.alerts);
}

/** Returns true for only the first process that asks about this occasion. */
async function claimOccasion(row: OverviewRow, key: string): Promise<boolean> {
  const claim = await updateNote(localKey(row), ({ told }) => told === key ? undefined : { told: key });
  return claim !== undefined;
}

async function deliverBreadcrumb(crumb: Breadcrumb, rows: OverviewRow[], config: Config): Promise<void> {
  const known = rows.find(({ id, container }) => container && id === crumb.id);
  const row = makeRow({
    project: known?.project ?? crumb.project ?? "a container",
    status: statusOfWord(crumb.state) === "waiting" ? "waiting" : "idle",
    title: crumb.title,
    why: crumb.why,
    error: crumb.error,
    pane: known?.pane,
    container: known?.container ?? { id: "", name: "", dir: "", configDir: "" },
  });
  const hasMovedOn = known && known.status !== "waiting" && (known.since ?? 0) > crumb.at;
  if (row.status === "waiting" && hasMovedOn) return;
  if (!isWorthAnAlert(row, crumb.turnMs, config)) return;
  const clients = attachedClients();
  if (!isLookedAt(row.pane, clients)) await sendAlert(describeAlert(row), clients, config.alerts);
}

function isWorthAnAlert({ status, error }: OverviewRow, turnMs: number | undefined, { alerts }: Config): boolean {
  return status === "waiting" || status === "dead" || !!error || (turnMs ?? 0) >= alerts.longTurnSeconds * SECOND_MS;
}

function attachedClients(): Client[] {
  return findProgram("tmux") ? listClients() : [];
}

function describeAlert(row: OverviewRow): Alert {
  return {
    project: row.project,
    state: STATE_WORDS[row.status],
    title: `Claude: ${rowLabel(row)} ${whatHappened(row)}`,
    body: reasonOf(row) ?? (row.title || "its turn is over"),
  };
}

function whatHappened(row: OverviewRow): string {
  if (row.status === "dead") return "has died in mid-turn";
  if (row.error || hasStopped(row)) return "has stopped";
  return row.status === "waiting" ? "is waiting" : "has finished";
}

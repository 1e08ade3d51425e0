/** Decides when the user gets an alert: once for each wait or long turn, and not while the user is looking. */
import { isUsersOwnDialog } from "../../lib/adapters/claude/waits.ts";
import { type Client, listClients } from "../../lib/adapters/tmux/clients.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { MINUTE_MS, SECOND_MS } from "../../lib/rules/duration.ts";
import { type Alert, sendAlert } from "../../lib/workflows/message/send-alert.ts";
import { type Breadcrumb, leaveBreadcrumb, takeBreadcrumbs } from "./breadcrumbs.ts";
import { runsAsGuest } from "./guest.ts";
import { updateNote } from "./hook-notes.ts";
import { localKey, makeRow, type OverviewRow } from "./row.ts";
import { rowLabel } from "./show.ts";
import { STATE_WORDS, statusOfWord } from "./state-words.ts";

/** A user who has pressed no key for this long has walked away. */
const AWAY_MS = 5 * MINUTE_MS;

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

/** Sends the alerts that containers have left, and those for waits that no hook has reported. */
export async function deliverDueAlerts(rows: OverviewRow[], config: Config): Promise<void> {
  for (const crumb of takeBreadcrumbs()) await deliverBreadcrumb(crumb, rows, config);
  for (const row of rows.filter(({ container }) => !container)) {
    // One note that cannot be written must not hold back the other conversations' alerts.
    await alertOfWait(row, config).catch((error) => warn(messageOf(error)));
  }
}

async function alertOnce(row: OverviewRow, { key, turnMs }: Occasion, config: Config): Promise<void> {
  if (runsAsGuest()) {
    if (await claimOccasion(row, key)) leaveBreadcrumb(row, turnMs);
    return;
  }
  if (!isWorthAnAlert(row, turnMs, config)) return;
  const clients = attachedClients();
  if (isLookingAt(row, clients)) return;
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
  if (!isLookingAt(row, clients)) await sendAlert(describeAlert(row), clients, config.alerts);
}

function isWorthAnAlert({ status, error }: OverviewRow, turnMs: number | undefined, { alerts }: Config): boolean {
  return status === "waiting" || !!error || (turnMs ?? 0) >= alerts.longTurnSeconds * SECOND_MS;
}

function attachedClients(): Client[] {
  return findProgram("tmux") ? listClients() : [];
}

function isLookingAt({ pane }: OverviewRow, clients: Client[]): boolean {
  return clients.some(({ paneId, focused, activeAt }) => paneId === pane && focused && Date.now() - activeAt < AWAY_MS);
}

function describeAlert(row: OverviewRow): Alert {
  return {
    project: row.project,
    state: STATE_WORDS[row.status],
    title: `Claude: ${rowLabel(row)} ${whatHappened(row)}`,
    body: row.why ?? row.error ?? (row.title || "its turn is over"),
  };
}

function whatHappened({ status, error }: OverviewRow): string {
  if (status === "waiting") return "is waiting";
  return error ? "has stopped" : "has finished";
}

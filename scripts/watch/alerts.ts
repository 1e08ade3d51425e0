/** Decides when the user is told: once for each wait or long turn, and not while they are looking. */
import { existsSync } from "node:fs";
import process from "node:process";
import { listClients } from "../../lib/adapters/tmux/clients.ts";
import { listPanes } from "../../lib/adapters/tmux/panes.ts";
import type { Config } from "../../lib/basics/config.ts";
import { realPath, tryJson } from "../../lib/basics/files.ts";
import { untrustedStatusPath } from "../../lib/basics/paths.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { isConversationId } from "../../lib/rules/model.ts";
import { sendAlert } from "../../lib/workflows/message/send-alert.ts";
import { updateNote } from "./hook-notes.ts";
import { readMounts } from "./hung-mounts.ts";
import { type ListRow, makeRow } from "./row.ts";
import { rowLabel } from "./show.ts";
import { openFolder } from "./status-folder.ts";

/** Someone who has pressed no key for this long has walked away. */
const AWAY_MS = 300_000;
const MAX_BREADCRUMB_AGE_MS = 3_600_000;
/** A container that floods us with breadcrumbs does not flood the user. */
const MAX_BREADCRUMBS = 10;

/** What a hook in a container leaves for the host. */
interface Breadcrumb extends Pick<ListRow, "id" | "project" | "state" | "title" | "why" | "error"> {
  at: number;
  /** The length of the turn that ended. */
  turnMs?: number;
}

/** Whether we are in a container that has the host's `~/.claude-tmux`, and no tmux of its own. */
export function isGuest(): boolean {
  const { DEVCONTAINER, REMOTE_CONTAINERS, TMUX } = process.env;
  const isContainer = DEVCONTAINER || REMOTE_CONTAINERS || ["/.dockerenv", "/run/.containerenv"].some(existsSync);
  const isMounted = (): boolean => readMounts().some(({ dir }) => dir === realPath(untrustedStatusPath()));
  return !!isContainer && isMounted() && !(findProgram("tmux") && (TMUX || listPanes().length));
}

/** Tells the user of a wait or of the end of a turn, unless they have been told of `occasion`. */
export async function alert(row: ListRow, occasion: string, config: Config, turnMs?: number): Promise<void> {
  const claim = (): Promise<boolean> =>
    updateNote(row.id ?? `pid-${row.pid}`, ({ told }) => told === occasion ? undefined : { told: occasion });
  if (!isGuest()) return await tell(row, config, turnMs, claim);
  const { id, project, state, title, why, error } = row;
  const crumb: Breadcrumb = { id, project, state, title: title.slice(0, 200), why, error, turnMs, at: Date.now() };
  if (await claim()) openFolder("notifications").write(`${crumb.at}-${id}.json`, JSON.stringify(crumb));
}

async function tell(row: ListRow, config: Config, turnMs?: number, claim = () => Promise.resolve(true)): Promise<void> {
  const { state, error, why, title, project } = row;
  if (state !== "waiting" && !error && (turnMs ?? 0) < config.alerts.longTurnSeconds * 1000) return;
  const clients = findProgram("tmux") ? listClients() : [];
  const isLooking = clients.some(({ paneId, focused, activeAt }) =>
    paneId === row.pane && focused && Date.now() - activeAt < AWAY_MS
  );
  if (isLooking || !await claim()) return;
  const what = state === "waiting" ? "is waiting" : error ? "has stopped" : "has finished";
  const body = why ?? error ?? (title || "its turn is over");
  await sendAlert({ project, state, title: `Claude: ${rowLabel(row)} ${what}`, body }, clients, config.alerts);
}

/** Tells the user of a wait. One that they began themselves, such as `/model`, is no news. */
export async function alertOfWait(row: ListRow, config: Config): Promise<void> {
  if (row.state !== "waiting" || row.waitingFor === "dialog open") return;
  // A start-up dialog has no time of its own.
  await alert(row, / dialog$/.test(row.why ?? "") ? `${row.pid} ${row.why}` : `waiting ${row.since}`, config);
}

/** Delivers the breadcrumbs. Whoever deletes one has it, so none is delivered twice. */
export async function deliverBreadcrumbs(rows: ListRow[], config: Config): Promise<void> {
  const folder = openFolder("notifications");
  const crumbs = folder.names().flatMap((name) => {
    const crumb = tryJson<Breadcrumb>(folder.read(name));
    const isWhole = isConversationId(crumb?.id) && Date.now() - crumb.at < MAX_BREADCRUMB_AGE_MS;
    return folder.remove(name) && isWhole ? crumb : [];
  });
  const latest = [...Map.groupBy(crumbs, ({ id }) => id).values()].map((all) => all.at(-1)!).slice(-MAX_BREADCRUMBS);
  for (const crumb of latest) {
    const text = (value: unknown): string | undefined => typeof value === "string" ? value : undefined;
    const known = rows.find(({ id, container }) => container && id === crumb.id);
    const state = crumb.state === "waiting" ? "waiting" : "finished";
    const isAnswered = known && known.state !== "waiting" && (known.since ?? 0) > crumb.at;
    if (state === "waiting" && isAnswered) continue;
    const row = makeRow({
      project: known?.project ?? text(crumb.project) ?? "a container",
      state,
      title: text(crumb.title),
      why: text(crumb.why),
      error: text(crumb.error),
      pane: known?.pane,
      container: known?.container ?? { id: "", name: "", dir: "", configDir: "" },
    });
    await tell(row, config, Number(crumb.turnMs) || 0);
  }
}

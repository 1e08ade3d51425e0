/** Turns that ended while nobody looked. A note says which turn was seen last, and tmux's marks follow the notes. */
import { isLookedAt, listClients } from "../../lib/adapters/tmux/clients.ts";
import { tryTmux } from "../../lib/adapters/tmux/tmux.ts";
import { markCommands } from "../../lib/adapters/tmux/unseen-marks.ts";
import { messageOf } from "../../lib/basics/cli/errors.ts";
import type { Pane } from "../../lib/rules/model.ts";
import { hasBeenVisited, planMarks } from "../../lib/rules/unseen.ts";
import { updateNote } from "./hook-notes.ts";
import type { OverviewRow } from "./row.ts";
import { warnOnce } from "./warn-once.ts";

/** tmux refuses a call of more than about 16 KB. */
const MAX_MARKS_PER_CALL = 50;

/** Notes the turns that have been seen since the last look, and returns the rows as they then are. */
export async function settleUnseen(rows: OverviewRow[], panes: Pane[]): Promise<OverviewRow[]> {
  const listings = Map.groupBy(panes, ({ place }) => place.paneId);
  const settled: OverviewRow[] = [];
  for (const row of rows) {
    const isSeen = row.unseen && hasBeenVisited(listings.get(row.pane ?? "") ?? [], row.outcomeAt ?? 0);
    settled.push(isSeen ? await noteSeen(row) : row);
  }
  updateMarks(settled, panes);
  return settled;
}

/** The same for the one row whose turn has ended. A user who sits and watches has seen that end without a key. */
export async function settleTurnEnd(
  row: OverviewRow,
  { endedAt, isWatched }: { endedAt: number; isWatched: boolean },
  panes: Pane[],
): Promise<void> {
  if (!row.pane) return;
  // The transcript may not have the turn's last message yet.
  const ended = row.outcomeAt ? row : { ...row, unseen: true, outcomeAt: endedAt };
  const listings = panes.filter(({ place }) => place.paneId === row.pane);
  await settleUnseen([isWatched ? await noteSeen(ended) : ended], listings);
}

/** Whether a user has the pane in front of them. It runs tmux only if some client shows the pane. */
export function isPaneWatched(paneId: string | null, panes: Pane[]): boolean {
  return !!paneId && isShown(paneId, panes) && isLookedAt(paneId, listClients());
}

function isShown(paneId: string, panes: Pane[]): boolean {
  return panes.some(({ place, active, windowActive, viewing }) =>
    place.paneId === paneId && active && windowActive && viewing?.isAttached
  );
}

/** Notes that the row's last turn has been seen, and returns the row as it then is. */
export async function noteSeen(row: OverviewRow): Promise<OverviewRow> {
  if (!row.unseen || !row.id || row.outcomeAt === null) return row;
  await storeSeen(row);
  return { ...row, unseen: false };
}

/** Writes the row's note. False means that the turn stays unseen, and a failed write gives a warning. */
export async function storeSeen({ id, outcomeAt, project }: OverviewRow): Promise<boolean> {
  if (!id || outcomeAt === null) return false;
  try {
    await updateNote(id, () => ({ seenUpTo: outcomeAt }));
    return true;
  } catch (error) {
    warnOnce(`Cannot note that ${project} was seen: ${messageOf(error)}`);
    return false;
  }
}

/** Runs tmux only if a mark is wrong. */
function updateMarks(rows: OverviewRow[], panes: Pane[]): void {
  const unseen = rows.flatMap(({ unseen, pane, outcomeAt }) => unseen && pane ? [[pane, outcomeAt ?? 0] as const] : []);
  const changes = planMarks(panes, new Map(unseen));
  try {
    for (let first = 0; first < changes.length; first += MAX_MARKS_PER_CALL) {
      tryTmux(panes[0].place, markCommands(changes.slice(first, first + MAX_MARKS_PER_CALL)));
    }
  } catch (error) {
    warnOnce(`Cannot mark the unseen windows: ${messageOf(error)}`);
  }
}

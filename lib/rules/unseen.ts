/** Decides whether anyone has seen the end of a turn, and which of tmux's marks are out of date. */
import { SECOND_MS } from "./duration.ts";
import type { Pane } from "./model.ts";
import type { LastTurn } from "./outcome.ts";

export const UNSEEN_MARK = "•";

/** A pane's new mark: the end of its unseen turn, or 0 for none. */
export interface MarkChange {
  paneId: string;
  turnAt: number;
}

/** Whether a turn ended after the last one that was seen. Whoever cancels a turn has seen it. */
export function isUnseenTurn(
  turn: Pick<LastTurn, "outcome" | "at"> | undefined,
  seenUpTo: number | undefined,
  now: number,
): boolean {
  if (!turn || turn.outcome === "cancelled" || turn.at === seenUpTo) return false;
  // A time in the future was noted before the clock was set back.
  return seenUpTo === undefined || seenUpTo > now || turn.at > seenUpTo;
}

/** Whether someone has been at a pane since its turn ended. A pane has a listing for each session that shows it. */
export function hasBeenVisited(listings: Pane[], turnAt: number): boolean {
  return listings.some(({ active, windowActive, viewing }) => {
    if (!viewing) return false;
    const isSessionUsedSince = viewing.usedAt + SECOND_MS > turnAt;
    return viewing.seenTurnAt >= turnAt || (active && windowActive && isSessionUsedSince);
  });
}

/** The changes that make tmux's marks agree with `unseen`, which has the end of each unseen turn by pane id. */
export function planMarks(panes: Pane[], unseen: Map<string, number>): MarkChange[] {
  const unseenPanes = panes.filter(({ place }) => unseen.has(place.paneId));
  const unseenWindows = new Set(unseenPanes.map(({ place }) => place.windowId));
  return panes.flatMap(({ place: { paneId, windowId }, mirror, viewing }) => {
    if (mirror || !viewing) return [];
    const turnAt = unseen.get(paneId) ?? 0;
    const isPaneRight = turnAt ? viewing.markedTurnAt >= turnAt : !viewing.markedTurnAt;
    const isWindowRight = viewing.isWindowMarked === unseenWindows.has(windowId);
    return isPaneRight && isWindowRight ? [] : { paneId, turnAt };
  });
}

/** Chooses the pane that a conversation starts in. No pane is ever taken from what runs in it. */
import { type FloatingPane, floatingPanes, layoutPanes } from "./layout.ts";
import type { Pane, Place } from "./model.ts";
import type { Revival } from "./plan.ts";
import { sessionName } from "./text.ts";

/** Where a conversation should go: its old place if it has one, else anywhere in the session. */
export interface Destination {
  session: string;
  place?: Place;
  newShells?: NewShells;
  /** Present if the session is the kit's own for a project: the name for a window that has none. */
  ownWindowName?: string;
}

/** Panes that a restore of the layout has just made, whose shells may still be starting. */
export interface NewShells {
  paneIds: string[];
  madeAt: number;
  /** When the wait for their prompts ends. */
  readyBy: number;
}

/** The next thing to do in tmux. A pane made with `filler` gets a shell, so that later panes keep their numbers. */
export type Move =
  | { kind: "reuse"; pane: Pane }
  | { kind: "session"; name: string; isOwn?: boolean; window?: number; windowName?: string; filler: boolean }
  | { kind: "window"; sessionId: string; window: number; windowName?: string; filler: boolean }
  | { kind: "split"; pane: Pane; before: boolean; filler: boolean }
  | { kind: "float"; pane: Pane; at: FloatingPane; filler: boolean };

/** Where a revival's conversation goes. It throws if that has neither a place nor a session. */
export function destinationOf(
  { conversation: { place, project }, session = place?.session, newShells }: Revival,
): Destination {
  if (session === undefined) throw new Error("it has no tmux session to go to");
  // A worktree's project is "api@branch". A pane that the user has moved to another session is in no session of ours.
  const isOwn = !!project &&
    [session, session.replace(/-\w{4}$/, "")].some((name) => name.endsWith(sessionName("", project)));
  return {
    session,
    place,
    newShells,
    ownWindowName: isOwn ? sessionName("", project.replace(/^[^@]+@(?=.)/, "")) : undefined,
  };
}

/** Decides one move. `reserved` are the places that other lost conversations will want. */
export function planMove(to: Destination, panes: Pane[], isFree: (pane: Pane) => boolean, reserved: Place[]): Move {
  const { place } = to;
  const oldPane = withSameId("paneId", place, panes);
  const inOldWindow = withSameId("windowId", place, panes);
  const inSession = oldPane ?? inOldWindow ?? withSameId("sessionId", place, panes) ??
    panes.find((pane) => pane.place.session === to.session);
  const position = place ? positionInWindow(place, panes) : 0;
  const windowName = place?.windowName ?? to.ownWindowName;
  const newWindow = { window: place?.window, windowName, filler: position > 0 };
  if (!inSession) return { kind: "session", name: to.session, ...to.ownWindowName && { isOwn: true }, ...newWindow };

  const { sessionId } = inSession.place;
  const session = panes.filter((pane) => pane.place.sessionId === sessionId);
  const reuseOrAddWindow = (candidates: Pane[]): Move => {
    const deadFirst = candidates.toSorted((a, b) => Number(b.dead) - Number(a.dead));
    const pane = deadFirst.find(isFree);
    if (pane) return { kind: "reuse", pane };
    const taken = [...session.map((pane) => pane.place), ...reserved.filter((other) => other.session === to.session)];
    const window = Math.max(...taken.map((other) => other.window)) + 1;
    return {
      kind: "window",
      sessionId,
      window,
      ...to.ownWindowName && { windowName: to.ownWindowName },
      filler: false,
    };
  };
  if (!place) return reuseOrAddWindow(session);
  if (oldPane) return reuseOrAddWindow([oldPane]);

  const inWindow = inOldWindow ?? session.find((pane) => pane.place.window === place.window);
  if (!inWindow) return { kind: "window", sessionId, ...newWindow, window: place.window };
  const window = session.filter((pane) => pane.place.windowId === inWindow.place.windowId);
  const tiled = window.filter((pane) => floatingIndex(pane.place) < 0);
  const splitLast = (filler: boolean): Move => ({
    kind: "split",
    pane: tiled[tiled.length - 1],
    before: false,
    filler,
  });
  const floatsAt = floatingIndex(place);
  if (floatsAt >= 0) {
    // tmux cannot arrange a window that has a floating pane, so the tiled panes are made first.
    if (!inOldWindow && tiled.length === window.length && tiled.length < position) return splitLast(true);
    const successor = inOldWindow ? undefined : window[tiled.length + floatsAt];
    if (successor) return reuseOrAddWindow([successor]);
    return { kind: "float", pane: inWindow, at: floatingPanes(place.layout)[floatsAt], filler: false };
  }
  // A floating pane cannot be split.
  if (!tiled.length) return reuseOrAddWindow([]);
  if (position >= tiled.length) return splitLast(position > tiled.length && !inOldWindow);
  // In the conversation's own window, the pane that now has its number is a neighbour that moved up.
  if (inOldWindow) return { kind: "split", pane: tiled[position], before: true, filler: false };
  return reuseOrAddWindow([tiled[position]]);
}

/** Which of its window's floating panes this is; -1 for a tiled pane. */
function floatingIndex({ layout, paneId }: Place): number {
  return floatingPanes(layout).findIndex((pane) => pane.paneId === paneId);
}

/** A pane that has one of the place's ids. tmux's ids mean something only on the server that gave them. */
function withSameId(
  key: "paneId" | "windowId" | "sessionId",
  place: Place | undefined,
  panes: Pane[],
): Pane | undefined {
  return place && panes.find((pane) => pane.place.server === place.server && pane.place[key] === place[key]);
}

/** How many tiled panes came before this one in its window. */
function positionInWindow(place: Place, panes: Pane[]): number {
  if (floatingIndex(place) >= 0) return layoutPanes(place.layout).length;
  if (place.layout) return Math.max(0, layoutPanes(place.layout).indexOf(place.paneId));
  // Without a layout, the position is the pane's number, less the user's pane-base-index where a pane shows that.
  const baseIndex = panes[0]?.place.pane ?? 0;
  return Math.max(0, place.pane - baseIndex);
}

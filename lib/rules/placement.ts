/** Chooses the pane that a conversation starts in. No pane is ever taken from what runs in it. */
import type { Pane, Place } from "./model.ts";

/** Where a conversation should go: its old place if it has one, else anywhere in the session. */
export interface Destination {
  session: string;
  place?: Place;
  newShells?: NewShells;
}

/** Panes that a restore of the layout has just made, whose shells may still be starting. */
export interface NewShells {
  paneIds: string[];
  madeAt: number;
  /** The end of the wait for their prompts. */
  readyBy: number;
}

/** The next thing to do in tmux. A pane made with `filler` gets a shell, so that later panes keep their numbers. */
export type Move =
  | { kind: "reuse"; pane: Pane }
  | { kind: "session"; name: string; window?: number; windowName?: string; filler: boolean }
  | { kind: "window"; sessionId: string; window: number; windowName?: string; filler: boolean }
  | { kind: "split"; pane: Pane; before: boolean; filler: boolean };

/** The ids of a layout's panes, in order. */
export function layoutPanes(layout: string): string[] {
  return [...layout.matchAll(/\d+x\d+,\d+,\d+,(\d+)(?![\dx])/g)].map((match) => `%${match[1]}`);
}

/** Decides one move. `reserved` are the places that other lost conversations will want. */
export function planMove(to: Destination, panes: Pane[], isFree: (pane: Pane) => boolean, reserved: Place[]): Move {
  const { place } = to;
  const byId = (key: "paneId" | "windowId" | "sessionId"): Pane | undefined =>
    panes.find((pane) => pane.place.server === place?.server && pane.place[key] === place[key]);
  const sharing = (key: "windowId" | "sessionId", other: Pane): Pane[] =>
    panes.filter((pane) => pane.place.sessionId === other.place.sessionId && pane.place[key] === other.place[key]);
  const anchor = byId("paneId") ?? byId("windowId") ?? byId("sessionId") ??
    panes.find((pane) => pane.place.session === to.session);
  // Without its layout, a pane's position is its number, less the user's pane-base-index where that shows.
  const base = panes[0]?.place.pane ?? 0;
  const position = Math.max(
    0,
    place?.layout ? layoutPanes(place.layout).indexOf(place.paneId) : (place?.pane ?? 0) - base,
  );
  const newWindow = { window: place?.window, windowName: place?.windowName, filler: position > 0 };

  if (!anchor) return { kind: "session", name: to.session, ...newWindow };
  const session = sharing("sessionId", anchor);
  const { sessionId } = anchor.place;
  const reuseOrAdd = (candidates: Pane[]): Move => {
    const pane = candidates.toSorted((a, b) => Number(b.dead) - Number(a.dead)).find(isFree);
    if (pane) return { kind: "reuse", pane };
    const taken = [...session.map((pane) => pane.place), ...reserved.filter((other) => other.session === to.session)];
    return { kind: "window", sessionId, window: Math.max(...taken.map((other) => other.window)) + 1, filler: false };
  };
  if (!place) return reuseOrAdd(session);
  if (byId("paneId")) return reuseOrAdd([anchor]);

  const inWindow = byId("windowId") ?? session.find((pane) => pane.place.window === place.window);
  if (!inWindow) return { kind: "window", sessionId, ...newWindow, window: place.window };
  const window = sharing("windowId", inWindow);
  if (position >= window.length) {
    const filler = position > window.length && !byId("windowId");
    return { kind: "split", pane: window.at(-1)!, before: false, filler };
  }
  // In its own window, the pane that now has its number is a neighbour that moved up.
  if (byId("windowId")) return { kind: "split", pane: window[position], before: true, filler: false };
  return reuseOrAdd([window[position]]);
}

/** Rebuilds a snapshot's windows and panes, with a shell in each pane. It closes and renames nothing. */
import { listPanes, makePane, setLayout } from "../../lib/adapters/tmux/panes.ts";
import { tmux } from "../../lib/adapters/tmux/tmux.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { home } from "../../lib/basics/paths.ts";
import { isReachable } from "../../lib/basics/reach.ts";
import { MINUTE_MS } from "../../lib/rules/duration.ts";
import { floatingPanes } from "../../lib/rules/layout.ts";
import type { Pane } from "../../lib/rules/model.ts";
import type { Move } from "../../lib/rules/placement.ts";
import type { SavedWindow, Snapshot } from "./format.ts";

const LOCK_TIMEOUT_MS = MINUTE_MS;

/** The saved windows that are missing, or that have too few panes. */
export function windowsToBuild(snapshot: Snapshot, panes: Pane[]): SavedWindow[] {
  return snapshot.windows.filter((saved) => needsBuilding(saved, snapshot, panes));
}

function needsBuilding(saved: SavedWindow, { conversations }: Snapshot, panes: Pane[]): boolean {
  const present = panesAt(saved, panes);
  const isSameServer = saved.server === panes[0]?.place.server;
  if (!isSameServer) return present.length < saved.panes.length;

  // The server has lived on, so whatever is missing from a session that still exists was closed on purpose.
  const windowExists = present.length > 0 || panes.some(({ place }) => place.windowId === saved.windowId);
  if (windowExists) return false;
  const sessionExists = panes.some(({ place }) => place.session === saved.session);
  const heldClaude = conversations.some(({ place }) => place?.windowId === saved.windowId);
  return !sessionExists || heldClaude;
}

function panesAt({ session, window }: SavedWindow, panes: Pane[]): Pane[] {
  return panes.filter(({ place }) => place.session === session && place.window === window);
}

/** Builds the missing windows and panes, and returns the new panes' ids. It reports a window that it cannot build. */
export async function buildWindows(snapshot: Snapshot, socket: string): Promise<string[]> {
  // A hung directory takes seconds to probe, so the probes run before the lock is taken.
  const reachable = await reachableDirs(windowsToBuild(snapshot, listPanes(socket)));
  return await withLock("panes", () => {
    const paneIds: string[] = [];
    for (const saved of windowsToBuild(snapshot, listPanes(socket))) {
      try {
        buildWindow(saved, { socket, reachable, onNewPane: ({ place }) => paneIds.push(place.paneId) });
      } catch (error) {
        warn(`Cannot rebuild ${saved.session}:${saved.window}: ${messageOf(error)}`);
      }
    }
    return paneIds;
  }, LOCK_TIMEOUT_MS);
}

async function reachableDirs(windows: SavedWindow[]): Promise<Set<string>> {
  const dirs = [...new Set(windows.flatMap(({ panes }) => panes.map(({ dir }) => dir)))];
  const answers = await Promise.all(dirs.map((dir) => isReachable(dir)));
  return new Set(dirs.filter((_, index) => answers[index]));
}

interface Building {
  socket: string;
  reachable: Set<string>;
  /** Is told of each pane as it is made, so that a later failure does not lose the pane. */
  onNewPane(pane: Pane): void;
}

function buildWindow(saved: SavedWindow, { socket, reachable, onNewPane }: Building): void {
  const existing = listPanes(socket);
  const panes = panesAt(saved, existing);
  const isNewWindow = !panes.length;
  const floating = floatingPanes(saved.layout);
  const tiledCount = Math.max(1, saved.panes.length - floating.length);
  const addPane = (move: Exclude<Move, { kind: "reuse" }>): void => {
    const { dir } = saved.panes[panes.length];
    const pane = makePane(socket, move, reachable.has(dir) ? dir : home(), []);
    panes.push(pane);
    onNewPane(pane);
    // A hook of the user's may split each new window. Those panes were saved too, so they count.
    const isUnknown = ({ place }: Pane): boolean => !panes.some((known) => known.place.paneId === place.paneId);
    panes.push(...listPanes(socket).filter(({ place }) => place.windowId === pane.place.windowId).filter(isUnknown));
  };
  const hasFloating = panes.some(({ place }) => floatingPanes(place.layout).length > 0);
  // tmux can neither split a floating pane nor arrange a window that has one.
  if (hasFloating) throw new Error("it has a floating pane now, so tmux cannot arrange it");
  while (panes.length < tiledCount) addPane(nextMove(saved, panes.at(-1), existing));
  if (panes.length > 1 && panes.length === tiledCount) setLayout(panes[0].place, saved.layout);
  for (const at of floating.slice(floating.length - (saved.panes.length - panes.length))) {
    addPane({ kind: "float", pane: panes[0], at, filler: true });
  }
  if (isNewWindow) selectAsSaved(saved, panes, socket);
}

/** How to make the window's next pane: by splitting its last pane, with a new window, or with a new session. */
function nextMove(saved: SavedWindow, lastPane: Pane | undefined, existing: Pane[]): Exclude<Move, { kind: "reuse" }> {
  if (lastPane) return { kind: "split", pane: lastPane, before: false, filler: true };
  const { session, window, windowName } = saved;
  const sessionId = existing.find(({ place }) => place.session === session)?.place.sessionId;
  if (sessionId) return { kind: "window", sessionId, window, windowName, filler: true };
  return { kind: "session", name: session, window, windowName, filler: true };
}

function selectAsSaved(saved: SavedWindow, panes: Pane[], socket: string): void {
  const { place } = panes.find((_, index) => saved.panes.at(index)?.active) ?? panes[0];
  const commands = [["select-pane", "-t", place.paneId]];
  if (saved.active) commands.push(["select-window", "-t", `${place.sessionId}:${place.windowId}`]);
  tmux(socket, commands);
}

/** Rebuilds a snapshot's windows and panes, with a shell in each. Nothing that exists is closed or renamed. */
import { listPanes, makePane, setLayout } from "../../lib/adapters/tmux/panes.ts";
import { tmux } from "../../lib/adapters/tmux/tmux.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { home } from "../../lib/basics/paths.ts";
import { isReachable } from "../../lib/basics/programs.ts";
import type { Pane } from "../../lib/rules/model.ts";
import type { SavedWindow, Snapshot } from "./format.ts";

function panesOf({ session, window }: SavedWindow, panes: Pane[]): Pane[] {
  return panes.filter(({ place }) => place.session === session && place.window === window);
}

/** The windows that are missing, or short of panes. */
export function windowsToBuild({ windows, conversations }: Snapshot, panes: Pane[]): SavedWindow[] {
  return windows.filter((saved) => {
    const now = panesOf(saved, panes);
    if (saved.server !== panes[0]?.place.server) return now.length < saved.panes.length;
    // The server has lived on, so whatever is missing from a session that is still there was closed on purpose.
    if (now.length || panes.some(({ place }) => place.windowId === saved.windowId)) return false;
    return !panes.some(({ place }) => place.session === saved.session) ||
      conversations.some(({ place }) => place?.windowId === saved.windowId);
  });
}

/** Builds them, and returns the ids of the new panes. A window that cannot be built is reported. */
export async function buildWindows(snapshot: Snapshot, socket: string): Promise<string[]> {
  const dirs = new Set(windowsToBuild(snapshot, listPanes(socket)).flatMap(({ panes }) => panes.map(({ dir }) => dir)));
  const usable = new Map(await Promise.all([...dirs].map(async (dir) => [dir, await isReachable(dir)] as const)));
  return await withLock("panes", () => {
    const made: string[] = [];
    for (const saved of windowsToBuild(snapshot, listPanes(socket))) {
      try {
        build(saved, socket, (dir) => usable.get(dir) ? dir : home(), made);
      } catch (error) {
        warn(`Cannot rebuild ${saved.session}:${saved.window}: ${messageOf(error)}`);
      }
    }
    return made;
  }, 60_000);
}

function build(saved: SavedWindow, socket: string, usable: (dir: string) => string, made: string[]): void {
  const { session: name, window, windowName } = saved;
  const all = listPanes(socket);
  const sessionId = all.find(({ place }) => place.session === name)?.place.sessionId;
  const panes = panesOf(saved, all);
  const isNew = !panes.length;
  for (const { dir } of saved.panes.slice(panes.length)) {
    const pane = makePane(
      socket,
      panes.length
        ? { kind: "split", pane: panes.at(-1)!, before: false, filler: true }
        : sessionId
        ? { kind: "window", sessionId, window, windowName, filler: true }
        : { kind: "session", name, window, windowName, filler: true },
      usable(dir),
      [],
    );
    panes.push(pane);
    made.push(pane.place.paneId);
  }
  if (panes.length > 1) setLayout(panes[0].place, saved.layout);
  if (!isNew) return;
  const { place } = panes[Math.max(0, saved.panes.findIndex(({ active }) => active))];
  const current = saved.active ? [["select-window", "-t", `${place.sessionId}:${place.windowId}`]] : [];
  tmux(socket, [["select-pane", "-t", place.paneId], ...current]);
}

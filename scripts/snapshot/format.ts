/** The snapshot file that the kit writes: version 2 of tmux-claude-resurrect's format, with our fields added. */
import { addressOf, type Conversation, isAsleep, originOf, type Pane, type Place } from "../../lib/rules/model.ts";
import type { SavedConversation } from "../../lib/workflows/revive/from-saved.ts";

/** The version that the kit writes, and the newest that it reads. */
export const SNAPSHOT_VERSION = 2;

/** A window with all its panes, whether or not Claude runs in them. */
export interface SavedWindow
  extends Pick<Place, "server" | "session" | "window" | "windowId" | "windowName" | "layout"> {
  active: boolean;
  panes: Pick<Pane, "dir" | "active">[];
}

/** What a snapshot of any format holds. */
export interface Snapshot {
  at: number;
  conversations: SavedConversation[];
  windows: SavedWindow[];
  /** Why each part of the file that cannot be restored is left out. */
  ignored: string[];
}

/** A conversation that is known to be in a pane. */
export type PlacedConversation = Conversation & { place: Place };

/** The text of a snapshot. `resurrectFile` names the tmux-resurrect save that was made at the same time. */
export function formatSnapshot(
  conversations: PlacedConversation[],
  panes: Pane[],
  at: number,
  resurrectFile = "",
): string {
  const timestamp = at / 1000;
  const sessions = conversations.map((conversation) => entryFor(conversation, timestamp));
  const windows = sessions.length ? windowsOf(panes) : [];
  const file = { version: SNAPSHOT_VERSION, timestamp, resurrect_file: resurrectFile, sessions, windows };
  return `${JSON.stringify(file, null, 1)}\n`;
}

function entryFor(conversation: PlacedConversation, timestamp: number): Record<string, unknown> {
  const { id, dir, transcript, permissionMode, place } = conversation;
  const { options, effort, account, envPath, project, projectDir, prompted } = conversation;
  return {
    session_id: id,
    structural_address: addressOf(place),
    cwd: dir,
    project_root: dir,
    transcript_path: transcript ?? "",
    permission_mode: permissionMode?.value ?? "",
    pane_id: place.paneId.slice("%".length),
    timestamp,
    type: "claude",
    claude_tmux: {
      options,
      effort: effort?.value,
      account,
      path: envPath,
      project,
      projectDir,
      prompted,
      place,
      asleep: isAsleep(conversation) || undefined,
      ...originOf(conversation),
    },
  };
}

function windowsOf(panes: Pane[]): SavedWindow[] {
  const originals = panes.filter(({ mirror }) => !mirror);
  return [...Map.groupBy(originals, ({ place }) => place.windowId).values()].map(windowWith);
}

function windowWith(windowPanes: Pane[]): SavedWindow {
  const [{ place, windowActive }] = windowPanes;
  const { server, session, window, windowId, windowName, layout } = place;
  const panes = windowPanes.map(({ dir, sessionDir, active }) => ({ dir: dir || sessionDir, active }));
  return { server, session, window, windowId, windowName, layout, active: windowActive, panes };
}

/** Whether two texts from `formatSnapshot` differ only in when they were saved and in which pane was active. */
export function isSameState(a: string, b: string): boolean {
  const withoutMoment = (text: string): string => text.replace(/^ *"(timestamp|resurrect_file|active)": .*/gm, "");
  return withoutMoment(a) === withoutMoment(b);
}

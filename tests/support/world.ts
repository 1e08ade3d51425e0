/** Plain data for tests of the rules. Each function fills in whatever a case does not care about. */
import type { Claude, Conversation, Pane, Place, World } from "../../lib/rules/model.ts";

export const NOW = Date.parse("2026-03-14T12:00:00Z");

export function aPlace(fields: Partial<Place> = {}): Place {
  const ids = { socket: "/tmux/default", server: "50:1", sessionId: "$0", windowId: "@0", paneId: "%0" };
  return { ...ids, session: "claude-api", window: 0, pane: 0, layout: "", ...fields };
}

export function aPane(fields: Partial<Pane> = {}): Pane {
  const flags = { dead: false, mirror: false, active: true, windowActive: true, drawnAt: NOW };
  return { place: aPlace(), pid: 100, sessionDir: "/api", dir: "/api", command: "claude", ...flags, ...fields };
}

export function aClaude(fields: Partial<Claude> = {}): Claude {
  return { id: "first", source: "registry", process: { pid: 100, start: "1" }, args: [], dir: "/api", ...fields };
}

export function aConversation(fields: Partial<Conversation> = {}): Conversation {
  return { version: 1, id: "first", dir: "/api", options: [], activeAt: NOW, seenAt: NOW, ...fields };
}

export function aWorld(fields: Partial<World> = {}): World {
  return { now: NOW, panes: [], claudes: [], conversations: [], changes: [], problems: [], ...fields };
}

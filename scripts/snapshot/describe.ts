/** Describes a snapshot for `list` and for the picker. */
import { basename } from "node:path";
import { counted } from "../../lib/rules/text.ts";
import type { StoredSnapshot } from "./folder.ts";

/** A snapshot's cells in a table: its time, its number of conversations, and its tmux sessions. */
export function snapshotCells(snapshot: StoredSnapshot): string[] {
  // The Swedish locale writes local time as "2026-03-14 09:15:00".
  const time = new Date(snapshot.at).toLocaleString("sv");
  const sessions = countsBySession(snapshot).map(([name, count]) => `${name} (${count})`);
  return [time, counted(snapshot.conversations.length, "conversation"), sessions.join(", ")];
}

/** One item of `list --json`. */
export function snapshotItem(snapshot: StoredSnapshot): Record<string, unknown> {
  return {
    name: basename(snapshot.path),
    path: snapshot.path,
    time: new Date(snapshot.at),
    count: snapshot.conversations.length,
    sessions: Object.fromEntries(countsBySession(snapshot)),
  };
}

function countsBySession({ conversations }: StoredSnapshot): [string, number][] {
  const bySession = Map.groupBy(conversations, ({ place }) => place?.session ?? "-");
  return [...bySession].map(([name, inSession]) => [name, inSession.length]);
}

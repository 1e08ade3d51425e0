/** A snapshot's file: version 2 with our fields added, and the older kinds that can still be read. */
import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute } from "node:path";
import { accountDir } from "../../lib/adapters/claude/claude.ts";
import { fromStoredRecord } from "../../lib/adapters/store/conversations.ts";
import { tryJson } from "../../lib/basics/files.ts";
import { expandHome } from "../../lib/basics/paths.ts";
import { isEffort, isPermissionMode, parseCommandLine } from "../../lib/rules/claude-args.ts";
import {
  addressOf,
  type Conversation,
  isConversationId,
  type Pane,
  type Place,
  placeAt,
} from "../../lib/rules/model.ts";
import { splitShell } from "../../lib/rules/quote.ts";
import { isObject } from "../../lib/rules/shapes.ts";
import type { SavedConversation } from "../../lib/workflows/revive/from-saved.ts";

/** A window with all its panes, Claude's or not. */
export interface SavedWindow
  extends Pick<Place, "server" | "session" | "window" | "windowId" | "windowName" | "layout"> {
  active: boolean;
  panes: Pick<Pane, "dir" | "active">[];
}

export interface Snapshot {
  at: number;
  conversations: SavedConversation[];
  windows: SavedWindow[];
  /** A line for each entry that is not a Claude conversation with an id. */
  ignored: string[];
}

/** The file's text. Every conversation has a place. */
export function formatSnapshot(conversations: Conversation[], panes: Pane[], at: number, resurrectFile = ""): string {
  const timestamp = at / 1000;
  const sessions = conversations.map((conversation) => {
    const { id, dir, transcript, permissionMode, place, options, effort, account, envPath: path } = conversation;
    const { project, projectDir, prompted } = conversation;
    return {
      session_id: id,
      structural_address: addressOf(place!),
      cwd: dir,
      project_root: dir,
      transcript_path: transcript ?? "",
      permission_mode: permissionMode?.value ?? "",
      pane_id: place!.paneId.slice(1),
      timestamp,
      type: "claude",
      claude_tmux: { options, effort: effort?.value, account, path, project, projectDir, prompted, place },
    };
  });
  const windows = sessions.length ? windowsOf(panes) : [];
  return `${JSON.stringify({ version: 2, timestamp, resurrect_file: resurrectFile, sessions, windows }, null, 1)}\n`;
}

function windowsOf(panes: Pane[]): SavedWindow[] {
  return [...Map.groupBy(panes.filter(({ mirror }) => !mirror), ({ place }) => place.windowId).values()].map(
    (group) => {
      const { server, session, window, windowId, windowName, layout } = group[0].place;
      const panes = group.map(({ dir, sessionDir, active }) => ({ dir: dir || sessionDir, active }));
      return { server, session, window, windowId, windowName, layout, active: group[0].windowActive, panes };
    },
  );
}

/** Whether two files of ours differ only in when they were saved, and in which pane was being looked at. */
export function isSameState(a: string, b: string): boolean {
  const lasting = (text: string): string => text.replace(/^ *"(timestamp|resurrect_file|active)": .*/gm, "");
  return lasting(a) === lasting(b);
}

/** Reads any kind of snapshot, as data. Its places are put on `socket`; `fileAt` stands in for a missing time. */
export function parseSnapshot(text: string, socket: string, fileAt: number): Snapshot {
  if (!/^\s*[[{]/.test(text)) return parseCommands(text, socket, fileAt);
  const json = tryJson<Record<string, unknown>>(text);
  if (!json) throw new Error("it is cut short or damaged");
  if (Number(json.version) > 2) throw new Error(`it is of version ${json.version}, and only 1 and 2 are known`);
  const entries = Array.isArray(json) ? json : json.session_id ? [json] : json.sessions;
  if (!Array.isArray(entries)) throw new Error('it has no list of "sessions"');
  const at = Number(json.timestamp) * 1000 || Date.parse(String(json.timestamp)) || fileAt;
  const windows = Array.isArray(json.windows) ? json.windows.filter(isWindow) : [];
  const snapshot: Snapshot = { at, conversations: [], windows, ignored: [] };
  for (const [index, entry] of entries.entries()) {
    if (isObject(entry) && (entry.type ?? "claude") !== "claude") {
      snapshot.ignored.push(`entry ${index + 1} is for ${entry.type}`);
    } else if (!isObject(entry) || !isConversationId(entry.session_id)) {
      snapshot.ignored.push(`entry ${index + 1} has no id`);
    } else snapshot.conversations.push(parseEntry(entry.session_id, entry, socket, at));
  }
  return snapshot;
}

function parseEntry(id: string, entry: Record<string, unknown>, socket: string, at: number): SavedConversation {
  const text = (key: string): string => typeof entry[key] === "string" ? entry[key] : "";
  const dir = text("project_root") || text("cwd");
  const permissionMode = isPermissionMode(text("permission_mode")) ? text("permission_mode") : undefined;
  const saved = { id, at, dir, permissionMode, place: placeAt(text("structural_address"), socket) };
  if (isObject(entry.claude_tmux)) {
    const { effort, ...ours } = entry.claude_tmux;
    const record = fromStoredRecord({ ...ours, version: 1, id, dir, activeAt: at, seenAt: at });
    if (record?.place) {
      const place = addressOf(record.place) === text("structural_address") ? { ...record.place, socket } : saved.place;
      return { ...saved, place, record, effort: typeof effort === "string" ? effort : undefined };
    }
  }
  const projects = dirname(dirname(text("transcript_path")));
  const isOther = isAbsolute(projects) && basename(projects) === "projects" &&
    dirname(projects) !== accountDir(undefined);
  return { ...saved, account: isOther && existsSync(text("transcript_path")) ? dirname(projects) : undefined };
}

function isWindow(value: unknown): value is SavedWindow {
  const { session, window, layout, windowName = "", panes } = (value ?? {}) as SavedWindow;
  return [session, layout, windowName].every((text) => typeof text === "string") && Number.isInteger(window) &&
    Array.isArray(panes) && panes.length > 0 && panes.every((pane) => typeof pane?.dir === "string");
}

/** tmux-claude's `claude_save.txt`. Of each line, only the id, a directory, an address, the mode and the effort count. */
function parseCommands(text: string, socket: string, at: number): Snapshot {
  const snapshot: Snapshot = { at, conversations: [], windows: [], ignored: [] };
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    if (/^\s*(#|$)/.test(line)) continue;
    const uuid = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
    const id =
      (line.match(new RegExp(`(?:--resume|-r)[ ="']+(${uuid})`, "i")) ?? line.match(new RegExp(`(${uuid})`, "i")))?.[1];
    if (!id) {
      snapshot.ignored.push(`line ${index + 1} has no id`);
      continue;
    }
    const words = splitShell(line);
    const fields = [
      ...line.split(/[\t|]/).filter((field) => !field.includes(id)).map((field) => field.trim()),
      ...words,
    ];
    const dir = fields.map(expandHome).find((field) => isAbsolute(field) && basename(field) !== "claude");
    const place = fields.map((field) => placeAt(field, socket)).find(Boolean);
    const { permissionMode, effort } = parseCommandLine(words);
    snapshot.conversations.push({
      id: id.toLowerCase(),
      at,
      dir,
      place,
      permissionMode: isPermissionMode(permissionMode) ? permissionMode : undefined,
      effort: isEffort(effort) ? effort : undefined,
    });
  }
  if (snapshot.ignored.length && !snapshot.conversations.length) throw new Error("it names no conversation");
  return snapshot;
}

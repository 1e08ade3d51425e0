/** Parses a snapshot: the kit's own, tmux-claude-resurrect's of version 1 or 2, or tmux-claude's list of commands. */
import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute } from "node:path";
import { accountDir } from "../../lib/adapters/claude/claude.ts";
import { fromStoredRecord } from "../../lib/adapters/store/conversations.ts";
import { type Format, parseStored } from "../../lib/basics/stored.ts";
import { isPermissionMode } from "../../lib/rules/claude-args.ts";
import { addressOf, isConversationId, placeAt } from "../../lib/rules/model.ts";
import {
  arrayOf,
  either,
  isObject,
  isText,
  objectWith,
  optional,
  parseJsonAs,
  textOrNone,
} from "../../lib/rules/shapes.ts";
import type { SavedConversation } from "../../lib/workflows/revive/from-saved.ts";
import { type SavedWindow, type Snapshot, SNAPSHOT_VERSION } from "./format.ts";
import { parseSavedCommands } from "./parse-commands.ts";

type JsonObject = Record<string, unknown>;

/** The text is not a snapshot that this release can read. Other tools write these files too, so it names no writer. */
export class UnusableSnapshot extends Error {
  readonly kind: "damaged" | "newer";

  constructor(kind: "damaged" | "newer", reason: string) {
    super(reason);
    this.kind = kind;
  }
}

const FORMAT: Format<JsonObject | unknown[]> = { version: SNAPSHOT_VERSION, isValid: either(isObject, Array.isArray) };

/** Only the fields that a rebuild relies on are checked. */
const hasWindowFields = objectWith({
  session: isText,
  window: (value): value is number => Number.isInteger(value),
  windowName: optional(isText),
  layout: isText,
  panes: arrayOf(objectWith({ dir: isText })),
});

/** Parses a snapshot of any format as data, and puts its places on `socket`. `fileAt` stands in for a missing time. */
export function parseSnapshot(text: string, socket: string, fileAt: number): Snapshot {
  if (/^\s*[[{]/.test(text)) return parseJsonSnapshot(text, socket, fileAt);
  const snapshot = parseSavedCommands(text, socket, fileAt);
  if (snapshot.ignored.length && !snapshot.conversations.length) {
    throw new UnusableSnapshot("damaged", "it names no conversation");
  }
  return snapshot;
}

/** The same as `parseSnapshot`, for a file that must be JSON. Empty text is then damage, not an empty list. */
export function parseJsonSnapshot(text: string, socket: string, fileAt: number): Snapshot {
  const file = parseFile(text);
  // Version 1 can also be a single entry.
  const entries = file.session_id ? [file] : file.sessions;
  if (!Array.isArray(entries)) throw new UnusableSnapshot("damaged", 'it has no list of "sessions"');
  const at = Number(file.timestamp) * 1000 || Date.parse(String(file.timestamp)) || fileAt;
  const { conversations, ignored } = parseEntries(entries, socket, at);

  const windows: unknown[] = Array.isArray(file.windows) ? file.windows : [];
  for (const [index, window] of windows.entries()) {
    if (!isSavedWindow(window)) ignored.push(`window ${index + 1} is damaged`);
  }
  return { at, conversations, windows: windows.filter(isSavedWindow), ignored };
}

function parseFile(text: string): JsonObject {
  const stored = parseStored("snapshot", text, FORMAT);
  if (stored.kind === "newer") {
    const version = parseJsonAs(isObject, text.trim())?.version;
    throw new UnusableSnapshot("newer", `it is of version ${version}, and only 1 and 2 are known`);
  }
  if (stored.kind !== "valid") throw new UnusableSnapshot("damaged", "it is cut short or damaged");
  // Version 1 can be a bare list of entries.
  return Array.isArray(stored.value) ? { sessions: stored.value } : stored.value;
}

function isSavedWindow(value: unknown): value is SavedWindow {
  return hasWindowFields(value) && value.panes.length > 0;
}

function parseEntries(entries: unknown[], socket: string, at: number): Pick<Snapshot, "conversations" | "ignored"> {
  const conversations: SavedConversation[] = [];
  const ignored: string[] = [];
  for (const [index, value] of entries.entries()) {
    const entry = isObject(value) ? value : {};
    const label = `entry ${index + 1}`;
    if ((entry.type ?? "claude") !== "claude") {
      ignored.push(`${label} is for ${entry.type}`);
    } else if (!isConversationId(entry.session_id)) {
      ignored.push(`${label} has no id`);
    } else {
      const common = readCommonFields(entry.session_id, entry, socket, at);
      const ours = withOurFields(common, entry, socket);
      if (!ours && entry.claude_tmux !== undefined) ignored.push(`the "claude_tmux" field of ${label} is damaged`);
      conversations.push(ours ?? { ...common, account: accountHolding(textOrNone(entry.transcript_path)) });
    }
  }
  return { conversations, ignored };
}

/** The fields that tmux-claude-resurrect writes too. */
function readCommonFields(id: string, entry: JsonObject, socket: string, at: number): SavedConversation {
  const mode = textOrNone(entry.permission_mode);
  return {
    id,
    at,
    dir: textOrNone(entry.project_root) ?? textOrNone(entry.cwd) ?? "",
    permissionMode: isPermissionMode(mode) ? mode : undefined,
    place: placeAt(textOrNone(entry.structural_address) ?? "", socket),
  };
}

/** The conversation with the record that `claude_tmux` holds; `undefined` if that field is missing or damaged. */
function withOurFields(common: SavedConversation, entry: JsonObject, socket: string): SavedConversation | undefined {
  if (!isObject(entry.claude_tmux)) return undefined;
  const { id, dir, at } = common;
  const { effort, asleep, ...fields } = entry.claude_tmux;
  const record = fromStoredRecord({ ...fields, version: 1, id, dir, activeAt: at, seenAt: at });
  if (!record?.place) return undefined;
  // An address that the user has edited wins over the place that the kit saved.
  const isAddressAsSaved = addressOf(record.place) === entry.structural_address;
  const place = isAddressAsSaved ? { ...record.place, socket } : common.place;
  return { ...common, place, record, effort: textOrNone(effort), ...asleep === true && { asleep } };
}

/** The account that has this transcript, at `<account>/projects/<folder>/<file>`; `undefined` for the default one. */
function accountHolding(transcript: string | undefined): string | undefined {
  if (!transcript || !isAbsolute(transcript)) return undefined;
  const projects = dirname(dirname(transcript));
  const account = dirname(projects);
  if (basename(projects) !== "projects" || account === accountDir(undefined)) return undefined;
  return existsSync(transcript) ? account : undefined;
}

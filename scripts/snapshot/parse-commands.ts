/** Parses tmux-claude's `claude_save.txt`. Its lines are shell commands, and none of them is ever run. */
import { basename, isAbsolute } from "node:path";
import { expandHome } from "../../lib/basics/paths.ts";
import { isEffort, isPermissionMode, parseCommandLine } from "../../lib/rules/claude-args.ts";
import { placeAt } from "../../lib/rules/model.ts";
import { splitShell } from "../../lib/rules/quote.ts";
import type { SavedConversation } from "../../lib/workflows/revive/from-saved.ts";
import type { Snapshot } from "./format.ts";

const UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
const RESUMED_ID = new RegExp(`(?:--resume|-r)[ ="']+(${UUID})`, "i");
const ANY_ID = new RegExp(`(${UUID})`, "i");
const BLANK_OR_COMMENT = /^\s*(#|$)/;

/** Takes from each line only an id, a directory, an address, a permission mode and an effort. */
export function parseSavedCommands(text: string, socket: string, at: number): Snapshot {
  const snapshot: Snapshot = { at, conversations: [], windows: [], ignored: [] };
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    if (BLANK_OR_COMMENT.test(line)) continue;
    const conversation = parseLine(line, socket, at);
    if (conversation) snapshot.conversations.push(conversation);
    else snapshot.ignored.push(`line ${index + 1} has no id`);
  }
  return snapshot;
}

function parseLine(line: string, socket: string, at: number): SavedConversation | undefined {
  const id = line.match(RESUMED_ID)?.[1] ?? line.match(ANY_ID)?.[1];
  if (!id) return undefined;
  const words = splitShell(line);
  // A line can also have columns, separated by tabs or bars, in which a path is not quoted.
  const columns = line.split(/[\t|]/).filter((column) => !column.includes(id)).map((column) => column.trim());
  const fields = [...columns, ...words];
  const { permissionMode, effort } = parseCommandLine(words);
  return {
    id: id.toLowerCase(),
    at,
    dir: fields.map(expandHome).find((field) => isAbsolute(field) && basename(field) !== "claude"),
    place: fields.map((field) => placeAt(field, socket)).find(Boolean),
    permissionMode: isPermissionMode(permissionMode) ? permissionMode : undefined,
    effort: isEffort(effort) ? effort : undefined,
  };
}

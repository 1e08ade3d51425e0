/** The text of `sessions.tsv`, as claude-session-keeper, an editor or a spreadsheet saves it. */
import { isAbsolute } from "node:path";
import { messageOf } from "../../lib/basics/cli/errors.ts";
import { expandHome } from "../../lib/basics/paths.ts";
import { EFFORTS, isEffort } from "../../lib/rules/claude-args.ts";
import { isConversationId } from "../../lib/rules/model.ts";

/** One row of the list. `name` is the name of the conversation's tmux session. */
export interface KeptRow {
  name: string;
  id: string;
  dir: string;
  effort?: string;
  remoteControl: boolean;
  paused: boolean;
}

/** One line, with its line ending. A comment, a heading or a blank line has neither a row nor a problem. */
export interface KeptLine {
  text: string;
  row?: KeptRow;
  problem?: string;
}

/** The text of a new list. */
export const KEPT_LIST_HEADER =
  "# The conversations that claude-keep brings back, one to a line, with tabs between the fields\n" +
  "# tmux_name\tuuid\tcwd\teffort\trc\tpaused\n";

const COMMENT = /^"?#/;
const KNOWN_COLUMNS = 6;
const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/i;

function fieldsOf(text: string): string[] {
  return text.split("\t").map((field) => unquoteField(field.trim()));
}

/** A spreadsheet puts a field in double quotes, and doubles the quotes inside it. */
function unquoteField(field: string): string {
  return field.replace(/^"(.*)"$/s, (_, inner: string) => inner.replaceAll('""', '"'));
}

function quoteField(field: string): string {
  return /^["\s]|\s$/.test(field) ? `"${field.replaceAll('"', '""')}"` : field;
}

/** Parses every line. The lines' texts add up to the source. */
export function parseLines(source: string): KeptLine[] {
  return (source.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? []).map((text) => {
    try {
      return { text, row: parseRow(text) };
    } catch (error) {
      return { text, problem: messageOf(error) };
    }
  });
}

function parseRow(text: string): KeptRow | undefined {
  const [name, id = "", dir = "", effort = "", remoteControl = "", paused = ""] = fieldsOf(text);
  const isNote = !id && !dir && !UUID.test(text);
  const isHeading = /^(uuid|id)$/i.test(id);
  if (COMMENT.test(name) || isNote || isHeading) return undefined;
  if (!id && UUID.test(name)) throw new Error("its fields are not separated by tabs (save it as tab-separated text)");
  if (!name) throw new Error("its first field, the tmux session's name, is empty");
  if (!isConversationId(id)) throw new Error(`its second field, "${id}", is not a conversation's id`);
  if (!isAbsolute(expandHome(dir))) throw new Error(`its third field, "${dir}", is not an absolute directory`);
  const level = effort.toLowerCase().replace(/^(-|auto)$/, "");
  if (level && !isEffort(level)) throw new Error(`its effort, "${effort}", is not one of ${EFFORTS.join(", ")}`);
  return {
    name,
    id: UUID.test(id) ? id.toLowerCase() : id,
    dir: expandHome(dir).replace(/(?<=.)\/+$/, ""),
    effort: level || undefined,
    remoteControl: parseSwitch("rc", remoteControl || "1"),
    paused: parseSwitch("paused", paused || "0"),
  };
}

function parseSwitch(column: string, word: string): boolean {
  if (/^(1|true|yes|on|paused)$/i.test(word)) return true;
  if (/^(0|false|no|off)$/i.test(word)) return false;
  throw new Error(`its ${column} field, "${word}", is neither 1 nor 0`);
}

/** A row's line. It keeps the line ending of `oldLine`, and any columns that the user added there. */
export function formatRow(row: KeptRow, oldLine = "\n"): string {
  const { name, id, dir, effort = "", remoteControl, paused } = row;
  if (/[\t\r\n]/.test(name + dir) || COMMENT.test(name)) {
    throw new Error(`Cannot keep "${name}": the registry cannot hold a tab, a line break or a name that starts with #`);
  }
  const oldFields = oldLine.replace(/[\r\n]+$/, "");
  const ending = oldLine.slice(oldFields.length);
  const addedByUser = oldFields.split("\t").slice(KNOWN_COLUMNS);
  const fields = [quoteField(name), id, quoteField(dir), effort, Number(remoteControl)];
  if (paused || addedByUser.length) fields.push(Number(paused), ...addedByUser);
  return fields.join("\t") + ending;
}

/** Whether two rows agree in every column. */
export function isSameRow(a: KeptRow, b: KeptRow): boolean {
  const columns = ["name", "id", "dir", "effort", "remoteControl", "paused"] as const;
  return columns.every((column) => a[column] === b[column]);
}

/** The name without the prefix that claude-session-keeper's users give their sessions. */
export function keptTitle({ name }: Pick<KeptRow, "name">): string {
  return name.replace(/^cc—/, "");
}

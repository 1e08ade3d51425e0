/** The text of `sessions.tsv`, as claude-session-keeper, an editor or a spreadsheet saves it. */
import { isAbsolute } from "node:path";
import { expandHome } from "../../lib/basics/paths.ts";
import { EFFORTS, isEffort } from "../../lib/rules/claude-args.ts";
import { isConversationId } from "../../lib/rules/model.ts";

/** A kept conversation. `name` is its tmux session's. */
export interface KeptRow {
  name: string;
  id: string;
  dir: string;
  effort?: string;
  remoteControl: boolean;
  paused: boolean;
}

/** A line with its ending: a row, a problem, or neither. */
export interface Line {
  text: string;
  row?: KeptRow;
  problem?: string;
}

export const HEADER =
  "# The conversations that claude-keep brings back, one to a line, with tabs between the fields\n" +
  "# tmux_name\tuuid\tcwd\teffort\trc\tpaused\n";

const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/i;

function fieldsOf(text: string): string[] {
  return text.split("\t").map((field) =>
    field.trim().replace(/^"(.*)"$/s, (_, inner: string) => inner.replaceAll('""', '"'))
  );
}

/** Reads every line. */
export function parseLines(source: string): Line[] {
  return (source.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? []).map((text) => {
    try {
      return { text, row: parseRow(text) };
    } catch (error) {
      return { text, problem: (error as Error).message };
    }
  });
}

function parseRow(text: string): KeptRow | undefined {
  const [name, id = "", dir = "", effort = "", remoteControl = "", paused = ""] = fieldsOf(text);
  const isNote = !id && !dir && !UUID.test(text);
  if (/^"?#/.test(name) || isNote || /^(uuid|id)$/i.test(id)) return undefined;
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

/** A row's line. The ending of `like`, and any columns that the user added to it, are kept. */
export function formatRow(row: KeptRow, like = "\n"): string {
  const { name, id, dir, effort = "", remoteControl, paused } = row;
  if (/[\t\r\n]/.test(name + dir) || /^"?#/.test(name)) {
    throw new Error(`Cannot keep "${name}": the registry cannot hold a tab, a line break or a name that starts with #`);
  }
  const quote = (field: string): string => /^["\s]|\s$/.test(field) ? `"${field.replaceAll('"', '""')}"` : field;
  const ending = like.match(/[\r\n]*$/)![0];
  const extra = like.slice(0, like.length - ending.length).split("\t").slice(6);
  const last = paused || extra.length ? [Number(paused), ...extra] : [];
  return [quote(name), id, quote(dir), effort, Number(remoteControl), ...last].join("\t") + ending;
}

/** The name without the prefix that claude-session-keeper's users give their sessions. */
export function keptTitle({ name }: Pick<KeptRow, "name">): string {
  return name.replace(/^cc—/, "");
}

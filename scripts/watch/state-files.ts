/** `~/.claude-tmux/sessions/<id>.state`: each conversation's status, as `KEY=VALUE` lines for other programs to read. */
import { basename } from "node:path";
import { SECOND_MS } from "../../lib/rules/duration.ts";
import { isConversationId } from "../../lib/rules/model.ts";
import { isStopped, OUTCOMES } from "../../lib/rules/outcome.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { type ContainerPlace, makeRow, type OverviewRow } from "./row.ts";
import { STATE_WORDS, statusOfWord } from "./state-words.ts";
import { openStatusFolder } from "./status-folder.ts";

const MAX_VALUE_CHARS = 1000;
const NEEDS_NO_QUOTES = /^[\w/.:@+-]*$/;

/** The text of a row's state file. A shell can read the text without running any of it. */
export function formatState(row: OverviewRow): string {
  const [, session, window, pane] = row.address?.match(/^(.*):(\d+)\.(\d+)$/s) ?? [];
  const fields = {
    TMUX_SESSION: session,
    TMUX_WINDOW: window,
    TMUX_PANE: pane,
    PROJECT: row.dir,
    STATE: STATE_WORDS[row.status],
    SUMMARY: row.title,
    LAST_ACTIVITY: Math.floor((row.since ?? 0) / SECOND_MS),
    GIT_BRANCH: row.branch,
    PID: row.pid,
    ...row.why && { WAITING_FOR: row.why },
    ...row.error && { ERROR: row.error },
    ...isStopped(row.outcome) && { OUTCOME: row.outcome },
    ...row.container && dockerFields(row.container, row.dir),
  };
  return Object.entries(fields).map(([key, value]) => formatField(key, String(value ?? ""))).join("");
}

function dockerFields({ id, name, dir, configDir }: ContainerPlace, hostDir: string): Record<string, string> {
  // A hook inside the container knows neither the container's name nor the directory on the host.
  const isFromInside = hostDir === dir && !name;
  return {
    DOCKER_CONTAINER: id,
    DOCKER_CONTAINER_NAME: name,
    CONTAINER_PROJECT: dir,
    CONTAINER_CONFIG_DIR: configDir,
    HOST_PROJECT: isFromInside ? "" : hostDir,
  };
}

function formatField(key: string, value: string): string {
  const text = oneLine(value, MAX_VALUE_CHARS);
  // The format always has quotes around the summary.
  if (key !== "SUMMARY" && NEEDS_NO_QUOTES.test(text)) return `${key}=${text}\n`;
  return `${key}="${text.replace(/["$`\\]/g, "\\$&")}"\n`;
}

/** The row that a state file describes. A container may have written the text, so the row is only for showing. */
export function parseState(id: string, text: string): OverviewRow {
  const fields = parseFields(text);
  const field = (key: string): string => fields.get(key) ?? "";
  const dir = field("HOST_PROJECT") || field("PROJECT");
  const session = field("TMUX_SESSION");
  const container = {
    id: field("DOCKER_CONTAINER"),
    name: field("DOCKER_CONTAINER_NAME"),
    dir: field("CONTAINER_PROJECT"),
    configDir: field("CONTAINER_CONFIG_DIR"),
  };
  return makeRow({
    id,
    project: basename(dir) || "unknown",
    address: session ? `${session}:${field("TMUX_WINDOW")}.${field("TMUX_PANE")}` : null,
    status: statusOfWord(field("STATE").toLowerCase()) ?? "dead",
    title: field("SUMMARY"),
    why: field("WAITING_FOR") || null,
    error: field("ERROR") || null,
    outcome: OUTCOMES.find((outcome) => outcome === field("OUTCOME")),
    since: Number(field("LAST_ACTIVITY")) * SECOND_MS || null,
    dir,
    branch: field("GIT_BRANCH") || null,
    pid: Number(field("PID")) || null,
    container: container.id ? container : null,
  });
}

function parseFields(text: string): Map<string, string> {
  const lines = [...text.matchAll(/^\s*(\w+)=(.*)/gm)];
  return new Map(lines.map(([, key, value]) => [key.toUpperCase(), unquote(value.trim())]));
}

function unquote(value: string): string {
  const quoted = value.match(/^"(.*)"$/);
  return quoted ? quoted[1].replace(/\\(["$`\\])/g, "$1") : value;
}

/** The text of every state file, by the id of its conversation. */
export function readStateFiles(): Map<string, string> {
  const folder = openStatusFolder("sessions");
  const files = new Map<string, string>();
  for (const name of folder.names()) {
    const id = name.match(/^(.*)\.state$/)?.[1];
    if (!isConversationId(id)) continue;
    const text = folder.read(name);
    if (text) files.set(id, text);
  }
  return files;
}

/** The row in one conversation's state file, if there is such a file. */
export function readStateFile(id: string): OverviewRow | undefined {
  const text = openStatusFolder("sessions").read(`${id}.state`);
  return text ? parseState(id, text) : undefined;
}

/** Writes each row's state file, unless `existing` shows that the file already has that text. */
export function writeStateFiles(rows: OverviewRow[], existing?: Map<string, string>): void {
  const folder = openStatusFolder("sessions");
  for (const row of rows) {
    const text = formatState(row);
    if (row.id && text !== existing?.get(row.id)) folder.write(`${row.id}.state`, text);
  }
}

/** Deletes a conversation's state file, if there is one. */
export function removeStateFile(id: string): void {
  openStatusFolder("sessions").remove(`${id}.state`);
}

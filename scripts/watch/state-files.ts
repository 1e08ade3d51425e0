/** `~/.claude-tmux/sessions/<id>.state`: each conversation's status, as `KEY=VALUE` lines for other programs to read. */
import { basename } from "node:path";
import { isConversationId } from "../../lib/rules/model.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { type ListRow, makeRow, MARKS, type State } from "./row.ts";
import { openFolder } from "./status-folder.ts";

/** A file as it was found. */
export interface StateFile {
  text: string;
  /** What it says, which nothing has checked. */
  row(): ListRow;
}

/** A value that a shell could read without running any of it. */
function quote(value: string, always: boolean): string {
  const text = oneLine(value, 1000);
  return !always && /^[\w/.:@+-]*$/.test(text) ? text : `"${text.replace(/["$`\\]/g, "\\$&")}"`;
}

export function formatState(row: ListRow): string {
  const [, session, window, pane] = row.address?.match(/^(.*):(\d+)\.(\d+)$/s) ?? [];
  const { container, dir } = row;
  const fields = {
    TMUX_SESSION: session,
    TMUX_WINDOW: window,
    TMUX_PANE: pane,
    PROJECT: dir,
    STATE: row.state,
    SUMMARY: row.title,
    LAST_ACTIVITY: Math.floor((row.since ?? 0) / 1000),
    GIT_BRANCH: row.branch,
    PID: row.pid,
    ...row.why && { WAITING_FOR: row.why },
    ...row.error && { ERROR: row.error },
    ...container && {
      DOCKER_CONTAINER: container.id,
      DOCKER_CONTAINER_NAME: container.name,
      CONTAINER_PROJECT: container.dir,
      CONTAINER_CONFIG_DIR: container.configDir,
      HOST_PROJECT: dir === container.dir && !container.name ? "" : dir,
    },
  };
  return Object.entries(fields).map(([key, value]) => `${key}=${quote(String(value ?? ""), key === "SUMMARY")}\n`)
    .join("");
}

export function parseState(id: string, text: string): ListRow {
  const fields = new Map(
    [...text.matchAll(/^\s*(\w+)=(.*)/gm)].map(([, key, value]) => [
      key.toUpperCase(),
      value.trim().replace(/^"(.*)"$/, (_, inner: string) => inner.replace(/\\(["$`\\])/g, "$1")),
    ]),
  );
  const get = (key: string): string => fields.get(key) ?? "";
  const dir = get("HOST_PROJECT") || get("PROJECT");
  const state = get("STATE").toLowerCase();
  return makeRow({
    id,
    project: basename(dir) || "unknown",
    address: get("TMUX_SESSION") ? `${get("TMUX_SESSION")}:${get("TMUX_WINDOW")}.${get("TMUX_PANE")}` : null,
    state: Object.hasOwn(MARKS, state) ? state as State : "dead",
    title: get("SUMMARY"),
    why: get("WAITING_FOR") || null,
    error: get("ERROR") || null,
    since: Number(get("LAST_ACTIVITY")) * 1000 || null,
    dir,
    branch: get("GIT_BRANCH") || null,
    pid: Number(get("PID")) || null,
    container: !get("DOCKER_CONTAINER") ? null : {
      id: get("DOCKER_CONTAINER"),
      name: get("DOCKER_CONTAINER_NAME"),
      dir: get("CONTAINER_PROJECT"),
      configDir: get("CONTAINER_CONFIG_DIR"),
    },
  });
}

/** The files, by conversation. */
export function readStateFiles(): Map<string, StateFile> {
  const folder = openFolder("sessions");
  const files = new Map<string, StateFile>();
  for (const name of folder.names()) {
    const id = name.match(/^(.*)\.state$/)?.[1];
    const text = isConversationId(id) ? folder.read(name) : undefined;
    if (text) files.set(id!, { text, row: () => parseState(id!, text) });
  }
  return files;
}

/** One conversation's file, if it has one. */
export function readStateFile(id: string): ListRow | undefined {
  const text = openFolder("sessions").read(`${id}.state`);
  return text ? parseState(id, text) : undefined;
}

/** Writes the files of those rows that differ from `found`. */
export function writeStateFiles(rows: ListRow[], found?: Map<string, StateFile>): void {
  const folder = openFolder("sessions");
  for (const row of rows) {
    const text = formatState(row);
    if (row.id && text !== found?.get(row.id)?.text) folder.write(`${row.id}.state`, text);
  }
}

export function removeStateFile(id: string): boolean {
  return openFolder("sessions").remove(`${id}.state`);
}

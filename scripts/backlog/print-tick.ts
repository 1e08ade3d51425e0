/** Prints a tick, for the skill and for scripts. The names of the fields are a released interface. */
import { printJson, printText } from "../../lib/basics/cli/output.ts";
import { oneLine, pastable } from "../../lib/rules/quote.ts";
import type { Backlog, Tick } from "./model.ts";
import { progressOf } from "./progress.ts";

/** Prints a tick as JSON, in which a field that does not apply is null. */
export function printTickAsJson(backlog: Backlog, tick: Tick): void {
  printJson(fieldsOf(backlog, tick));
}

/** Prints a tick as "key: value" lines. The note and the item's text come last, and only with work. */
export function printTickAsText(backlog: Backlog, tick: Tick): void {
  const { text, note, title: _title, attempts, ...fields } = fieldsOf(backlog, tick);
  const attempt = fields.attempt && `${fields.attempt} of ${attempts}`;
  for (const [key, value] of Object.entries({ ...fields, attempt })) {
    const shown = Array.isArray(value) ? value.join("; ") : String(value ?? "");
    if (shown) printText(`${key}: ${oneLine(shown)}`);
  }
  if (tick.state !== "work") return;
  if (note) printQuoted("note", note);
  if (text) printQuoted("text", text);
}

/** Each line goes behind a bar, so that no line of an item can pass for one of our fields. */
function printQuoted(key: string, text: string): void {
  printText(`${key}:\n${pastable(text).replace(/^/gm, "| ")}`);
}

function fieldsOf(backlog: Backlog, tick: Tick) {
  const { state, claim, reason, wakeSeconds } = tick;
  const workspace = state === "work" ? claim.workspace : undefined;
  const progress = workspace ? progressOf(backlog, workspace) : { commits: [], uncommitted: [] };
  return {
    state,
    reason: reason ?? null,
    wakeSeconds,
    source: backlog.name,
    id: claim?.id ?? null,
    stage: claim?.stage ?? null,
    attempt: claim?.attempt ?? null,
    attempts: state === "work" ? tick.attempts : backlog.settings.attempts,
    dir: workspace?.dir ?? null,
    branch: workspace?.branch ?? null,
    worktree: workspace?.worktree ?? null,
    ...progress,
    pullRequest: claim?.pullRequest?.url ?? null,
    number: claim?.item.number ?? null,
    section: claim?.item.section || null,
    title: claim?.item.title ?? null,
    note: claim?.note ?? null,
    text: claim?.item.text ?? null,
  };
}

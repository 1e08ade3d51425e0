/** Finds a row by name or by process, and waits for one to reach a state. */
import process from "node:process";
import { findTranscript, summarise } from "../../lib/adapters/claude/transcript.ts";
import { endsTurn } from "../../lib/adapters/claude/turn.ts";
import { findProject } from "../../lib/adapters/store/projects.ts";
import { UsageError, warn } from "../../lib/basics/cli/errors.ts";
import { formatTable } from "../../lib/basics/cli/table.ts";
import type { Config } from "../../lib/basics/config.ts";
import { lineage, readProcesses } from "../../lib/basics/processes.ts";
import { waitFor } from "../../lib/basics/wait.ts";
import { placeAt } from "../../lib/rules/model.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { matchTargets, shortId } from "../../lib/rules/targets.ts";
import { didYouMean } from "../../lib/rules/text.ts";
import { observe } from "../../lib/workflows/observe/observe.ts";
import { localRows } from "./gather-rows.ts";
import { type ListRow, MARKS, rowKey } from "./row.ts";

/** As `timeout` exits. */
const TIMED_OUT = 124;
/** A turn that is moved to the background looks finished for a moment, and then goes on. */
const HANDOVER_MS = 5000;

/** The one row that the word names. A live one comes before a dead one. */
export async function findRow(word: string, rows: ListRow[], config: Config): Promise<ListRow> {
  const named = rows.map((row) => {
    const place = placeAt(row.address ?? "", "");
    return {
      ...row,
      row,
      id: rowKey({ ...row, host: null }),
      name: row.title || undefined,
      place: place && { ...place, paneId: row.pane ?? "-" },
    };
  });
  const all = word ? matchTargets(word, findProject(word, config).dir, named).map(({ row }) => row) : [];
  const found = all.some(({ state }) => state !== "dead") ? all.filter(({ state }) => state !== "dead") : all;
  if (found.length === 1) return found[0];
  if (!found.length) {
    const hint = didYouMean(word, rows.map(({ project }) => project)) || ' (see "claude-tmux list")';
    throw new Error(`Cannot find a conversation for "${word}"${hint}`);
  }
  const lines = await formatTable(
    found.map(({ id, project, address }) => [shortId(id ?? undefined), project, address ?? "-"]),
  );
  throw new Error(`"${word}" is ambiguous; give the id of one of these\n  ${lines.join("\n  ")}`);
}

/** The row of that process, or of the Claude that it runs under. */
export function rowOfProcess(pid: number, rows: ListRow[]): ListRow | undefined {
  const local = rows.filter(({ container }) => !container);
  return lineage(pid, readProcesses()).flatMap((up) => local.find((row) => row.pid === up) ?? [])[0];
}

/** The row of the Claude that runs this command, or of the one in this pane. */
export function ownRow(rows: ListRow[]): ListRow {
  const { CLAUDE_CODE_SESSION_ID, TMUX_PANE } = process.env;
  const row = rowOfProcess(process.pid, rows) ?? rows.find(({ pane }) => pane === TMUX_PANE) ??
    rows.find(({ id, state }) => id === CLAUDE_CODE_SESSION_ID && state !== "dead");
  if (!row) throw new Error('Cannot find a Claude here (run this inside one, or use "claude-tmux scan-processes")');
  return row;
}

/** Waits until the conversation is in one of the states, and prints which. It returns the exit status. */
export async function waitForState(
  word: string,
  states: string | undefined,
  timeoutMs: number,
  config: Config,
): Promise<number> {
  const wanted = (states ?? "finished,waiting").toLowerCase().split(",").map((state) => state.trim());
  const wrong = wanted.find((state) => !Object.hasOwn(MARKS, state));
  if (wrong !== undefined) throw new UsageError(`--state takes ${Object.keys(MARKS).join(", ")}, not "${wrong}"`);
  const look = (): ListRow[] => localRows(observe(), config);
  const first = await findRow(word, look(), config);
  let row = first;
  let finishedAt = first.state === "finished" ? first.since ?? 0 : Infinity;
  const check = (): boolean => {
    // /clear changes the id, and a move to the background the process.
    const isSame = (other: ListRow): boolean =>
      other.state !== "dead" && other.container?.id === row.container?.id &&
      (other.pid === row.pid || (!!row.id && other.id === row.id));
    row = look().find(isSame) ?? { ...row, state: "dead", why: null, error: null };
    finishedAt = row.state === "finished" ? Math.min(finishedAt, Date.now()) : Infinity;
    if (row.state === "finished" && Date.now() - finishedAt < HANDOVER_MS && !hasReplied(row)) return false;
    return wanted.includes(row.state) || row.state === "dead";
  };
  if (!await waitFor(check, timeoutMs, 200)) {
    warn(`"${word}" is still ${row.state} after ${timeoutMs / 1000} s`);
    return TIMED_OUT;
  }
  if (!wanted.includes(row.state)) throw new Error(`"${word}" is dead`);
  if (row.why ?? row.error) warn(oneLine(row.why ?? row.error!));
  console.log(row.state);
  return 0;
}

/** Whether nothing in its transcript is left unanswered. */
function hasReplied({ id, dir, account, job, container }: ListRow): boolean {
  const { last } = summarise(id ? findTranscript({ id, dir, account: account ?? undefined }) : undefined);
  return !!container || (last ? last.type === "assistant" && endsTurn(last) : !job);
}

/** `claude-tmux wait` follows one conversation until it has one of the wanted states or outcomes. */
import { linesBackwards } from "../../lib/adapters/claude/transcript.ts";
import { readTurnEnd } from "../../lib/adapters/claude/turn-end.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { printText } from "../../lib/basics/cli/output.ts";
import type { Config } from "../../lib/basics/config.ts";
import { waitFor } from "../../lib/basics/wait.ts";
import { SECOND_MS } from "../../lib/rules/duration.ts";
import { MAX_HANDOVER_MS } from "../../lib/rules/outcome.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { observe } from "../../lib/workflows/observe/observe.ts";
import { findRow } from "./find.ts";
import { localRows } from "./gather-rows.ts";
import { transcriptOfRow } from "./overview.ts";
import { asDead, type OverviewRow, reasonOf } from "./row.ts";
import { STATE_WORDS } from "./state-words.ts";
import { judgeWait, type WaitResult, type Wanted } from "./wait-rule.ts";

/** The exit status that `timeout` uses. */
const TIMED_OUT = 124;
const UNFINISHED = 3;
const POLL_MS = 200;

interface WaitRequest {
  wanted: Wanted[];
  timeoutMs: number;
}

/** Waits for the named conversation, prints the state that it reached, and returns the exit status. */
export async function waitForStatus(name: string, request: WaitRequest, config: Config): Promise<number> {
  const first = await findRow(name, currentRows(config), config);
  const { row, result } = await follow(first, request, config);
  if (!result) {
    warn(`"${name}" is still ${STATE_WORDS[row.status]} after ${request.timeoutMs / SECOND_MS} s`);
    return TIMED_OUT;
  }
  const reason = reasonOf(row);
  if (result.kind === "dead") throw new Error(`"${name}" is dead${reason ? `: its last turn was ${reason}` : ""}`);
  if (result.kind === "unfinished") warn(oneLine(`The turn of "${name}" did not finish: ${reason ?? result.word}`));
  else if (reason) warn(oneLine(reason));
  printText(result.word);
  return result.kind === "unfinished" ? UNFINISHED : 0;
}

function currentRows(config: Config): OverviewRow[] {
  return localRows(observe(undefined, { recent: true }), config);
}

/** Polls until the wait has a result, or the time is up. */
async function follow(
  first: OverviewRow,
  { wanted, timeoutMs }: WaitRequest,
  config: Config,
): Promise<{ row: OverviewRow; result?: WaitResult }> {
  let row = first;
  const check = (): WaitResult | undefined => {
    row = successorAmong(currentRows(config), row);
    return isUnsettled(row) ? undefined : judgeWait(row, wanted);
  };
  const result = await waitFor(check, timeoutMs, POLL_MS);
  return { row, result };
}

/** `/clear` changes a conversation's id, and a move to the background changes its process, so either may match. */
function successorAmong(rows: OverviewRow[], previous: OverviewRow): OverviewRow {
  const nearby = rows.filter(({ container }) => container?.id === previous.container?.id);
  const hasSameId = ({ id }: OverviewRow): boolean => !!id && id === previous.id;
  const live = nearby.find((next) => next.status !== "dead" && (next.pid === previous.pid || hasSameId(next)));
  return live ?? nearby.find(hasSameId) ?? asDead(previous);
}

/** Whether Claude is idle, but its transcript does not yet say how the turn ended. */
function isUnsettled(row: OverviewRow): boolean {
  if (row.status !== "idle" || row.outcome || row.container) return false;
  const transcript = transcriptOfRow(row);
  if (transcript && readTurnEnd(linesBackwards(transcript))) return true;
  return !!row.job && Date.now() - (row.since ?? 0) < MAX_HANDOVER_MS;
}

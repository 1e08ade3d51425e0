/** `claude-tmux wait` follows one conversation until it has one of the wanted statuses. */
import { summarise } from "../../lib/adapters/claude/transcript.ts";
import { endsTurn } from "../../lib/adapters/claude/turn.ts";
import { UsageError, warn } from "../../lib/basics/cli/errors.ts";
import { printText } from "../../lib/basics/cli/output.ts";
import type { Config } from "../../lib/basics/config.ts";
import { waitFor } from "../../lib/basics/wait.ts";
import { SECOND_MS } from "../../lib/rules/duration.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { observe } from "../../lib/workflows/observe/observe.ts";
import { findRow } from "./find.ts";
import { localRows } from "./gather-rows.ts";
import { transcriptOfRow } from "./overview.ts";
import { asDead, type OverviewRow, type RowStatus } from "./row.ts";
import { CONVERSATION_STATUSES, STATE_WORDS, statusOfWord } from "./state-words.ts";

/** The exit status that `timeout` uses. */
const TIMED_OUT = 124;
/** A turn that is moved to the background looks idle for up to this long, and then goes on. */
const MAX_HANDOVER_MS = 5000;
const POLL_MS = 200;

interface WaitRequest {
  wanted: RowStatus[];
  timeoutMs: number;
}

/** The statuses that `--state` names, with commas between them. The default is the end of a turn, or a wait. */
export function parseWantedStatuses(text: string | undefined): RowStatus[] {
  if (text === undefined) return ["idle", "waiting"];
  const words = text.toLowerCase().split(",").map((word) => word.trim());
  return words.map((word) => {
    const status = statusOfWord(word);
    if (status) return status;
    const valid = CONVERSATION_STATUSES.map((known) => STATE_WORDS[known]);
    throw new UsageError(`--state takes ${valid.join(", ")}, not "${word}"`);
  });
}

/** Waits for the named conversation, prints the state that it reached, and returns the exit status. */
export async function waitForStatus(name: string, request: WaitRequest, config: Config): Promise<number> {
  const first = await findRow(name, localRows(observe(undefined, { recent: true }), config), config);
  const { row, timedOut } = await follow(first, request, config);
  if (timedOut) {
    warn(`"${name}" is still ${STATE_WORDS[row.status]} after ${request.timeoutMs / SECOND_MS} s`);
    return TIMED_OUT;
  }
  if (!request.wanted.includes(row.status)) throw new Error(`"${name}" is dead`);
  const reason = row.why ?? row.error;
  if (reason) warn(oneLine(reason));
  printText(STATE_WORDS[row.status]);
  return 0;
}

/** Polls until the row has a wanted status, its Claude has gone, or the time is up. */
async function follow(
  first: OverviewRow,
  { wanted, timeoutMs }: WaitRequest,
  config: Config,
): Promise<{ row: OverviewRow; timedOut: boolean }> {
  let row = first;
  let idleSince = first.status === "idle" ? first.since ?? 0 : undefined;
  const hasArrived = (): boolean => {
    row = localRows(observe(undefined, { recent: true }), config).find((next) => continues(next, row)) ?? asDead(row);
    idleSince = row.status === "idle" ? idleSince ?? Date.now() : undefined;
    const mayBeHandingOver = idleSince !== undefined && Date.now() - idleSince < MAX_HANDOVER_MS && !hasReplied(row);
    return !mayBeHandingOver && (wanted.includes(row.status) || row.status === "dead");
  };
  const timedOut = !await waitFor(hasArrived, timeoutMs, POLL_MS);
  return { row, timedOut };
}

/** `/clear` changes a conversation's id, and a move to the background changes its process, so either may match. */
function continues(next: OverviewRow, previous: OverviewRow): boolean {
  if (next.status === "dead" || next.container?.id !== previous.container?.id) return false;
  return next.pid === previous.pid || (!!previous.id && next.id === previous.id);
}

/** Whether nothing in the transcript is left unanswered. */
function hasReplied(row: OverviewRow): boolean {
  if (row.container) return true;
  const { last } = summarise(transcriptOfRow(row));
  return last ? last.type === "assistant" && endsTurn(last) : !row.job;
}

/** Decides when `claude-tmux wait` is over, and how. */
import { UsageError } from "../../lib/basics/cli/errors.ts";
import { type Outcome, OUTCOMES } from "../../lib/rules/outcome.ts";
import { hasStopped, type OverviewRow, type RowStatus } from "./row.ts";
import { CONVERSATION_STATUSES, STATE_WORDS, statusOfWord } from "./state-words.ts";

/** What `--state` can name. */
export type Wanted = RowStatus | Outcome;

/** `unfinished` means that the turn which the caller waited for has ended some other way than `done`. */
export type WaitResult = { kind: "reached"; word: string } | { kind: "unfinished"; word: string } | { kind: "dead" };

/** The states and outcomes that `--state` names, with commas between them. The default is a turn's end, or a wait. */
export function parseWanted(text: string | undefined): Wanted[] {
  if (text === undefined) return ["idle", "waiting"];
  const words = text.toLowerCase().split(",").map((word) => word.trim());
  return words.map((word) => {
    const wanted = statusOfWord(word) ?? OUTCOMES.find((outcome) => outcome === word);
    if (wanted) return wanted;
    const valid = [...CONVERSATION_STATUSES.map((known) => STATE_WORDS[known]), ...OUTCOMES];
    throw new UsageError(`--state takes ${valid.join(", ")}, not "${word}"`);
  });
}

/** How the wait ends at this row, or `undefined` if it goes on. */
export function judgeWait(row: OverviewRow, wanted: Wanted[]): WaitResult | undefined {
  const { status } = row;
  // Another dialog says nothing of the turn before it.
  const outcome = status === "waiting" && !hasStopped(row) ? null : row.outcome;
  if (outcome && wanted.includes(outcome)) return { kind: "reached", word: outcome };
  const wantsEnd = wanted.includes("idle") || wanted.includes("done");
  if (status !== "dead" && wantsEnd && outcome && outcome !== "done") return { kind: "unfinished", word: outcome };
  if (wanted.includes(status)) return { kind: "reached", word: STATE_WORDS[status] };
  // A conversation falls asleep only once its turn is over.
  if (status === "asleep" && !row.pending && wanted.includes("idle")) {
    return { kind: "reached", word: STATE_WORDS.idle };
  }
  return status === "dead" ? { kind: "dead" } : undefined;
}

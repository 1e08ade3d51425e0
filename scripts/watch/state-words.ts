/** The released words for a status. Output, files and `--state` use them, and all other code uses `RowStatus`. */
import type { RowStatus } from "./row.ts";

/** The word for each status. */
export const STATE_WORDS = {
  busy: "running",
  waiting: "waiting",
  idle: "finished",
  asleep: "asleep",
  dead: "dead",
  down: "down",
} as const satisfies Record<RowStatus, string>;

/** A status as users and other programs read it. */
export type StateWord = typeof STATE_WORDS[RowStatus];

/** The statuses that a conversation can have. Only a host can be down. */
export const CONVERSATION_STATUSES: RowStatus[] = ["busy", "waiting", "idle", "asleep", "dead"];

/** The conversation's status that the word stands for, if there is one. */
export function statusOfWord(word: unknown): RowStatus | undefined {
  return CONVERSATION_STATUSES.find((status) => STATE_WORDS[status] === word);
}

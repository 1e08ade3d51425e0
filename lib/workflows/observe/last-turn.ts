/** How a conversation's last turn ended, from its transcript and from the Claude that has it now. */
import { findTranscript, linesBackwards, type TranscriptEntry } from "../../adapters/claude/transcript.ts";
import { endIn, readTurnEnd } from "../../adapters/claude/turn-end.ts";
import { isWithdrawn, noteWithdrawn } from "../../adapters/store/withdrawn-prompts.ts";
import { messageOf, warn } from "../../basics/cli/errors.ts";
import { startTime } from "../../basics/processes.ts";
import type { Claude } from "../../rules/model.ts";
import { type LastTurn, outcomeOf } from "../../rules/outcome.ts";

/** A conversation, and the Claude that has it, if any. `last` is the transcript's last message, if that is at hand. */
export interface TurnSource {
  id: string;
  transcript: string | undefined;
  claude?: Pick<Claude, "process" | "status" | "activeAt" | "startedAt">;
  last?: TranscriptEntry;
}

/** The last turn; `undefined` before the first, and while one goes on. */
export function readLastTurn({ id, transcript, claude, last }: TurnSource): LastTurn | undefined {
  if (!transcript || claude?.status === "busy") return undefined;
  const end = (last && endIn(last)) ?? readTurnEnd(linesBackwards(transcript));
  if (!end) return undefined;
  if (end.kind === "unanswered" && isWithdrawn(id, end.key)) return { ...end, outcome: "cancelled" };
  const taker = claude && { ...claude, startedAt: claude.startedAt ?? startTime(claude.process) };
  const outcome = outcomeOf(end, taker, Date.now());
  if (end.kind === "unanswered" && outcome === "cancelled") rememberWithdrawn(id, end.key);
  return outcome && { ...end, outcome };
}

/** The last turn of a running Claude. */
export function lastTurnOf(claude: Claude): LastTurn | undefined {
  const { id } = claude;
  return id ? readLastTurn({ id, transcript: findTranscript({ ...claude, id }), claude }) : undefined;
}

function rememberWithdrawn(id: string, key: string): void {
  try {
    noteWithdrawn(id, key);
  } catch (error) {
    warn(`Cannot note that a prompt of ${id} was cancelled: ${messageOf(error)}`);
  }
}

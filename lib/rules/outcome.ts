/** How a conversation's last turn ended. Whether its Claude runs is another question. */
import type { ClaudeStatus } from "./model.ts";

/** The released words. `interrupted` means cut by a crash, and `cancelled` the user's Esc or No. */
export const OUTCOMES = ["done", "error", "limited", "interrupted", "cancelled"] as const;

export type Outcome = typeof OUTCOMES[number];

/** The facts about the end of a turn. Times are milliseconds since the epoch. */
export interface TurnFacts {
  /** Tells this end from any other in the conversation. */
  key: string;
  at: number;
  error?: string;
  /** The error may pass by itself, as an overload does. */
  isPassing?: boolean;
  resetsAt?: number;
  /** The tool calls that have no result, or were killed, each as a tool and its subject. */
  cutCalls?: string[];
}

/** What the transcript alone says. An `open` turn has no end there, and an `unanswered` one has only its prompt. */
export type TurnEnd = TurnFacts & { kind: Exclude<Outcome, "interrupted"> | "open" | "unanswered" };

export type LastTurn = TurnFacts & { outcome: Outcome };

/** The Claude that has the conversation now. `activeAt` is when its status last changed. */
export interface TurnTaker {
  startedAt: number;
  status?: ClaudeStatus;
  activeAt?: number;
}

/** The transcript can be this far behind the registry. */
const TRANSCRIPT_LAG_MS = 2000;
/** A turn that is moved to the background looks idle for up to this long, and then goes on. */
export const MAX_HANDOVER_MS = 5000;

/** The outcome of a turn, or `undefined` while it goes on. `claude` is absent if no Claude has the conversation. */
export function outcomeOf(end: TurnEnd, claude: TurnTaker | undefined, now: number): Outcome | undefined {
  if (claude?.status === "busy") return undefined;
  if (end.kind !== "open" && end.kind !== "unanswered") return end.kind;
  if (!claude || end.at < claude.startedAt) return "interrupted";
  if (claude.status !== "idle") return undefined;
  const idleMs = now - Math.max(end.at, claude.activeAt ?? 0);
  // An Esc before the reply has begun puts the prompt back in the input box, and writes nothing.
  if (end.kind === "unanswered") return idleMs > TRANSCRIPT_LAG_MS ? "cancelled" : undefined;
  return idleMs > MAX_HANDOVER_MS ? "interrupted" : undefined;
}

/** Whether work has stopped that nobody chose to stop. */
export function isStopped(outcome: Outcome | null | undefined): outcome is "error" | "limited" | "interrupted" {
  return outcome === "error" || outcome === "limited" || outcome === "interrupted";
}

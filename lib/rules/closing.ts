/** Whether a Claude may be ended from outside. Only a Claude that is known to have nothing under way may. */
import { formatDuration, MINUTE_MS, SECOND_MS } from "./duration.ts";
import type { ClaudeStatus, Schedule } from "./model.ts";
import type { LastTurn } from "./outcome.ts";
import type { Focus } from "./screen.ts";
import { counted } from "./text.ts";

/** Claude Code acts a minute or two after the time of a wake-up, or of a limit's reset. */
const LATE_BY_MS = 10 * MINUTE_MS;

/** What is known of a running Claude. */
export interface ClosingFacts {
  /** From its registry entry; absent if it has none. */
  status?: ClaudeStatus;
  hasBackgroundCommand?: boolean;
  /** Its screen counts tasks, or teammates of its own are running. */
  hasBackgroundTasks?: boolean;
  /** What `claude stop` takes, if the conversation runs in Claude Code's daemon. */
  jobId?: string;
  /** What its pane shows; absent if the pane cannot be read. */
  focus?: Focus;
  /** Its draft will come back, since it has been read whole. */
  isDraftKept?: boolean;
  /** Why its draft cannot be read whole. */
  draftObstacle?: string;
  hasStashedDraft?: boolean;
  hasWakeUp?: boolean;
  waitsForLimit?: boolean;
  pendingMessages?: number;
}

/** Why the Claude must stay, as the rest of a sentence about it; `undefined` if it may be ended. */
export function reasonToStay(facts: ClosingFacts): string | undefined {
  return whyAtWork(facts) ?? whyInUse(facts) ?? whyExpected(facts);
}

function whyAtWork({ status, jobId, hasBackgroundCommand, hasBackgroundTasks }: ClosingFacts): string | undefined {
  if (status === "busy") return "is busy";
  if (status === "waiting") return "is waiting for an answer";
  if (!status) return "does not say whether it is busy";
  if (jobId) return `runs in Claude Code's background ("claude stop ${jobId}" ends it)`;
  if (hasBackgroundCommand) return "has a command running in the background";
  return hasBackgroundTasks ? "has a subagent, a teammate or another task in the background" : undefined;
}

function whyInUse({ focus, isDraftKept, draftObstacle, hasStashedDraft }: ClosingFacts): string | undefined {
  if (!focus) return "is in no pane that can be read, so it may hold a draft";
  if (focus.kind === "dialog") return `shows a ${focus.name}`;
  if (focus.kind === "other") return `shows ${focus.name}`;
  if (hasStashedDraft) return "has a draft that Ctrl-S has stashed";
  if (focus.kind === "empty") return focus.busy || focus.queued ? "is busy" : undefined;
  if (draftObstacle) return `has a draft that cannot be read whole: ${draftObstacle}`;
  return isDraftKept ? undefined : "has a draft in its input box";
}

function whyExpected({ hasWakeUp, waitsForLimit, pendingMessages }: ClosingFacts): string | undefined {
  if (hasWakeUp) return "has a wake-up or a loop pending";
  if (waitsForLimit) return "is waiting for a usage limit to reset";
  return pendingMessages ? `has ${counted(pendingMessages, "message")} pending` : undefined;
}

/** Whether any of a Claude's loops and wake-ups may still fire. */
export function hasWakeUp(endsAt: Schedule["endsAt"], now: number): boolean {
  return Object.values(endsAt).some((time) => time > now - LATE_BY_MS);
}

/** Whether the last turn met a usage limit, after which Claude Code may yet go on by itself. */
export function waitsForLimit(turn: LastTurn | undefined, now: number): boolean {
  return turn?.outcome === "limited" && (turn.resetsAt ?? Infinity) > now - LATE_BY_MS;
}

/** What is known of a Claude that is to sleep only because it is idle. */
export interface IdleFacts {
  /** Absent if nothing says when it was last used. */
  idleMs?: number;
  isWatched: boolean;
  hasRemoteControl: boolean;
}

/** Why a Claude does not count as idle for that long, as the rest of a sentence about it. */
export function reasonToSpare(
  { idleMs, isWatched, hasRemoteControl }: IdleFacts,
  minIdleMs: number,
): string | undefined {
  if (idleMs === undefined) return "does not say how long it has been idle";
  if (idleMs < minIdleMs) return `has been idle for only ${formatDuration(idleMs)}`;
  if (isWatched) return "is on someone's screen";
  return hasRemoteControl ? "has Remote Control on" : undefined;
}

/** How long a Claude has been as it is, and after how long it is to sleep. */
export interface IdleClock {
  idleMs: number;
  afterMs: number;
}

/** tmux's timers stand still while the machine sleeps, so a far time is reached in steps. */
const MAX_LOOK_MS = 5 * MINUTE_MS;
const MIN_LOOK_MS = 2 * SECOND_MS;

/** When to look again: as the first Claude is due. One that is overdue and still awake is tried now and then. */
export function nextLookMs(clocks: IdleClock[]): number {
  const waits = clocks.map(({ idleMs, afterMs }) => idleMs < afterMs ? afterMs - idleMs : afterMs);
  return Math.max(MIN_LOOK_MS, Math.min(MAX_LOOK_MS, ...waits));
}

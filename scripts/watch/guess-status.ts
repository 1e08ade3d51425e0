/** Works out a Claude's status where Claude Code's registry does not give it, or is out of date. */
import type { TranscriptEntry } from "../../lib/adapters/claude/transcript.ts";
import { endsTurn } from "../../lib/adapters/claude/turn.ts";
import { PERMISSION_WAIT } from "../../lib/adapters/claude/waits.ts";
import type { ClaudeStatus } from "../../lib/rules/model.ts";
import type { Focus } from "../../lib/rules/screen.ts";
import type { NotedTurn } from "./hook-notes.ts";
import { outcomeFields, type OverviewRow } from "./row.ts";

/** The message that ends a turn can be this much older than the hook's event. */
const HOOK_LAG_MS = 500;

/** A status, what Claude is waiting for, and when the status began. */
export interface TimedStatus {
  status: ClaudeStatus;
  waitingFor?: string;
  activeAt?: number;
}

/** What is known of a Claude: its screen, its last hook event and the last message of its transcript. */
export interface StatusEvidence {
  focus?: Focus;
  turn?: NotedTurn;
  last?: TranscriptEntry;
}

/** The status of a Claude that the registry lacks: one at a start-up dialog, or an old version. */
export function guessStatus({ focus, turn, last }: StatusEvidence): TimedStatus {
  if (focus?.kind === "dialog") return { status: "waiting", waitingFor: focus.name, activeAt: turn?.at };
  if (focus?.kind === "empty" && focus.busy) return { status: "busy", activeAt: turn?.at };
  if (!turn || turn.status === "idle") return { status: "idle", activeAt: turn?.at };

  // Esc, a denial and an approval fire no hook, but the transcript moves on.
  const lastAt = Date.parse(last?.timestamp ?? "");
  if (last && lastAt >= turn.at - HOOK_LAG_MS && endsTurn(last)) return { status: "idle", activeAt: lastAt };
  const showsInputBox = focus?.kind === "empty" || focus?.kind === "draft";
  if (turn.status === "busy" || showsInputBox || lastAt > turn.at) return { status: "busy", activeAt: turn.at };
  return { status: "waiting", waitingFor: PERMISSION_WAIT, activeAt: turn.at };
}

/** Corrects a container's row by its pane, which says less than a scan does but is always current. */
export function correctByScreen(row: OverviewRow, focus: Focus | undefined): OverviewRow {
  const change = (status: ClaudeStatus, why: string | null = null): OverviewRow =>
    status === row.status ? row : { ...row, status, waitingFor: why, why, error: null, ...outcomeFields(undefined) };
  if (focus?.kind === "dialog") return change("waiting", focus.name);
  if (focus?.kind !== "empty") return row;
  if (focus.busy) return change("busy");
  return row.status === "waiting" ? change("idle") : row;
}

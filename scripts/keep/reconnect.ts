/** Asks for Remote Control again when a kept conversation has lost it. */
import { readFooter, REMOTE_CONTROL_COMMAND } from "../../lib/adapters/claude/footer.ts";
import { readScreen } from "../../lib/adapters/tmux/screens.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { printLine } from "../../lib/basics/cli/output.ts";
import { backoffLeftMs, type BackoffPolicy } from "../../lib/rules/backoff.ts";
import { HOUR_MS, MINUTE_MS } from "../../lib/rules/duration.ts";
import { readFocus } from "../../lib/rules/screen.ts";
import { paste } from "../../lib/workflows/message/paste.ts";
import { isWatched } from "../../lib/workflows/sleep/readiness.ts";
import type { Kept } from "./kept.ts";
import { type Reconnects, updateNotes } from "./notes.ts";

const RECONNECT_BACKOFF: BackoffPolicy = { fromCount: 1, firstMs: 10 * MINUTE_MS, maxMs: 4 * HOUR_MS };
/** A Claude that was started with Remote Control gets this long to connect by itself. */
const CONNECT_MS = MINUTE_MS;

/** What is known of a kept Claude that should have Remote Control, and has no connection. */
export interface DropFacts {
  reconnects?: Reconnects;
  runningMs: number;
  /** It is idle, with an empty input box, on nobody's screen. */
  isUnused: boolean;
  /** Its footer mentions Remote Control, so the command would open a panel. */
  isShown: boolean;
}

/** One that was never connected has not dropped, and may be on an account that cannot have Remote Control. */
export function shouldReconnect({ reconnects, runningMs, isUnused, isShown }: DropFacts, now: number): boolean {
  if (!reconnects || runningMs < CONNECT_MS || !isUnused || isShown) return false;
  return backoffLeftMs(reconnects, RECONNECT_BACKOFF, now) === 0;
}

/** Notes a connection, or types the command that makes one. A failure is only a warning. */
export async function keepRemoteControlUp({ row, claude, notes: { reconnects }, whyReadOnly }: Kept): Promise<void> {
  if (!row.remoteControl || !claude?.pane || whyReadOnly) return;
  if (claude.bridged) return updateNotes(row.id, { reconnects: { count: 0, at: 0 } });
  const screen = reconnects && readScreen(claude.pane.place);
  if (!screen) return;
  const now = Date.now();
  const facts: DropFacts = {
    reconnects,
    runningMs: now - (claude.startedAt ?? now),
    isUnused: claude.status === "idle" && readFocus(screen).kind === "empty" && !isWatched(claude.pane.place),
    isShown: readFooter(screen).remoteControl !== "absent",
  };
  if (!shouldReconnect(facts, now)) return;
  updateNotes(row.id, { reconnects: { count: reconnects.count + 1, at: now } });
  try {
    await paste(claude, REMOTE_CONTROL_COMMAND, { timeoutMs: 0 });
    printLine(`${row.name}: asked for Remote Control again`);
  } catch (error) {
    warn(`Cannot ask ${row.name} for Remote Control again: ${messageOf(error)}`);
  }
}

/** Closes a conversation from outside, as its user would with /exit. */
import { updateRecord } from "../../adapters/store/conversations.ts";
import { placeholderIds } from "../../adapters/store/placeholders.ts";
import { closeIfDead, listPanes } from "../../adapters/tmux/panes.ts";
import { isRunning, readProcesses } from "../../basics/processes.ts";
import { waitFor } from "../../basics/wait.ts";
import { reasonToStay } from "../../rules/closing.ts";
import type { Claude, ClosedReason, Conversation, Pane } from "../../rules/model.ts";
import { counted } from "../../rules/text.ts";
import { envelopesFor } from "../mail/addresses.ts";
import { unsentDraft } from "../observe/unsent-draft.ts";
import { endClaude, STILL_RUNNING, terminate } from "../sleep/end-claude.ts";
import { endPlaceholder } from "../sleep/live-placeholder.ts";
import { readClosingFacts } from "../sleep/readiness.ts";
import { withClaim } from "./claim.ts";

const PANE_TIMEOUT_MS = 2000;

export interface CloseOptions {
  /** Close it whatever it has under way. */
  force?: boolean;
  /** The conversation goes on elsewhere, and its messages and its wait for a limit go with it. */
  isMove?: boolean;
}

/** Why the Claude must not be closed at this moment, as the rest of a sentence about it. */
export function whyNotClose(claude: Claude, { force, isMove }: CloseOptions = {}): string | undefined {
  // The process in the pane only shows a conversation that runs in Claude Code's daemon.
  if (force) return claude.jobId && reasonToStay({ status: "idle", jobId: claude.jobId });
  const facts = readClosingFacts(claude);
  return reasonToStay(isMove ? { ...facts, waitsForLimit: false, pendingMessages: 0 } : facts);
}

export type Closed = { kind: "closed" } | { kind: "stays"; reason: string };

/** Closes the Claude unless it has something under way. No restore brings it back, but it can be resumed. */
export async function closeClaude(claude: Claude, options: CloseOptions = {}): Promise<Closed> {
  if (!isRunning(claude.process)) return { kind: "closed" };
  let reason = whyNotClose(claude, options);
  if (reason) return { kind: "stays", reason };
  const askUnlessInUse = (): boolean => {
    reason = whyNotClose(claude, options);
    return !reason && terminate(claude);
  };
  const hasEnded = await endClaude(claude, { how: "closed", reason: "exited", at: Date.now() }, askUnlessInUse);
  if (!hasEnded) return { kind: "stays", reason: reason ?? STILL_RUNNING };
  if (claude.pane) await closeOwnPane(claude.pane);
  return { kind: "closed" };
}

/** What the close of a conversation that has no Claude would lose, as the rest of a sentence about it. */
export function whyNotCloseEnded(record: Conversation): string | undefined {
  if (unsentDraft(record)) return "has a draft";
  const { length: pending } = envelopesFor(record);
  return pending ? `has ${counted(pending, "message")} pending` : undefined;
}

/** Closes a conversation that has no Claude, and ends its placeholder. False means that it has been started since. */
export function closeEnded({ id }: Conversation, reason: ClosedReason): Promise<boolean> {
  return withClaim(id, async () => {
    const ended = { how: "closed", reason, at: Date.now() } as const;
    const closed = await updateRecord(id, (record) => record?.ended && { ...record, ended });
    if (closed && placeholderIds().includes(id)) await endPlaceholder(closed);
    return !!closed;
  });
}

/** tmux takes an exit by signal for a failure, and keeps the pane. A pane in which a shell lives on stays. */
async function closeOwnPane({ place, pid }: Pane): Promise<void> {
  if (readProcesses().get(pid)) return;
  const isOpen = (): boolean => {
    closeIfDead(place);
    return listPanes(place.socket).some((pane) => pane.place.paneId === place.paneId && pane.pid === pid);
  };
  await waitFor(() => !isOpen(), PANE_TIMEOUT_MS, 50);
}

/** What a start does about the turn that its conversation had not finished. */
import { readMail } from "../../adapters/store/mailbox.ts";
import { clockTime, describeTurn } from "../../basics/cli/outcome-words.ts";
import { isStopped } from "../../rules/outcome.ts";
import type { StartStep } from "../../rules/plan.ts";
import { shortId } from "../../rules/targets.ts";
import { envelopesFor } from "../mail/addresses.ts";
import { continueTurn, stopOfResumed } from "../mail/continue-turn.ts";

/**
 * Posts the note to continue, if that was asked for, and returns the words for the start's line.
 * The note is posted before Claude starts, so that another crash does not lose it.
 */
export async function takeUpTurn(
  { revival, id, fresh }: StartStep,
  { dryRun }: { dryRun?: boolean } = {},
): Promise<string[]> {
  const stop = fresh ? undefined : stopOfResumed(revival.conversation, id);
  if (!stop || !isStopped(stop.turn.outcome)) return [];
  const state = `with its last turn ${describeTurn(stop.turn)}`;
  const wayOut = `("claude-tmux continue ${shortId(id)}" takes it up)`;
  const waitingNote = readMail(envelopesFor({ id })).find(({ note }) => note?.stop === stop.turn.key)?.note;
  if (!revival.continues) return [waitingNote ? `${state}; ${promise(waitingNote.dueAt)}` : `${state} ${wayOut}`];
  const plan = await continueTurn(stop, revival.continues, { dryRun });
  return [
    plan.kind === "note" ? `${state}; ${promise(plan.dueAt)}` : `${state}; not continued: ${plan.reason} ${wayOut}`,
  ];
}

function promise(dueAt: number): string {
  return dueAt > Date.now() ? `it continues at ${clockTime(dueAt)}` : "it continues now";
}

/** Gives a conversation that has no Claude its pane, with a placeholder in it. */
import process from "node:process";
import { readRecord, updateRecord } from "../../adapters/store/conversations.ts";
import { linesForPlaceholder } from "../../adapters/store/placeholder-script.ts";
import { writePlaceholder } from "../../adapters/store/placeholders.ts";
import { keepVariables } from "../../adapters/tmux/kept-variables.ts";
import { writeToPane } from "../../adapters/tmux/screens.ts";
import { currentSocket, findTmux } from "../../adapters/tmux/tmux.ts";
import { messageOf, warn } from "../../basics/cli/errors.ts";
import { isRunning } from "../../basics/processes.ts";
import { taskCommandForLater } from "../../basics/rerun.ts";
import { type Conversation, isAsleep, type Place } from "../../rules/model.ts";
import { destinationOf } from "../../rules/placement.ts";
import type { SleepStep } from "../../rules/plan.ts";
import { asleepEnding } from "../../rules/record-changes.ts";
import type { RevivalResult } from "../../rules/revival-result.ts";
import { type Values, variablesWhere } from "../../rules/variables.ts";
import { unsentDraft } from "../observe/unsent-draft.ts";
import { withClaim } from "../revive/claim.ts";
import { findVariables } from "../revive/find-variables.ts";
import { runInPane, runWhereClaudeWas } from "../revive/run-in-pane.ts";
import { cardFor } from "./card.ts";
import { findPlaceholder } from "./live-placeholder.ts";
import { WAKE_TASK } from "./wake-task.ts";

/** Writes a conversation's placeholder, and returns its path. `problem` is why the last wake failed. */
export function preparePlaceholder(conversation: Conversation, problem?: string): string {
  return writePlaceholder(conversation.id, {
    card: cardFor(conversation, { draft: unsentDraft(conversation), problem }),
    wake: taskCommandForLater([WAKE_TASK, conversation.id]),
    script: process.argv[1],
    tmux: findTmux(),
  });
}

/** Carries out a restore's step for a conversation that is asleep, or is to be. */
export async function leaveAsleep(step: SleepStep, { dryRun }: { dryRun?: boolean }): Promise<RevivalResult> {
  const { conversation } = step.revival;
  if (step.pane && isAsleep(conversation)) return { kind: "asleep", at: step.pane.place };
  if (dryRun) return { kind: "asleep", why: step.revival.leftAsleep, isDryRun: true };
  return await withClaim(conversation.id, () => placeUnlessChanged(step));
}

async function placeUnlessChanged({ revival, pane, reserved }: SleepStep): Promise<RevivalResult> {
  const { conversation, session, chosen } = revival;
  const record = readRecord(conversation.id);
  const wasStarted = record && !record.ended && record.seenAt > conversation.seenAt;
  if (wasStarted) return { kind: "skipped", reason: "it has just been started" };
  if (!chosen && record?.ended?.how === "closed") return { kind: "skipped", reason: "it was closed" };

  const wasPlaced = record && isAsleep(record) && record.seenAt > conversation.seenAt;
  const existing = pane ?? (wasPlaced ? findPlaceholder(record) : undefined);
  const socket = (session ? undefined : conversation.place?.socket) ?? currentSocket();
  const to = destinationOf(revival);
  const place = existing?.place ??
    await runInPane({ socket, to, reserved, dir: conversation.dir, script: preparePlaceholder(conversation) });
  const ended = isAsleep(conversation) ? conversation.ended : asleepEnding(Date.now());
  // A restore of a loss is a new run, so the process from before it is forgotten.
  const run = isAsleep(conversation) ? {} : { process: undefined, firstProcess: undefined };
  await updateRecord(conversation.id, () => ({ ...conversation, ...run, place, ended, seenAt: Date.now() }));
  keepForWake({ ...conversation, place });
  return { kind: "asleep", at: place, why: revival.leftAsleep };
}

/** Keeps the conversation's variables in its tmux session, so that a timer or a message can wake it. */
export function keepForWake(conversation: Conversation & { place: Place }, liveVariables: Values = {}): void {
  const { variables, place } = conversation;
  if (!variables || !Object.keys({ ...variables.secrets, ...variables.others }).length) return;
  const { env } = findVariables(conversation, variables, [liveVariables, variablesWhere(process.env, () => true)]);
  keepVariables(place, variables.salt, env, { shared: false });
}

/** Has the conversation's placeholder say why it cannot be woken. False means that it has no placeholder. */
export function showProblem(conversation: Conversation, problem: string): boolean {
  const pane = findPlaceholder(conversation);
  if (!pane) return false;
  preparePlaceholder(conversation, problem);
  writeToPane(pane.place, linesForPlaceholder("again"), "keys");
  return true;
}

/** After a wake that failed: the conversation is asleep as before, and its pane says why. The caller has the claim. */
export async function backToSleep(before: Conversation, problem: string): Promise<void> {
  try {
    const record = readRecord(before.id);
    if (record && !record.ended && isRunning(record.process)) return;
    await updateRecord(before.id, () => before);
    if (showProblem(before, problem) || !before.place) return;
    await runWhereClaudeWas(before.place, preparePlaceholder(before, problem));
  } catch (error) {
    warn(`Cannot show in its pane that it is still asleep: ${messageOf(error)}`);
  }
}

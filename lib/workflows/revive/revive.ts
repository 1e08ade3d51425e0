/** Plans and carries out the return of a conversation. Every command that starts Claude comes through here. */
import { saysNoSuchConversation } from "../../adapters/claude/claude.ts";
import { refusesPrefill } from "../../adapters/claude/input-box.ts";
import { findTranscript, summarise } from "../../adapters/claude/transcript.ts";
import { isSeenInContainer, updateRecord } from "../../adapters/store/conversations.ts";
import { currentSocket } from "../../adapters/tmux/tmux.ts";
import { messageOf, warn } from "../../basics/cli/errors.ts";
import type { Config } from "../../basics/config.ts";
import { tilde } from "../../basics/paths.ts";
import { reach } from "../../basics/reach.ts";
import {
  claudeInPane,
  claudeOf,
  type Conversation,
  isAsleep,
  type Place,
  placeholderPane,
  type World,
} from "../../rules/model.ts";
import { destinationOf } from "../../rules/placement.ts";
import {
  type Inspected,
  placesOfOthers,
  planRevival,
  type Revival,
  type StartStep,
  staysAsleep,
} from "../../rules/plan.ts";
import type { FullStep, ReadyStep } from "../../rules/recipe.ts";
import { applyStart, replacedEnding } from "../../rules/record-changes.ts";
import { type RevivalResult, type Started, wordsOf } from "../../rules/revival-result.ts";
import { shortId } from "../../rules/targets.ts";
import { startRound } from "../mail/rounds.ts";
import { withMovedFolder } from "../observe/follow-folder.ts";
import { putBackTranscript } from "../observe/keep-transcripts.ts";
import { readLatest } from "../observe/latest-settings.ts";
import { observe } from "../observe/observe.ts";
import { recordChanges } from "../observe/store-changes.ts";
import { backToSleep, leaveAsleep } from "../sleep/placeholder.ts";
import { type DraftReturn, pasteDraft, returnDraft } from "./bring-back-draft.ts";
import { withClaim } from "./claim.ts";
import { takeUpTurn } from "./cut-turn.ts";
import { prepareStart } from "./prepare-start.ts";
import { ExitedAtOnce, startClaude, type StartRequest } from "./start-claude.ts";

/** How long Claude gets to come up. */
export const START_TIMEOUT_MS = 60_000;

/** Reads from the disk what a plan needs to know: the conversation with its latest settings, and its files' state. */
export async function inspect(stored: Conversation, { roots }: Config): Promise<Inspected> {
  const { conversation: latest, id, name, hasTranscript } = readLatest(stored);
  const conversation = withMovedFolder(latest, roots);
  if (conversation.dir !== latest.dir) {
    warn(`${shortId(id)} follows its folder from ${tilde(latest.dir)} to ${tilde(conversation.dir)}`);
  }
  const access = await reach(conversation.dir);
  return { conversation, disk: { id, name, hasTranscript, ...access, inContainer: isSeenInContainer(id) } };
}

/** Decides what to do about a revival. `adjust` can change the settings that the conversation comes back with. */
export async function inspectAndPlan(
  revival: Revival,
  world: World,
  config: Config,
  adjust = (latest: Conversation): Conversation => latest,
): Promise<FullStep> {
  const { conversation, disk } = await inspect(revival.conversation, config);
  const step = planRevival({ ...revival, conversation: adjust(conversation) }, world, disk, config.restoreWithinDays);
  if (step.kind !== "start") return step;
  try {
    return prepareStart(step, world, config);
  } catch (error) {
    // One conversation that cannot be started must not hold up the others.
    return { kind: "fail", revival: step.revival, reason: messageOf(error) };
  }
}

/** Carries out one step. It throws if Claude cannot be started, or exits at once. */
export async function carryOut(
  step: FullStep,
  { dryRun = false, timeoutMs = START_TIMEOUT_MS }: { dryRun?: boolean; timeoutMs?: number } = {},
): Promise<RevivalResult> {
  if (step.kind === "running") return { kind: "running", claude: step.claude };
  if (step.kind === "offer") return { kind: "offered", reason: step.reason, needsAnyway: step.needsAnyway };
  if (step.kind === "fail") throw new Error(step.reason);
  if (step.kind === "sleep") return await leaveAsleep(step, { dryRun });
  if (step.kind !== "start") return { kind: "skipped", reason: step.reason };
  if (dryRun) {
    const notes = [...step.recipe.notes, ...await takeUpTurn(step, { dryRun })];
    return { kind: "would-start", words: wordsOf(step), notes };
  }
  // The claim is held until Claude is up, so that nothing else starts the conversation too.
  // The world may have changed since the plan was made.
  const look = (): World => observe(socketOf(step.revival), { recent: true });
  return await withClaim(step.revival.conversation.id, () => startUnlessRunning(step, look(), timeoutMs));
}

function socketOf({ conversation, session }: Revival): string {
  return (session ? undefined : conversation.place?.socket) ?? currentSocket();
}

/** Starts Claude. The caller has the claim, and has observed the conversation's server since it took that. */
export async function startUnlessRunning(
  step: ReadyStep,
  world: World,
  timeoutMs = START_TIMEOUT_MS,
): Promise<RevivalResult> {
  const { conversation, chosen } = step.revival;
  const socket = socketOf(step.revival);
  const claude = claudeOf(conversation.id, world) ?? claudeOf(step.id, world);
  if (claude) return { kind: "running", claude };
  const record = world.conversations.find(({ id }) => id === conversation.id);
  const wasClosedSincePlan = step.revival.wakes && conversation.ended?.how !== "closed";
  if ((!chosen || wasClosedSincePlan) && record?.ended?.how === "closed") {
    return { kind: "skipped", reason: "it was closed" };
  }
  if (staysAsleep(record, step.revival)) return { kind: "asleep", at: record?.place };

  const to = destinationOf(step.revival);
  putBackTranscript(conversation);
  const turnNotes = await takeUpTurn(step).catch((error) => [`without a look at its last turn (${messageOf(error)})`]);
  const reserved = placesOfOthers(conversation.id, world);
  const request = { step, socket, to, reserved, timeoutMs, asleepIn: placeholderPane(conversation.id, world) };
  const started = await startWithDraft(request).catch(async (error) => {
    if (record && isAsleep(record)) await backToSleep(record, messageOf(error));
    throw error;
  });
  // Claude is running by now, so a record that cannot be written does not make the start a failure.
  await recordStart(conversation, started, observe(socket, { recent: true }))
    .catch((error) => warn(`Cannot record the start of ${conversation.id}: ${messageOf(error)}`));
  startRound(socket);
  return { ...started, notes: [...started.notes ?? [], ...turnNotes] };
}

/** Starts Claude with its draft. If Claude refuses the conversation's id or the draft's option, it tries without. */
async function startWithDraft(request: StartRequest): Promise<Started> {
  const { step } = request;
  let draft: DraftReturn = {};
  const start = async (changes: Partial<StartRequest>, { mayPrefill = true } = {}): Promise<Started> => {
    const lastArgument = (place: Place): string | undefined => {
      draft = returnDraft(step, place, { mayPrefill });
      return draft.argument;
    };
    const started = await startClaude({ ...request, ...changes, lastArgument });
    if (draft.toPaste) pasteDraft(started.place, draft.toPaste);
    return started;
  };
  return await start({}).catch((error) => {
    const isPrefillRefused = draft.argument && error instanceof ExitedAtOnce && refusesPrefill(error.printed);
    if (isPrefillRefused) return start({ asleepIn: undefined }, { mayPrefill: false });
    if (!needsNewId(step, error)) throw error;
    // A start's first two words choose the conversation.
    const args = ["--session-id", crypto.randomUUID(), ...step.args.slice(2)];
    return start({ asleepIn: undefined, step: { ...step, args } });
  });
}

/** A transcript with notices but no message can be neither resumed nor begun again under its id. */
function needsNewId({ id, revival: { conversation } }: StartStep, error: unknown): boolean {
  if (conversation.prompted || !id) return false;
  const wasNotFound = error instanceof ExitedAtOnce && saysNoSuchConversation(error.printed);
  return wasNotFound && !summarise(findTranscript(conversation)).activeAt;
}

/** Adds what only the starter knows to the record, and closes a record whose conversation runs under another id. */
async function recordStart(conversation: Conversation, started: Started, world: World): Promise<void> {
  await recordChanges(world);
  const claude = claudeInPane(started.place, world);
  const id = claude?.id;
  if (!id) return;
  const atDialog = started.kind === "at-dialog" && claude.source !== "registry";
  await updateRecord(id, (record) => record && applyStart(record, conversation, { atDialog }));
  if (id === conversation.id) return;
  await updateRecord(
    conversation.id,
    (old) => old && { ...old, ended: { ...replacedEnding(id, world.now), cleared: true } },
  );
}

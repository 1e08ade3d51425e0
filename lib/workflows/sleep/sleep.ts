/** Puts a Claude to sleep: it ends the Claude, and leaves a placeholder in its pane. No work, message or key is lost. */
import { currentEntry } from "../../adapters/claude/registry.ts";
import { findTranscript } from "../../adapters/claude/transcript.ts";
import { readRecord } from "../../adapters/store/conversations.ts";
import { storeDraft } from "../../adapters/store/drafts.ts";
import { catchKeys } from "../../adapters/tmux/catch-keys.ts";
import { holdOpen, replaceProgram } from "../../adapters/tmux/panes.ts";
import { writeToPane } from "../../adapters/tmux/screens.ts";
import type { Config } from "../../basics/config.ts";
import { fileSize } from "../../basics/files.ts";
import { isRunning, readProcesses } from "../../basics/processes.ts";
import { pause, waitFor } from "../../basics/wait.ts";
import { reasonToSpare, reasonToStay } from "../../rules/closing.ts";
import {
  type Claude,
  claudeInPane,
  type Conversation,
  isAsleep,
  isSameProcess,
  type Pane,
  recordOf,
  type World,
} from "../../rules/model.ts";
import { asleepEnding } from "../../rules/record-changes.ts";
import { readLiveMode, type Screen } from "../../rules/screen.ts";
import { withTypedKeys } from "../../rules/typed-text.ts";
import type { Values } from "../../rules/variables.ts";
import { envelopesFor } from "../mail/addresses.ts";
import { asOnlyCarrier } from "../mail/carry.ts";
import { BoxNotFree, withInputBox } from "../message/paste.ts";
import { lastTurnOf, readLastTurn } from "../observe/last-turn.ts";
import { observe } from "../observe/observe.ts";
import { withClaim } from "../revive/claim.ts";
import { planAll } from "../revive/revive-many.ts";
import { runWhereClaudeWas } from "../revive/run-in-pane.ts";
import { changeOwnRecord, endClaude, STILL_RUNNING, terminate } from "./end-claude.ts";
import { keepForWake, preparePlaceholder } from "./placeholder.ts";
import { readIdleFacts, readSleepFacts } from "./readiness.ts";
import { wake, wakeRevival, type Woken } from "./wake.ts";

/** Claude draws a key well within this time, so a box that stays the same for this long has no key on its way. */
const DRAW_MS = 200;
/** A Claude that outlives its terminal by this long ignores the hang-up. */
const HANG_UP_MS = 3000;

export interface SleepOptions {
  /** Leave it awake unless it has been unused for this long. */
  minIdleMs?: number;
  dryRun?: boolean;
}

/** Each `reason` is the rest of a sentence about the Claude, and `isLasting` means that waiting will not help. */
export type Slept =
  | { kind: "asleep"; hasDraft: boolean; hasPlaceholder: boolean }
  | { kind: "would-sleep" }
  | { kind: "stays"; reason: string; isLasting?: boolean; isFailure?: boolean }
  | { kind: "woken"; reason: string; woken: Woken };

/** A Claude that has all that a sleep needs. */
interface Sleeper {
  claude: Claude;
  pane: Pane;
  record: Conversation;
  liveVariables: Values;
}

const HAS_ENDED = { kind: "stays", reason: "has just ended, or taken up another conversation" } as const;

type Ended = Exclude<Slept, { kind: "woken" }> & { hadKeys?: boolean };

/** Puts one of the world's Claudes to sleep, or says why it stays awake. */
export async function putToSleep(
  claude: Claude,
  world: World,
  config: Config,
  options: SleepOptions = {},
): Promise<Slept> {
  const record = recordOf(claude, world);
  const { pane, jobId } = claude;
  const facts = await readSleepFacts(claude);
  const reason = reasonToStay(facts) ?? whySpared({ claude, record }, facts.screen, options);
  if (reason) return { kind: "stays", reason, isLasting: !pane || !!jobId };
  if (!pane || !record) return { kind: "stays", reason: "does not say which conversation it has" };
  const sleeper = { claude, pane, record, liveVariables: readProcesses().environment(claude.process.pid) ?? {} };
  const obstacle = await whyCannotWake(sleeper, world, config);
  if (obstacle) return { kind: "stays", reason: `could not be woken: ${obstacle}`, isLasting: true };
  if (options.dryRun) return { kind: "would-sleep" };

  const lastTurnKey = lastTurnOf(claude)?.key;
  const ended = await withClaim(record.id, () => endAlone(sleeper, options));
  return ended.kind === "asleep" ? await wakeIfWanted(record, ended, lastTurnKey, config) : ended;
}

/** The wake is planned before anything ends, so that a conversation which could not come back is left running. */
async function whyCannotWake(sleeper: Sleeper, world: World, config: Config): Promise<string | undefined> {
  const { claude, record, liveVariables } = sleeper;
  const afterwards = { ...world, claudes: world.claudes.filter((other) => other !== claude) };
  const revival = { ...wakeRevival({ ...record, ended: asleepEnding(world.now) }), liveVariables };
  const [step] = await planAll([revival], afterwards, config);
  if (step.kind === "start") return undefined;
  return "reason" in step ? step.reason : "another Claude has the same conversation";
}

/** While these locks are held, no script of the kit gives the Claude a message or types into its box. */
async function endAlone(sleeper: Sleeper, options: SleepOptions): Promise<Ended> {
  const { claude, pane } = sleeper;
  const hasMessage = { kind: "stays", reason: "is being given a message" } as const;
  try {
    return await asOnlyCarrier(claude, () => withInputBox(pane.place, () => end(sleeper, options), 0)) ?? hasMessage;
  } catch (error) {
    if (error instanceof BoxNotFree) return hasMessage;
    throw error;
  }
}

async function end(sleeper: Sleeper, options: SleepOptions): Promise<Ended> {
  const { claude, pane, record, liveVariables } = sleeper;
  const current = readRecord(record.id);
  const isAsSeen = isRunning(claude.process) && !current?.ended && isSameProcess(current?.process, claude.process);
  if (!isAsSeen) return isAsleep(current) ? { kind: "asleep", hasDraft: false, hasPlaceholder: true } : HAS_ENDED;
  if (await isBeingTypedIn(claude)) return { kind: "stays", reason: "is being typed in" };
  keepForWake({ ...record, place: pane.place }, liveVariables);

  // A wrapper that ends with its Claude would take the pane along.
  using _open = hasOwnPane(sleeper) ? undefined : holdOpen(pane.place);
  const releaseKeys = catchKeys(pane.place);
  let reason: string | undefined;
  let draft = "";
  const askUnlessInUse = async (): Promise<boolean> => {
    await pause(DRAW_MS);
    const facts = await readSleepFacts(claude);
    reason = reasonToStay(facts) ?? whySpared(sleeper, facts.screen, options);
    if (reason) return false;
    draft = facts.draft;
    await storeState(sleeper, draft, facts.screen);
    const placeholder = preparePlaceholder(record);
    // Another session's Claude writes to the inbox without any lock of ours.
    if (currentEntry(claude)?.status !== "idle") reason = "is busy";
    return !reason && await hangUp(sleeper, placeholder);
  };
  const hasEnded = await endClaude(claude, asleepEnding(Date.now()), askUnlessInUse).finally(releaseKeys);
  const keys = await releaseKeys();
  if (!hasEnded) {
    if (!isRunning(claude.process)) return HAS_ENDED;
    if (keys) writeToPane(pane.place, keys, "keys");
    return { kind: "stays", reason: reason ?? STILL_RUNNING, isFailure: !reason };
  }
  const text = withTypedKeys(draft, keys);
  if (text !== draft) storeDraft(record.id, { text, at: Date.now() });
  const hasPlaceholder = hasOwnPane(sleeper) || await runWhereClaudeWas(pane.place, preparePlaceholder(record));
  if (!hasPlaceholder && claudeInPane(pane.place, observe(pane.place.socket, { recent: true }))) {
    return { kind: "stays", reason: "was started again by the loop or script that ran it", isLasting: true };
  }
  return { kind: "asleep", hasDraft: !!text.trim(), hasPlaceholder, hadKeys: text !== draft };
}

function whySpared(
  { claude, record }: { claude: Claude; record?: Conversation },
  screen: Screen | undefined,
  { minIdleMs }: SleepOptions,
): string | undefined {
  return minIdleMs === undefined ? undefined : reasonToSpare(readIdleFacts(claude, record, screen), minIdleMs);
}

async function isBeingTypedIn(claude: Claude): Promise<boolean> {
  const before = await readSleepFacts(claude);
  await pause(DRAW_MS);
  const after = await readSleepFacts(claude);
  return after.draft !== before.draft;
}

/** Claude is the pane's own process, with no shell or wrapper under it. */
function hasOwnPane({ claude, pane }: Sleeper): boolean {
  return pane.pid === claude.process.pid;
}

/** Stores what only the screen has: the draft, and a mode that Shift+Tab has set. A screen never gives bypass mode. */
async function storeState({ claude, record }: Sleeper, draft: string, screen: Screen | undefined): Promise<void> {
  storeDraft(record.id, { text: draft, at: Date.now() });
  const mode = readLiveMode(screen?.rows ?? []);
  if (!mode || mode === "bypassPermissions") return;
  const transcript = findTranscript(record);
  await changeOwnRecord(claude, { permissionMode: { value: mode, offset: transcript ? fileSize(transcript) : 0 } });
}

/** In a pane of its own, tmux swaps Claude for the placeholder in one step, so that no key falls between the two. */
async function hangUp(sleeper: Sleeper, placeholder: string): Promise<boolean> {
  const { claude, pane, record } = sleeper;
  if (hasOwnPane(sleeper) && isRunning(claude.process)) {
    replaceProgram(pane, record.dir, ["/bin/sh", placeholder]);
    await waitFor(() => !isRunning(claude.process), HANG_UP_MS);
  }
  return terminate(claude);
}

/** A key, a message, or a turn that another session began at the last moment means that the Claude is wanted. */
async function wakeIfWanted(
  record: Conversation,
  ended: Ended,
  lastTurnKey: string | undefined,
  config: Config,
): Promise<Slept> {
  const { id } = record;
  const lastTurn = readLastTurn({ id, transcript: findTranscript(record) });
  const hasCutTurn = lastTurn?.outcome === "interrupted" && lastTurn.key !== lastTurnKey;
  const hasMessage = hasCutTurn || envelopesFor({ id }).length > 0;
  if (!hasMessage && !ended.hadKeys) return ended;
  const woken = await wake(id, config, { continues: hasCutTurn ? "by-name" : undefined });
  return { kind: "woken", reason: `got ${hasMessage ? "a message" : "a key"} as it fell asleep`, woken };
}

/** The result of a sleep in words. */
export function describeSlept(slept: Slept): string {
  if (slept.kind === "would-sleep") return "would be put to sleep";
  if (slept === HAS_ENDED) return `left alone: it ${HAS_ENDED.reason}`;
  if (slept.kind === "stays") return `left awake: it ${slept.reason}`;
  if (slept.kind === "woken") return `it ${slept.reason}, and was woken: ${slept.woken.words}`;
  const draft = slept.hasDraft ? ", with its draft" : "";
  return `asleep${draft}${slept.hasPlaceholder ? "" : ', but its pane is in other use ("claude-tmux wake" wakes it)'}`;
}

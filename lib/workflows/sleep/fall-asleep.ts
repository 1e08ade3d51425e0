/** The moment at which a placeholder takes a Claude's pane. No message and no key falls between the two. */
import { currentEntry } from "../../adapters/claude/registry.ts";
import { findTranscript } from "../../adapters/claude/transcript.ts";
import { readRecord } from "../../adapters/store/conversations.ts";
import { storeDraft } from "../../adapters/store/drafts.ts";
import { catchKeys } from "../../adapters/tmux/catch-keys.ts";
import { holdOpen, replaceProgram } from "../../adapters/tmux/panes.ts";
import { writeToPane } from "../../adapters/tmux/screens.ts";
import { fileSize } from "../../basics/files.ts";
import { isRunning } from "../../basics/processes.ts";
import { pause, waitFor } from "../../basics/wait.ts";
import { reasonToSpare, reasonToStay } from "../../rules/closing.ts";
import { type Claude, claudeInPane, type Conversation, isAsleep, isSameProcess, type Pane } from "../../rules/model.ts";
import { asleepEnding } from "../../rules/record-changes.ts";
import { readLiveMode, type Screen } from "../../rules/screen.ts";
import { withTypedKeys } from "../../rules/typed-text.ts";
import type { Values } from "../../rules/variables.ts";
import { asOnlyCarrier } from "../mail/carry.ts";
import { BoxNotFree, withInputBox } from "../message/paste.ts";
import { observe } from "../observe/observe.ts";
import { runWhereClaudeWas } from "../revive/run-in-pane.ts";
import { changeOwnRecord, endClaude, STILL_RUNNING, terminate } from "./end-claude.ts";
import { keepForWake, preparePlaceholder } from "./placeholder.ts";
import { readIdleFacts, readSleepFacts } from "./readiness.ts";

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
export type FallenAsleep =
  | { kind: "asleep"; hasDraft: boolean; hasPlaceholder: boolean; hadKeys?: boolean }
  | { kind: "stays"; reason: string; isLasting?: boolean; isFailure?: boolean };

export const HAS_ENDED = { kind: "stays", reason: "has just ended, or taken up another conversation" } as const;

/** A Claude that has all that a sleep needs. */
export interface Sleeper {
  claude: Claude;
  pane: Pane;
  record: Conversation;
  liveVariables: Values;
}

/** The caller has the claim. Under these locks, no script of the kit gives the Claude a message or types into its box. */
export async function fallAsleep(sleeper: Sleeper, options: SleepOptions): Promise<FallenAsleep> {
  const { claude, pane } = sleeper;
  const hasMessage = { kind: "stays", reason: "is being given a message" } as const;
  try {
    return await asOnlyCarrier(claude, () => withInputBox(pane.place, () => end(sleeper, options), 0)) ?? hasMessage;
  } catch (error) {
    if (error instanceof BoxNotFree) return hasMessage;
    throw error;
  }
}

async function end(sleeper: Sleeper, options: SleepOptions): Promise<FallenAsleep> {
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

/** Why the Claude does not count as idle, if the options ask for that. */
export function whySpared(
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

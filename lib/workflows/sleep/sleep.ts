/** Puts a Claude to sleep, if it has nothing under way and could be woken, and wakes it again if it is wanted at once. */
import { findTranscript } from "../../adapters/claude/transcript.ts";
import type { Config } from "../../basics/config.ts";
import { readProcesses } from "../../basics/processes.ts";
import { reasonToStay } from "../../rules/closing.ts";
import { type Claude, type Conversation, recordOf, type World } from "../../rules/model.ts";
import { asleepEnding } from "../../rules/record-changes.ts";
import { envelopesFor } from "../mail/addresses.ts";
import { lastTurnOf, readLastTurn } from "../observe/last-turn.ts";
import { withClaim } from "../revive/claim.ts";
import { planAll } from "../revive/revive-many.ts";
import { fallAsleep, type FallenAsleep, HAS_ENDED, type Sleeper, type SleepOptions, whySpared } from "./fall-asleep.ts";
import { readSleepFacts } from "./readiness.ts";
import { wake, wakeRevival, type Woken } from "./wake.ts";

/** What became of a sleep. `woken` means that a key or a message came at the last moment. */
export type Slept = FallenAsleep | { kind: "would-sleep" } | { kind: "woken"; reason: string; woken: Woken };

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
  const ended = await withClaim(record.id, () => fallAsleep(sleeper, options));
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

/** A key, a message, or a turn that another session began at the last moment means that the Claude is wanted. */
async function wakeIfWanted(
  record: Conversation,
  ended: FallenAsleep & { kind: "asleep" },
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

/** Plans and carries out the return of many conversations. */
import { findTranscript } from "../../adapters/claude/transcript.ts";
import { namedRecord, projectName } from "../../adapters/store/projects.ts";
import { messageOf } from "../../basics/cli/errors.ts";
import type { Config } from "../../basics/config.ts";
import { withLock } from "../../basics/lock.ts";
import { availableMemory } from "../../basics/memory.ts";
import { type AwakeCandidate, claudesThatFit, LOW_MEMORY, reasonsToLeaveAsleep } from "../../rules/awake.ts";
import type { World } from "../../rules/model.ts";
import { isStopped } from "../../rules/outcome.ts";
import { parallelStarts, type Revival, sleepStep, type StartStep, type Step } from "../../rules/plan.ts";
import type { FullStep } from "../../rules/recipe.ts";
import type { RevivalResult } from "../../rules/revival-result.ts";
import { targetCells } from "../../rules/targets.ts";
import { sessionName } from "../../rules/text.ts";
import { envelopesFor } from "../mail/addresses.ts";
import { readLastTurn } from "../observe/last-turn.ts";
import { carryOut, inspectAndPlan } from "./revive.ts";

const LOCK_TIMEOUT_MS = 600_000;

/** A step for each revival. A conversation with no place of its own goes to its project's session. */
export function planAll(revivals: Revival[], world: World, config: Config): Promise<FullStep[]> {
  return Promise.all(revivals.map((revival) => {
    const { conversation } = revival;
    const usual = conversation.place ? undefined : sessionName(config.sessionPrefix, projectName(conversation, config));
    return inspectAndPlan({ ...revival, session: revival.session ?? usual }, world, config);
  }));
}

/** The same for a restore of everything, which leaves asleep what `restoreAwake` or the free memory has no room for. */
export async function planWithinLimits(revivals: Revival[], world: World, config: Config): Promise<FullStep[]> {
  const steps = await planAll(revivals, world, config);
  const starts = steps.filter((step) => step.kind === "start");
  const limits = { limit: config.restoreAwake, freeBytes: availableMemory() };
  const reasons = reasonsToLeaveAsleep(starts.map(candidateFor), limits);
  return steps.map((step) => {
    const leftAsleep = step.kind === "start" && reasons[starts.indexOf(step)];
    return leftAsleep ? sleepStep({ ...step.revival, leftAsleep }, world) : step;
  });
}

function candidateFor({ id, revival: { conversation } }: StartStep): AwakeCandidate {
  const lastTurn = readLastTurn({ id, transcript: findTranscript({ ...conversation, id }) });
  return { activeAt: conversation.activeAt, hasWork: isStopped(lastTurn?.outcome) || envelopesFor({ id }).length > 0 };
}

/** A `carryOutStep` for such a restore. Its Claudes may hold more than was planned for, so it looks before each start. */
export function withinMemory(world: World, { dryRun }: { dryRun?: boolean }): Batch["carryOutStep"] {
  let hasStartedOne = false;
  return (step) => {
    if (step.kind !== "start" || dryRun) return carryOut(step, { dryRun });
    const isShort = hasStartedOne && claudesThatFit(availableMemory()) < 1;
    hasStartedOne = true;
    return carryOut(isShort ? sleepStep({ ...step.revival, leftAsleep: LOW_MEMORY }, world) : step);
  };
}

export interface Batch {
  dryRun?: boolean;
  /** Carries out one step, in place of `carryOut`. */
  carryOutStep?: (step: FullStep, index: number) => Promise<RevivalResult>;
  /** Is told each result as it comes. */
  onResult?: (result: RevivalResult, index: number) => void;
}

/** Carries out the steps, as many at a time as memory allows. The results are in the order of the steps. */
export async function carryOutAll(steps: FullStep[], batch: Batch = {}): Promise<RevivalResult[]> {
  const { dryRun, carryOutStep = (step) => carryOut(step, { dryRun }), onResult } = batch;
  const results: RevivalResult[] = [];
  const underWay: Promise<RevivalResult>[] = [];
  const queue = steps.entries();
  const work = async (): Promise<void> => {
    for (const [index, step] of queue) {
      const earlier = underWay.filter((_, other) => mustFollow(step, steps[other]));
      underWay[index] = Promise.allSettled(earlier).then(() => carryOutStep(step, index));
      results[index] = await underWay[index].catch((error) => ({ kind: "failed", reason: messageOf(error) }));
      onResult?.(results[index], index);
    }
  };
  const workInParallel = (): Promise<void[]> =>
    Promise.all(Array.from({ length: parallelStarts(availableMemory()) }, work));
  // One restore runs at a time, because two would each spend the same free memory.
  await (dryRun ? work() : withLock("restore", workInParallel, LOCK_TIMEOUT_MS));
  return results;
}

/** A placeholder is placed sooner than a Claude, and would overtake its left-hand neighbour. */
function mustFollow(step: Step, earlier: Step): boolean {
  const [a, b] = [step, earlier].map(({ revival }) => revival.conversation.place);
  const isSameWindow = !!a && a.session === b?.session && a.window === b.window;
  return isSameWindow && (step.kind === "sleep" || earlier.kind === "sleep");
}

/** The cells that begin a step's line: its project, address and id. */
export function stepCells({ revival }: Step, config: Config): string[] {
  return targetCells(namedRecord(revival.conversation, config));
}

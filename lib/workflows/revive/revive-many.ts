/** Plans and carries out the return of many conversations. */
import { namedRecord, projectName } from "../../adapters/store/projects.ts";
import { messageOf } from "../../basics/cli/errors.ts";
import type { Config } from "../../basics/config.ts";
import { withLock } from "../../basics/lock.ts";
import { availableMemory } from "../../basics/memory.ts";
import type { World } from "../../rules/model.ts";
import { parallelStarts, type Revival, type Step } from "../../rules/plan.ts";
import type { FullStep } from "../../rules/recipe.ts";
import type { RevivalResult } from "../../rules/revival-result.ts";
import { targetCells } from "../../rules/targets.ts";
import { sessionName } from "../../rules/text.ts";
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
  const queue = steps.entries();
  const work = async (): Promise<void> => {
    for (const [index, step] of queue) {
      results[index] = await carryOutStep(step, index).catch((error) => ({ kind: "failed", reason: messageOf(error) }));
      onResult?.(results[index], index);
    }
  };
  const workInParallel = (): Promise<void[]> =>
    Promise.all(Array.from({ length: parallelStarts(availableMemory()) }, work));
  // One restore runs at a time, because two would each spend the same free memory.
  await (dryRun ? work() : withLock("restore", workInParallel, LOCK_TIMEOUT_MS));
  return results;
}

/** The cells that begin a step's line: its project, address and id. */
export function stepCells({ revival }: Step, config: Config): string[] {
  return targetCells(namedRecord(revival.conversation, config));
}

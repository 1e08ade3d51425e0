/** `claude-tmux sleep` and `claude-tmux wake`. */
import { messageOf } from "../../../lib/basics/cli/errors.ts";
import { printText } from "../../../lib/basics/cli/output.ts";
import type { Config } from "../../../lib/basics/config.ts";
import type { World } from "../../../lib/rules/model.ts";
import { isFailure } from "../../../lib/rules/revival-result.ts";
import { carryOutAll, planAll } from "../../../lib/workflows/revive/revive-many.ts";
import type { SleepOptions } from "../../../lib/workflows/sleep/fall-asleep.ts";
import { describeSlept, putToSleep } from "../../../lib/workflows/sleep/sleep.ts";
import { describeWake, wakeRevival } from "../../../lib/workflows/sleep/wake.ts";
import { hasClaude } from "../row.ts";
import { inBatches, type Selection, selectTargets, type Target, whyNoClaude } from "./select.ts";

const SLEEPS_AT_ONCE = 4;

/** Puts conversations to sleep. The status is 1 after a failure, or if one that was named without --idle stays awake. */
export async function sleepSelected(selection: Selection & SleepOptions, config: Config): Promise<number> {
  const { world, targets } = await selectTargets(selection, hasClaude, config);
  if (!targets.length) printText("Nothing is awake");
  const outcomes = await inBatches(targets, SLEEPS_AT_ONCE, (target) => sleepOne(target, world, selection, config));
  const mustSleep = selection.names.length > 0 && selection.minIdleMs === undefined;
  return outcomes.includes("failed") || (mustSleep && outcomes.includes("awake")) ? 1 : 0;
}

async function sleepOne(
  target: Target,
  world: World,
  options: SleepOptions,
  config: Config,
): Promise<"asleep" | "awake" | "failed"> {
  const { row, claude, say } = target;
  if (!claude) {
    say(row.status === "asleep" ? "already asleep" : `left alone: it ${whyNoClaude(target)}`);
    return row.status === "asleep" ? "asleep" : "awake";
  }
  try {
    const slept = await putToSleep(claude, world, config, options);
    say(describeSlept(slept));
    if (slept.kind === "stays" && slept.isFailure) return "failed";
    return slept.kind === "asleep" || slept.kind === "would-sleep" ? "asleep" : "awake";
  } catch (error) {
    say(`failed: ${messageOf(error)}`);
    return "failed";
  }
}

/** Wakes conversations, and returns the exit status. A dead one that is named is restored. */
export async function wakeSelected(selection: Selection, config: Config): Promise<number> {
  const { world, targets } = await selectTargets(selection, ({ status }) => status === "asleep", config);
  if (!targets.length) printText("Nothing is asleep");
  const down = targets.flatMap(({ row, record, say }) => record && !hasClaude(row) ? [{ record, say }] : []);
  for (const { row, record, say } of targets) {
    if (hasClaude(row)) say("already awake");
    else if (!record) say("left alone: the kit has no record of it");
  }
  const steps = await planAll(down.map(({ record }) => wakeRevival(record)), world, config);
  const results = await carryOutAll(steps, {
    dryRun: selection.dryRun,
    onResult: (result, index) => down[index].say(describeWake(result, steps[index])),
  });
  return results.some((result) => isFailure(result) || "reason" in result) ? 1 : 0;
}

/** `pause --sleep` frees a kept conversation's memory, and `resume` undoes that. */
import { printLine } from "../../lib/basics/cli/output.ts";
import { readConfigOrDefaults } from "../../lib/basics/config.ts";
import { claudeOf, successorOf } from "../../lib/rules/model.ts";
import { observe, observeForStart } from "../../lib/workflows/observe/observe.ts";
import { describeSlept, putToSleep } from "../../lib/workflows/sleep/sleep.ts";
import { wakeIfAsleep } from "../../lib/workflows/sleep/wake.ts";
import type { KeptRow } from "./list-format.ts";

/** Puts the rows' Claudes to sleep. False means that one stays awake. */
export async function sleepRows(rows: KeptRow[]): Promise<boolean> {
  const config = await readConfigOrDefaults();
  const world = await observeForStart();
  let areAllAsleep = true;
  for (const { id, name } of rows) {
    const claude = claudeOf(successorOf(id, world), world);
    if (!claude) continue;
    const slept = await putToSleep(claude, world, config);
    printLine(`${name}: ${describeSlept(slept)}`);
    areAllAsleep &&= slept.kind === "asleep";
  }
  return areAllAsleep;
}

/** Wakes those of the rows that are asleep. False means that one could not be woken. */
export async function wakeRows(rows: KeptRow[]): Promise<boolean> {
  let areAllAwake = true;
  for (const { id, name } of rows) {
    const woken = await wakeIfAsleep(successorOf(id, observe()), await readConfigOrDefaults());
    if (!woken) continue;
    printLine(`${name}: ${woken.words}`);
    areAllAwake &&= !("reason" in woken.result);
  }
  return areAllAwake;
}

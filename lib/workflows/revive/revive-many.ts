/** Plans and carries out the return of many conversations, and prints a line for each. */
import { namedRecord, projectName } from "../../adapters/store/projects.ts";
import { messageOf, table } from "../../basics/cli/cli.ts";
import type { Config } from "../../basics/config.ts";
import { withLock } from "../../basics/lock.ts";
import { availableMemory } from "../../basics/processes.ts";
import { addressOf, type Claude, type World } from "../../rules/model.ts";
import { parallelStarts, type Step, type Wish } from "../../rules/plan.ts";
import { pastable, quoteShell } from "../../rules/quote.ts";
import { describe, shortId } from "../../rules/targets.ts";
import { sessionName } from "../../rules/text.ts";
import { carryOut, plan } from "./revive.ts";

const LOCK_TIMEOUT_MS = 600_000;

/** A step for each wish. One with no place of its own goes to its project's session. */
export function planAll(wishes: Wish[], world: World, config: Config): Promise<Step[]> {
  return Promise.all(wishes.map((wish) => {
    const { conversation } = wish;
    const usual = conversation.place ? undefined : sessionName(config.sessionPrefix, projectName(conversation, config));
    return plan({ ...wish, session: wish.session ?? usual }, world, config.restoreWithinDays);
  }));
}

export interface Batch {
  dryRun?: boolean;
  print?: (line: string) => void;
  /** In place of `perform`. */
  perform?: (step: Step, dryRun: boolean) => Promise<string>;
  /** The cells that begin a step's line, in place of its project, address and id. */
  describe?: (index: number) => string[];
}

/** Carries out the steps, several at a time. False means that one failed. */
export async function performAll(steps: Step[], config: Config, batch: Batch = {}): Promise<boolean> {
  const { dryRun = false, print = (line) => console.log("%s", line) } = batch;
  const cells = batch.describe ?? ((index) => describe(namedRecord(steps[index].wish.conversation, config)));
  const labels = table(steps.map((_, index) => cells(index).concat("|")));
  let ok = true;
  const queue = steps.entries();
  const work = async (): Promise<void> => {
    for (const [index, step] of queue) {
      const outcome = await (batch.perform ?? perform)(step, dryRun).catch((error) => {
        ok = false;
        return `failed: ${messageOf(error)}`;
      });
      print(labels[index].slice(0, -1) + pastable(outcome).replaceAll("\n", " | "));
    }
  };
  const workAll = (): Promise<void[]> => Promise.all(Array.from({ length: parallelStarts(availableMemory()) }, work));
  // One restore at a time, or two would each spend the same free memory.
  await (dryRun ? work() : withLock("restore", workAll, LOCK_TIMEOUT_MS));
  return ok;
}

/** Carries out one step, and says what became of it. It throws if Claude did not come up. */
export async function perform(step: Step, dryRun: boolean, timeoutMs?: number): Promise<string> {
  const { id, place } = step.wish.conversation;
  if (step.kind === "running") return alreadyRunning(step.claude);
  if (step.kind === "offer") return `not started: ${step.reason} ("claude-restore ${shortId(id)}" starts it)`;
  if (step.kind !== "start") return `skipped: ${step.reason}`;
  if (dryRun) return `would run: claude ${step.args.map(quoteShell).join(" ")}`;
  const outcome = await carryOut(step, timeoutMs);
  if (outcome.state === "running") return alreadyRunning(outcome.claude);
  if (outcome.state === "closed") return "skipped: it was closed";
  const address = addressOf(outcome.place);
  const moved = place && address === addressOf(place) ? "" : ` in ${address}`;
  if (outcome.state === "starting") throw new Error(`Claude was started${moved}, but is not up yet`);
  if (outcome.state === "waiting") return `waiting at the ${outcome.dialog}${moved}, for you to answer`;
  return step.fresh ? `started fresh${moved}: it never had a prompt` : `restored${moved}`;
}

function alreadyRunning({ background, jobId, id }: Claude): string {
  return background ? `already running in the background ("claude attach ${jobId ?? id}" shows it)` : "already running";
}

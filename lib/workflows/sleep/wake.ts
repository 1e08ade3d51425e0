/** Wakes sleeping conversations, through the usual plan. The claim makes many wakers start one Claude. */
import { readRecord } from "../../adapters/store/conversations.ts";
import { messageOf, redirectWarnings, runningScript } from "../../basics/cli/errors.ts";
import { type Config, readConfigOrDefaults } from "../../basics/config.ts";
import { logHook } from "../../basics/hook-log.ts";
import { addressOf, type Conversation, isAsleep } from "../../rules/model.ts";
import type { Revival, Step } from "../../rules/plan.ts";
import { describeResult, type RevivalResult } from "../../rules/revival-result.ts";
import { observe } from "../observe/observe.ts";
import { withClaim } from "../revive/claim.ts";
import { planAll } from "../revive/revive-many.ts";
import { carryOut, startUnlessRunning } from "../revive/revive.ts";
import { showProblem } from "./placeholder.ts";

/** What became of a wake. `words` say it to a person. */
export interface Woken {
  result: RevivalResult;
  words: string;
}

/** The revival that wakes a conversation. */
export function wakeRevival(conversation: Conversation): Revival {
  return { conversation, chosen: true, wakes: true };
}

/** Wakes one conversation, once any sleep or start that is under way has ended. It does not throw. */
export async function wake(id: string, config: Config, wishes: Partial<Revival> = {}): Promise<Woken> {
  try {
    return await withClaim(id, () => wakeWithClaim(id, config, wishes));
  } catch (error) {
    return { result: { kind: "failed", reason: messageOf(error) }, words: `failed: ${messageOf(error)}` };
  }
}

/** One look serves both the plan and the start, since a person is waiting. */
async function wakeWithClaim(id: string, config: Config, wishes: Partial<Revival>): Promise<Woken> {
  const world = observe(readRecord(id)?.place?.socket, { recent: true });
  const conversation = world.conversations.find((record) => record.id === id);
  if (!conversation || conversation.ended?.how === "closed") throw new Error("it was closed");
  const [step] = await planAll([{ ...wakeRevival(conversation), ...wishes }], world, config);
  const result = step.kind === "start" ? await startUnlessRunning(step, world) : await carryOut(step);
  return { result, words: describeWake(result, step) };
}

/** The result of a wake in words. */
export function describeWake(result: RevivalResult, step: Step): string {
  return describeResult(result, step, { upWord: "awake" });
}

/** The same as `wake` for a caller that must not start a conversation which is down for another reason. */
export async function wakeIfAsleep(id: string, config: Config): Promise<Woken | undefined> {
  return await withClaim(id, () => isAsleep(readRecord(id))) ? await wake(id, config) : undefined;
}

/** The wake that Enter asks for. Nobody reads its output, so the placeholder shows why no Claude has come. */
export async function wakeFromPane(id: string): Promise<void> {
  redirectWarnings((text) => logHook(`${runningScript()} wake`, text));
  const { result, words } = await wake(id, await readConfigOrDefaults());
  if (result.kind === "up") return;
  const record = readRecord(id);
  const where = result.kind === "running" && result.claude.pane ? ` in ${addressOf(result.claude.pane.place)}` : "";
  const problem = "reason" in result && result.kind !== "offered" ? result.reason : words + where;
  if (record) await withClaim(id, () => showProblem(record, problem));
}

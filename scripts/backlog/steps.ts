/** What a runner does with the item that it holds. Each step returns a line that says where the item stands. */
import { UsageError } from "../../lib/basics/cli/errors.ts";
import { LockBusy } from "../../lib/basics/lock.ts";
import { tilde } from "../../lib/basics/paths.ts";
import type { Backlog, Claim, Runner, Stage } from "./model.ts";
import { poll } from "./next.ts";
import { conclude, fail, recordOutcome } from "./outcome.ts";
import { release } from "./release.ts";
import { holds } from "./runner.ts";
import { moveTo, readClaim, readClaims, saveClaim, withClaim } from "./state.ts";
import { runCommand } from "./test-and-deploy.ts";
import { prepareWorkspace, progressOf } from "./workspace.ts";

type Step = (backlog: Backlog, claim: Claim, text: string) => string | Promise<string>;

export const BY_HAND: Stage[] = ["implement", "test", "release"];

export const STEPS = {
  stage(backlog, claim, word) {
    const stage = BY_HAND.find((known) => known === word.toLowerCase());
    if (!stage) throw new UsageError(`The stage is one of ${BY_HAND.join(", ")}`);
    if (["deploy", "record"].includes(claim.stage)) throw new Error('It has landed already ("done" ends it)');
    if (claim.stage !== stage) moveTo(backlog.name, claim, stage);
    return `stage: ${stage}`;
  },
  async test(backlog, claim) {
    await runCommand(backlog, claim, "test");
    return backlog.settings.test ? "the tests pass" : 'no "test" command is set for backlogs in the config';
  },
  async release(backlog, claim) {
    await release(backlog, claim, true);
    if (claim.stage !== "review") return `${landing(backlog, claim)}; "done" ends it`;
    return `its pull request is open: ${claim.pullRequest!.url}; "next" follows it`;
  },
  async done(backlog, claim) {
    await release(backlog, claim, false);
    if (claim.stage === "review") {
      if (await poll(backlog, claim)) throw new Error(`${claim.pullRequest!.url} is not merged yet`);
      if (claim.outcome || BY_HAND.includes(claim.stage)) throw new Error(claim.outcome?.detail ?? claim.note);
      await release(backlog, claim, false);
    }
    return await conclude(backlog, claim, "done", landing(backlog, claim));
  },
  fail,
  block: (backlog, claim, reason) => conclude(backlog, claim, "blocked", reason),
} satisfies Record<string, Step>;

function landing(backlog: Backlog, { workspace, pushed, pullRequest }: Claim): string {
  if (pullRequest) return `merged as ${pullRequest.url}`;
  if (pushed) return `pushed ${pushed.slice(0, 7)} to ${workspace!.target!.branch}`;
  if (!workspace!.start) return "there is no repository";
  return progressOf(backlog, workspace!).commits.length ? `committed on ${workspace!.branch}` : "it needed no commit";
}

/** Does a step for the runner's item, or for the one with that id. */
export async function runItemStep(
  backlog: Backlog,
  step: Step,
  text: string,
  who: { runner: Runner; id?: string },
): Promise<string> {
  const { name } = backlog;
  const claims = readClaims(name);
  const held = claims.find((claim) => who.id ? claim.id === who.id : holds(who.runner, claim));
  const hint = claims.length ? '"status" shows the ids for --item' : '"next" takes one';
  const none = new Error(`You hold no ${who.id ? "such " : ""}item of ${tilde(name)} (${hint})`);
  if (!held) throw none;
  return await withClaim(held, 10_000, async () => {
    const claim = readClaim(name, held.id);
    if (!claim || claim.stage === "claim") throw none;
    if (claim.outcome) return await recordOutcome(backlog, claim);
    saveClaim(name, claim, { seenAt: Date.now() });
    if (step !== STEPS.block && step !== STEPS.fail) await prepareWorkspace(backlog, claim);
    return await step(backlog, claim, text);
  }).catch((error) => {
    throw error instanceof LockBusy ? new Error("Another step of this item is still running (wait for it)") : error;
  });
}

/** What a runner does with the item that it holds. Each step returns a line that says where the item stands. */
import { UsageError } from "../../lib/basics/cli/errors.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { SECOND_MS } from "../../lib/rules/duration.ts";
import { backlogForClaim } from "./item-project.ts";
import { type Backlog, type Claim, hasLanded, pullRequestOf, type Runner, type Stage, workspaceOf } from "./model.ts";
import { concludeItem, recordOutcome } from "./outcome.ts";
import { progressOf } from "./progress.ts";
import { releaseItem } from "./release.ts";
import { followPullRequest } from "./review.ts";
import { holdsClaim } from "./runner.ts";
import { moveToStage, readClaim, readClaims, saveClaim, withClaim } from "./state.ts";
import { runItemCommand } from "./test-and-deploy.ts";
import { prepareWorkspace } from "./workspace.ts";

const STEP_LOCK_WAIT_MS = 10 * SECOND_MS;

/** The stages that a runner may set. The script sets the others. */
export const RUNNER_STAGES: Stage[] = ["implement", "test", "release"];

/** One step. `text` is what the user typed after the source. */
export type ItemStep = (backlog: Backlog, claim: Claim, text: string) => Promise<string>;

/** Which item a step is for: the one with that id or, by default, the one that the runner holds. */
export interface ItemSelector {
  runner: Runner;
  id?: string;
}

/** Runs `work` on the selected item, under its claim's lock, and returns the line that `work` returns. */
export async function withHeldItem(
  list: Backlog,
  selector: ItemSelector,
  work: (backlog: Backlog, claim: Claim) => Promise<string>,
): Promise<string> {
  const { name } = list;
  const claims = readClaims(name);
  const held = claims.find((claim) => selector.id ? claim.id === selector.id : holdsClaim(selector.runner, claim));
  if (!held) throw noItemHeld(name, selector, claims);
  const workOnCurrentClaim = async (): Promise<string> => {
    // The step that had the lock before us may have changed the claim.
    const claim = readClaim(name, held.id);
    if (!claim || claim.stage === "claim") throw noItemHeld(name, selector, claims);
    const backlog = await backlogForClaim(list, claim);
    if (claim.outcome) return await recordOutcome(backlog, claim, claim.outcome);
    saveClaim(name, claim, { seenAt: Date.now() });
    return await work(backlog, claim);
  };
  return await withClaim(held, workOnCurrentClaim, { waitMs: STEP_LOCK_WAIT_MS, whenBusy: refuseSecondStep });
}

function noItemHeld(name: string, { id }: ItemSelector, claims: Claim[]): Error {
  const hint = claims.length ? '"status" shows the ids for --item' : '"next" takes one';
  return new Error(`You hold no ${id ? "such item" : "item"} of ${tilde(name)} (${hint})`);
}

function refuseSecondStep(): never {
  throw new Error("Another step of this item is still running (wait for it)");
}

/** `stage`: stores that the item has reached the stage that `word` names. */
export async function stageStep(backlog: Backlog, claim: Claim, word: string): Promise<string> {
  await prepareWorkspace(backlog, claim);
  const stage = RUNNER_STAGES.find((known) => known === word.toLowerCase());
  if (!stage) throw new UsageError(`The stage is one of ${RUNNER_STAGES.join(", ")}`);
  if (hasLanded(claim)) throw new Error('It has landed already ("done" ends it)');
  if (claim.stage !== stage) moveToStage(backlog.name, claim, stage);
  return `stage: ${stage}`;
}

/** `test`: runs the test command. */
export async function testStep(backlog: Backlog, claim: Claim): Promise<string> {
  await prepareWorkspace(backlog, claim);
  await runItemCommand(backlog, claim, "test");
  return backlog.settings.test ? "the tests pass" : 'no "test" command is set for backlogs in the config';
}

/** `release`: tests the item's commits, then pushes and deploys them or opens a pull request. */
export async function releaseStep(backlog: Backlog, claim: Claim): Promise<string> {
  await prepareWorkspace(backlog, claim);
  await releaseItem(backlog, claim, { mayPush: true });
  if (claim.stage === "review") return `its pull request is open: ${pullRequestOf(claim).url}; "next" follows it`;
  return `${describeLanding(backlog, claim)}; "done" ends it`;
}

/** `done`: ends the item, if its commits are tested, released and deployed. It pushes nothing. */
export async function doneStep(backlog: Backlog, claim: Claim): Promise<string> {
  await prepareWorkspace(backlog, claim);
  await releaseItem(backlog, claim, { mayPush: false });
  if (claim.stage === "review") {
    const review = await followPullRequest(backlog, claim);
    if (review === "pending") throw new Error(`${pullRequestOf(claim).url} is not merged yet`);
    if (review === "rejected") throw new Error(claim.outcome?.detail ?? claim.note);
    // The pull request has just been merged, so the deploy is still to do.
    await releaseItem(backlog, claim, { mayPush: false });
  }
  return await concludeItem(backlog, claim, { how: "done", detail: describeLanding(backlog, claim) });
}

/** `block`: parks the item. Like `fail`, it needs no workspace, so it works when none can be made. */
export function blockStep(backlog: Backlog, claim: Claim, reason: string): Promise<string> {
  return concludeItem(backlog, claim, { how: "blocked", detail: reason });
}

function describeLanding(backlog: Backlog, claim: Claim): string {
  const { pushed, pullRequest } = claim;
  const workspace = workspaceOf(claim);
  if (pullRequest) return `merged as ${pullRequest.url}`;
  if (pushed && workspace.target) return `pushed ${pushed.slice(0, 7)} to ${workspace.target.branch}`;
  if (!workspace.start) return "there is no repository";
  const { commits } = progressOf(backlog, workspace);
  return commits.length ? `committed on ${workspace.branch}` : "it needed no commit";
}

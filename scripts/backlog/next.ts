/** One tick of a run: finds the runner an item, does the steps that need no model, and says what is left to do. */
import { messageOf } from "../../lib/basics/cli/errors.ts";
import { HOUR_MS, SECOND_MS } from "../../lib/rules/duration.ts";
import { counted } from "../../lib/rules/text.ts";
import { chooseItem, completeClaim } from "./choose.ts";
import { backlogForClaim } from "./item-project.ts";
import { type Backlog, type Claim, hasLanded, pullRequestOf, type Run, type Runner, type Tick } from "./model.ts";
import { concludeItem, failAttempt, recordOutcome } from "./outcome.ts";
import { reportBacklogNews } from "./report.ts";
import { followPullRequest, reviewWakeSeconds } from "./review.ts";
import { isPastUntil, runFor, type RunRequest, WORK_WAKE_SECONDS } from "./run.ts";
import {
  changeRun,
  markRunEnded,
  readBacklogState,
  readClaim,
  saveClaim,
  withBacklog,
  withClaim,
  writeRun,
} from "./state.ts";
import { prepareWorkspace } from "./workspace.ts";

/** How long a runner waits when other runners hold all the items. */
const IDLE_WAKE_SECONDS = 600;
/** How long a runner waits when a step of its own item is still running. */
const BUSY_WAKE_SECONDS = 60;
/** An attempt that passes both limits at one stage has failed, as when its item keeps crashing Claude. */
const MAX_TICKS_AT_STAGE = 10;
const MAX_STAGE_MS = 4 * HOUR_MS;

/** Who asks for a tick, and of which run. */
export interface TickRequest extends RunRequest {
  runner: Runner;
}

/** What `claude-backlog next` does. */
export async function nextTick(backlog: Backlog, request: TickRequest): Promise<Tick> {
  const run = await joinRun(backlog, request);
  const tick = await tickWithinTime(backlog, run, request.runner);
  if (tick.state === "wait") await changeRun(backlog.name, () => ({ dueAt: secondsFromNow(tick.wakeSeconds) }));
  if (tick.state === "finished") await endRun(backlog, tick.reason, request.runner);
  return tick;
}

/** Begins a run or joins the stored one, and tells the timer that this Claude has had a tick. */
function joinRun(backlog: Backlog, request: TickRequest): Promise<Run> {
  return withBacklog(backlog.name, () => {
    const run = runFor(readBacklogState(backlog.name)?.run, request, Date.now());
    const kept = run.kept && { ...run.kept, process: request.runner.claude?.process ?? run.kept.process };
    writeRun(backlog, { ...run, kept, dueAt: secondsFromNow(WORK_WAKE_SECONDS) });
    return run;
  });
}

/** Once a run's time is up, a wait or an error ends it. Otherwise a remote that has gone would keep it alive for ever. */
async function tickWithinTime(backlog: Backlog, run: Run, runner: Runner): Promise<Tick> {
  try {
    const tick = await findTick(backlog, runner);
    const isTooLate = tick.state === "wait" && isPastUntil(run, Date.now());
    return isTooLate ? finished(`its time is up, and ${tick.reason}`) : tick;
  } catch (error) {
    if (!isPastUntil(run, Date.now())) throw error;
    return finished(`its time is up, and ${messageOf(error)}`);
  }
}

/** Goes from item to item until one needs the runner, or none is left. */
async function findTick(backlog: Backlog, runner: Runner): Promise<Tick> {
  while (true) {
    const choice = await withBacklog(backlog.name, () => chooseItem(backlog, runner));
    if (choice.kind === "none") return finished(choice.reason);
    if (choice.kind === "held-by-others") return waitForOthers(choice.claims);
    const { claim } = choice;
    const tick = await withClaim(claim, () => advance(backlog, claim.id, runner), {
      whenBusy: () => waitForStep(claim),
    });
    if (tick) return tick;
  }
}

/** Does the steps of a claim that need no model. `undefined` means that the item has ended. */
async function advance(list: Backlog, id: string, runner: Runner): Promise<Tick | undefined> {
  const claim = await refreshClaim(list, id, runner);
  if (!claim) return undefined;
  const backlog = await backlogForClaim(list, claim);
  if (claim.stage === "review") {
    if (!claim.item.awaits) await prepareWorkspace(backlog, claim);
    const review = await followPullRequest(backlog, claim);
    if (review === "pending") return waitForReview(backlog, claim);
    if (claim.outcome) return undefined;
  }
  await prepareWorkspace(backlog, claim);
  if (isStuck(claim)) {
    await failAttempt(backlog, claim, `it has been at "${claim.stage}" for ${counted(claim.ticks, "tick")}`);
  }
  if (claim.outcome) return undefined;
  return { state: "work", claim, attempts: backlog.settings.attempts, wakeSeconds: WORK_WAKE_SECONDS };
}

/** Finishes what a killed call left half done, rereads the item and counts the tick. `undefined` if the item has ended. */
async function refreshClaim(backlog: Backlog, id: string, runner: Runner): Promise<Claim | undefined> {
  const { name, source } = backlog;
  const claim = readClaim(name, id);
  if (!claim) return undefined;
  if (claim.outcome) {
    await recordOutcome(await backlogForEnding(backlog, claim), claim, claim.outcome);
    return undefined;
  }
  if (claim.stage === "claim") {
    const isTaken = await withBacklog(name, () => completeClaim(backlog, claim));
    if (!isTaken) return undefined;
  }
  // Work that has been pushed is seen through, even if its item has left the list.
  const item = claim.pushed || hasLanded(claim) ? claim.item : source.reread(claim);
  if (!item || item.awaits?.number !== claim.item.awaits?.number) {
    await concludeItem(await backlogForEnding(backlog, claim), claim, {
      how: "dropped",
      detail: "it was taken off the list",
    });
    return undefined;
  }
  saveClaim(name, claim, { item, runner, seenAt: Date.now(), ticks: claim.ticks + 1 });
  return claim;
}

/** An item that never had a workspace ends without a look at its project, which may be what it is stuck on. */
async function backlogForEnding(list: Backlog, claim: Claim): Promise<Backlog> {
  return claim.workspace ? await backlogForClaim(list, claim) : list;
}

function isStuck({ ticks, since }: Claim): boolean {
  return ticks > MAX_TICKS_AT_STAGE && Date.now() - since > MAX_STAGE_MS;
}

/** Stores that the run is over. If a Claude was the first to find that out, the user is told. */
async function endRun(backlog: Backlog, reason: string, runner: Runner): Promise<void> {
  const hasJustEnded = await markRunEnded(backlog.name, reason);
  if (hasJustEnded && runner.claude) await reportBacklogNews(backlog, "finished", `finished: ${reason}`);
}

function finished(reason: string): Tick {
  return { state: "finished", wakeSeconds: null, reason };
}

function waitForOthers(claims: Claim[]): Tick {
  const reason = `${counted(claims.length, "item")} with another runner: ${claims[0].runner.name}`;
  return { state: "wait", wakeSeconds: IDLE_WAKE_SECONDS, reason };
}

function waitForStep(claim: Claim): Tick {
  return { state: "wait", claim, wakeSeconds: BUSY_WAKE_SECONDS, reason: "a step of it is still running" };
}

function waitForReview(backlog: Backlog, claim: Claim): Tick {
  const reason = `its pull request is open: ${pullRequestOf(claim).url}`;
  return { state: "wait", claim, wakeSeconds: reviewWakeSeconds(backlog, claim), reason };
}

function secondsFromNow(seconds: number): number {
  return Date.now() + seconds * SECOND_MS;
}

/** One tick: the item that a runner holds, one that has lost its runner, or the next on the list. */
import * as state from "./state.ts";
import { messageOf } from "../../lib/basics/cli/errors.ts";
import { LockBusy } from "../../lib/basics/lock.ts";
import { counted } from "../../lib/rules/text.ts";
import type { Backlog, Claim, Run, Runner } from "./model.ts";
import { conclude, fail, itemTitle, recordOutcome, report } from "./outcome.ts";
import { judge, mergePullRequest, pollSeconds, viewPullRequest } from "./pull-request.ts";
import { boundReached, isOverdue, runFor } from "./run.ts";
import { holds, isAbandoned } from "./runner.ts";
import { followBranch, prepareWorkspace } from "./workspace.ts";

/** The wake-up that catches a tick that has stalled. */
export const WORK_SECONDS = 1200;
const WAIT_SECONDS = 600;
/** An attempt that gets no further in this many ticks and this long has failed, as when it keeps crashing Claude. */
const STUCK = { ticks: 10, ms: 4 * 3_600_000 };

export type Tick =
  | { state: "work"; claim: Claim; wakeSeconds: number; reason?: undefined }
  | { state: "wait"; claim?: Claim; wakeSeconds: number; reason: string }
  | { state: "finished"; claim?: undefined; wakeSeconds: null; reason: string };

export interface NextRequest {
  runner: Runner;
  given: Run["given"];
  /** It is a later tick of a run, so it begins none. */
  continues: boolean;
}

const finished = (reason: string): Tick => ({ state: "finished", wakeSeconds: null, reason });
const waiting = (reason: string, claim?: Claim, wakeSeconds = WAIT_SECONDS): Tick => ({
  state: "wait",
  claim,
  wakeSeconds,
  reason,
});

export async function next(backlog: Backlog, request: NextRequest): Promise<Tick> {
  const { name } = backlog;
  const run = await state.withBacklog(name, () => {
    const run = runFor(state.readBacklogState(name)?.run, request.given, request.continues, Date.now());
    if (run.kept && request.runner.claude?.process) run.kept.process = request.runner.claude.process;
    state.writeRun(backlog, { ...run, dueAt: Date.now() + WORK_SECONDS * 1000 });
    return run;
  });
  let tick: Tick | undefined;
  try {
    while (!tick) tick = await attempt(backlog, request.runner);
  } catch (error) {
    if (!isOverdue(run)) throw error;
    tick = waiting(messageOf(error));
  }
  if (tick.state === "wait" && isOverdue(run)) tick = finished(`its time is up, and ${tick.reason}`);
  if (tick.state !== "work") await note(backlog, tick, request.runner);
  return tick;
}

/** `undefined` means that an item has ended, and the next is due. */
async function attempt(backlog: Backlog, runner: Runner): Promise<Tick | undefined> {
  const found = await state.withBacklog<Claim | Tick>(backlog.name, () => {
    const run = state.readBacklogState(backlog.name)!.run!;
    return run.ended ? finished(run.ended) : choose(backlog, run, runner);
  });
  if ("state" in found) return found;
  return await state.withClaim(found, 0, () => advance(backlog, found.id, runner))
    .catch((error) =>
      error instanceof LockBusy ? waiting("a step of it is still running", found, 60) : Promise.reject(error)
    );
}

async function choose(backlog: Backlog, run: Run, runner: Runner): Promise<Claim | Tick> {
  const { name, source } = backlog;
  const claims = state.readClaims(name);
  const own = claims.find((claim) => holds(runner, claim));
  if (own) return own;
  for (const orphan of claims.filter(isAbandoned)) {
    const adopt = (): Claim | undefined => {
      const claim = state.readClaim(name, orphan.id);
      if (claim) state.saveClaim(name, claim, { runner, seenAt: Date.now() });
      return claim;
    };
    const claim = await state.withClaim(orphan, 0, adopt)
      .catch((error) => error instanceof LockBusy ? undefined : Promise.reject(error));
    if (claim) return claim;
  }
  const bound = boundReached(run);
  for (const item of bound ? [] : source.candidates(claims)) {
    const [id, now] = [crypto.randomUUID().slice(0, 8), Date.now()];
    const claim: Claim = {
      version: 1,
      id,
      item,
      runner,
      stage: "claim",
      attempt: 1,
      since: now,
      ticks: 0,
      seenAt: now,
    };
    state.saveClaim(name, claim);
    if (take(backlog, claim, run)) return claim;
  }
  if (claims.length) return waiting(`${counted(claims.length, "item")} with another runner: ${claims[0].runner.name}`);
  return finished(bound ?? "no item is open");
}

/** Completes a claim, or withdraws it. The caller holds the backlog. */
function take(backlog: Backlog, claim: Claim, run: Run): boolean {
  if (!backlog.source.take(claim)) return state.removeClaim(backlog.name, claim), false;
  if (run.given.maxItems && !run.taken.includes(claim.id)) {
    run.taken.push(claim.id);
    state.writeRun(backlog, run);
  }
  const earlier = state.readLog(backlog.name).findLast(({ title }) => title === itemTitle(claim.item));
  const note = earlier?.outcome === "blocked" ? `It was blocked before: ${earlier.detail}` : undefined;
  state.moveTo(backlog.name, claim, "implement", { note });
  return true;
}

/** Does the script's own part. */
async function advance(backlog: Backlog, id: string, runner: Runner): Promise<Tick | undefined> {
  const { name, source } = backlog;
  const claim = state.readClaim(name, id);
  if (!claim) return undefined;
  if (claim.outcome) return void await recordOutcome(backlog, claim);
  const retake = (): boolean => take(backlog, claim, state.readBacklogState(name)!.run!);
  if (claim.stage === "claim" && !await state.withBacklog(name, retake)) return undefined;
  const item = claim.pushed || ["deploy", "record"].includes(claim.stage) ? claim.item : source.reread(claim);
  if (!item) return void await conclude(backlog, claim, "dropped", "it was taken off the list");
  state.saveClaim(name, claim, { item, runner, seenAt: Date.now(), ticks: claim.ticks + 1 });
  await prepareWorkspace(backlog, claim);
  if (claim.stage === "review") {
    if (await poll(backlog, claim)) {
      return waiting(`its pull request is open: ${claim.pullRequest!.url}`, claim, pollSeconds(claim.ticks));
    }
  } else if (claim.ticks > STUCK.ticks && Date.now() - claim.since > STUCK.ms) {
    await fail(backlog, claim, `it has been at "${claim.stage}" for ${counted(claim.ticks, "tick")}`);
  }
  return claim.outcome ? undefined : { state: "work", claim, wakeSeconds: WORK_SECONDS };
}

/** Looks at the pull request, and acts on it. True means that it is still to be waited for. */
export async function poll(backlog: Backlog, claim: Claim): Promise<boolean> {
  let pull = viewPullRequest(backlog, claim);
  if (pull.state === "OPEN" && pull.headRefOid !== claim.pushed) followBranch(backlog, claim);
  if (backlog.settings.merge && judge(pull, claim).kind === "ready") {
    mergePullRequest(backlog, claim);
    pull = viewPullRequest(backlog, claim);
  }
  const verdict = judge(pull, claim);
  const record = claim.pullRequest!;
  if (verdict.kind === "merged") {
    state.moveTo(backlog.name, claim, "deploy", { pullRequest: { ...record, mergedAs: pull.mergeCommit?.oid } });
  } else if (verdict.kind === "closed") {
    await conclude(backlog, claim, "blocked", `${record.url} was closed without a merge`);
  } else if (verdict.kind === "failed") {
    record.reviewedAt = verdict.reviewedAt ?? record.reviewedAt;
    await fail(backlog, claim, verdict.reason);
  } else return true;
  return false;
}

/** Notes when the next tick is due, or that the run is over. */
async function note(backlog: Backlog, { wakeSeconds, reason }: Tick, runner: Runner): Promise<void> {
  const hasEnded = await state.withBacklog(backlog.name, () => {
    const run = state.readBacklogState(backlog.name)!.run!;
    if (wakeSeconds) state.writeRun(backlog, { ...run, dueAt: Date.now() + wakeSeconds * 1000 });
    else state.writeRun(backlog, { ...run, ended: reason, kept: undefined });
    return !wakeSeconds && !run.ended;
  });
  if (hasEnded && runner.claude) await report(backlog, "finished", `finished: ${reason}`);
}

/** Chooses a runner's item, and claims it. Every function here runs under the backlog's lock. */
import { type Backlog, type Claim, type Item, itemTitle, type Run, type Runner } from "./model.ts";
import { boundReached } from "./run.ts";
import { holdsClaim, isAbandoned } from "./runner.ts";
import {
  moveToStage,
  readClaim,
  readClaims,
  readOutcomes,
  removeClaim,
  requireRun,
  saveClaim,
  withClaim,
  writeRun,
} from "./state.ts";

/** The runner's item, or why it gets none. */
export type ItemChoice =
  | { kind: "claimed"; claim: Claim }
  | { kind: "held-by-others"; claims: Claim[] }
  | { kind: "none"; reason: string };

/** The item that the runner holds; failing that, one that has lost its runner; failing that, the next on the list. */
export async function chooseItem(backlog: Backlog, runner: Runner): Promise<ItemChoice> {
  const run = requireRun(backlog.name);
  if (run.ended) return { kind: "none", reason: run.ended };

  const claims = readClaims(backlog.name);
  const own = claims.find((claim) => holdsClaim(runner, claim));
  const resumed = own ?? await adoptAbandoned(backlog, claims, runner);
  if (resumed) return { kind: "claimed", claim: resumed };

  const bound = boundReached(run, Date.now());
  const fresh = bound ? undefined : claimFirstFree(backlog, claims, runner);
  if (fresh) return { kind: "claimed", claim: fresh };

  if (claims.length) return { kind: "held-by-others", claims };
  return { kind: "none", reason: bound ?? describeEnd(backlog) };
}

function describeEnd({ source }: Backlog): string {
  const passedOver = source.passedOver?.();
  return passedOver ? `no item is open; ${passedOver}` : "no item is open";
}

async function adoptAbandoned({ name }: Backlog, claims: Claim[], runner: Runner): Promise<Claim | undefined> {
  for (const abandoned of claims.filter(isAbandoned)) {
    const adopt = (): Claim | undefined => {
      const claim = readClaim(name, abandoned.id);
      if (claim) saveClaim(name, claim, { runner, seenAt: Date.now() });
      return claim;
    };
    const adopted = await withClaim(abandoned, adopt, { whenBusy: () => undefined });
    if (adopted) return adopted;
  }
  return undefined;
}

function claimFirstFree(backlog: Backlog, claims: Claim[], runner: Runner): Claim | undefined {
  for (const item of backlog.source.candidates(claims)) {
    const claim = newClaim(item, runner);
    // The claim is stored before the source hears of it, so that after a kill the next tick can complete it.
    saveClaim(backlog.name, claim);
    if (completeClaim(backlog, claim)) return claim;
  }
  return undefined;
}

function newClaim(item: Item, runner: Runner): Claim {
  const id = crypto.randomUUID().slice(0, 8);
  const now = Date.now();
  return { version: 1, id, item, runner, stage: "claim", attempt: 1, since: now, ticks: 0, seenAt: now };
}

/** Takes a claim from "claim" to its first stage. If its item is no longer free, it removes the claim and returns false. */
export function completeClaim(backlog: Backlog, claim: Claim): boolean {
  const { name, source } = backlog;
  if (!source.take(claim)) {
    removeClaim(name, claim);
    return false;
  }
  countTowardsMaxItems(backlog, requireRun(name), claim);
  moveToStage(name, claim, claim.item.awaits ? "review" : "implement", { note: earlierBlock(backlog, claim.item) });
  return true;
}

function countTowardsMaxItems(backlog: Backlog, run: Run, { id }: Claim): void {
  if (run.given.maxItems && !run.taken.includes(id)) writeRun(backlog, { ...run, taken: [...run.taken, id] });
}

/** A note for an item that was blocked, and that the user has opened again. */
function earlierBlock({ name }: Backlog, item: Item): string | undefined {
  const title = itemTitle(item);
  const earlier = readOutcomes(name).findLast((logged) => logged.title === title);
  return earlier?.outcome === "blocked" ? `It was blocked before: ${earlier.detail}` : undefined;
}

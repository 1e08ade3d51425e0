/** Follows an item's pull request until it is merged, closed or sent back. */
import { backoffMs, type BackoffPolicy } from "../../lib/rules/backoff.ts";
import { MINUTE_MS, SECOND_MS } from "../../lib/rules/duration.ts";
import { type Backlog, type Claim, pullRequestOf } from "./model.ts";
import { concludeItem, failAttempt } from "./outcome.ts";
import { mergePullRequest, viewPullRequest } from "./pull-request.ts";
import { moveToStage } from "./state.ts";
import { type PullRequestVerdict, verdictOnPullRequest } from "./verdict.ts";
import { followBranch } from "./workspace.ts";

const POLL_BACKOFF: BackoffPolicy = { fromCount: 0, firstMs: MINUTE_MS, maxMs: 30 * MINUTE_MS };

/** The wait before the next look at the claim's pull request. */
export function reviewWakeSeconds({ ticks }: Claim): number {
  return backoffMs(ticks, POLL_BACKOFF) / SECOND_MS;
}

/** Looks at the claim's pull request, merges it if the settings allow, and moves the claim on if the review is over. */
export async function followPullRequest(backlog: Backlog, claim: Claim): Promise<"pending" | "merged" | "rejected"> {
  const record = pullRequestOf(claim);
  const verdict = await currentVerdict(backlog, claim);
  switch (verdict.kind) {
    case "merged":
      moveToStage(backlog.name, claim, "deploy", { pullRequest: { ...record, mergedAs: verdict.commit } });
      return "merged";
    case "closed":
      await concludeItem(backlog, claim, { how: "blocked", detail: `${record.url} was closed without a merge` });
      return "rejected";
    case "failed":
      // This is stored in the same write as the failure, so that a kill can neither lose the review nor repeat it.
      record.reviewedAt = verdict.reviewedAt ?? record.reviewedAt;
      await failAttempt(backlog, claim, verdict.reason);
      return "rejected";
    default:
      return "pending";
  }
}

async function currentVerdict(backlog: Backlog, claim: Claim): Promise<PullRequestVerdict> {
  const record = pullRequestOf(claim);
  const pull = viewPullRequest(backlog, claim);
  if (pull.state === "OPEN" && pull.headRefOid !== claim.pushed) await followBranch(backlog, claim);
  const verdict = verdictOnPullRequest(pull, record, claim.pushed);
  if (verdict.kind !== "ready" || !backlog.settings.merge) return verdict;
  mergePullRequest(backlog, claim);
  return verdictOnPullRequest(viewPullRequest(backlog, claim), record, claim.pushed);
}

/** Follows an item's pull request until it is merged, closed or sent back. */
import { backoffMs, type BackoffPolicy } from "../../lib/rules/backoff.ts";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../../lib/rules/duration.ts";
import { type Backlog, type Claim, isFileBacklog, type PullRequestName, pullRequestOf } from "./model.ts";
import { concludeItem, failAttempt } from "./outcome.ts";
import { mergePullRequest, viewAwaitedPullRequest, viewPullRequest } from "./pull-request.ts";
import { moveToStage, saveClaim } from "./state.ts";
import { type PullRequestVerdict, verdictOnPullRequest } from "./verdict.ts";
import { followBranch } from "./workspace.ts";

const POLL_BACKOFF: BackoffPolicy = { fromCount: 0, firstMs: MINUTE_MS, maxMs: 30 * MINUTE_MS };

/** The wait before the next look at the claim's pull request. */
export function reviewWakeSeconds({ name, yml: { pollSeconds } }: Backlog, { ticks }: Claim): number {
  if (!pollSeconds) return backoffMs(ticks, POLL_BACKOFF) / SECOND_MS;
  // claude-tmux-multisession doubles its interval only for issues.
  if (isFileBacklog(name)) return pollSeconds;
  const firstMs = pollSeconds * SECOND_MS;
  return backoffMs(Math.max(ticks, 1), { fromCount: 1, firstMs, maxMs: Math.max(firstMs, HOUR_MS) }) / SECOND_MS;
}

/** Looks at the claim's pull request, merges it if the settings allow, and moves the claim on if the review is over. */
export async function followPullRequest(backlog: Backlog, claim: Claim): Promise<"pending" | "merged" | "rejected"> {
  const { awaits } = claim.item;
  const verdict = awaits ? verdictOnAwaited(backlog, claim, awaits) : await currentVerdict(backlog, claim);
  const record = pullRequestOf(claim);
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
      return await waitUnlessOverdue(backlog, claim);
  }
}

async function waitUnlessOverdue(backlog: Backlog, claim: Claim): Promise<"pending" | "rejected"> {
  const { reviewTimeoutSeconds = Infinity } = backlog.yml;
  if (Date.now() - claim.since <= reviewTimeoutSeconds * SECOND_MS) return "pending";
  const detail = `${pullRequestOf(claim).url} was not merged within the pr_timeout of ${reviewTimeoutSeconds} seconds`;
  await concludeItem(backlog, claim, { how: "blocked", detail });
  return "rejected";
}

/** A pull request that the item came with is only watched. Its branch is not ours to mend or to merge. */
function verdictOnAwaited({ name }: Backlog, claim: Claim, awaits: PullRequestName): PullRequestVerdict {
  const { state, url, mergeCommit } = viewAwaitedPullRequest(awaits);
  saveClaim(name, claim, { pullRequest: { number: awaits.number, url } });
  if (state === "MERGED") return { kind: "merged", commit: mergeCommit?.oid };
  return { kind: state === "CLOSED" ? "closed" : "waiting" };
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

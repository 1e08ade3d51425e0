/** Decides what a pull request's state, reviews and checks mean for its item. */
import { isInsider } from "../../lib/adapters/gh.ts";
import type { PullRequestRecord } from "./model.ts";
import type { Check, PullRequest } from "./pull-request.ts";

/** "ready" means that the pull request may be merged. "failed" sends the item back for another attempt. */
export type PullRequestVerdict =
  | { kind: "closed" | "ready" | "waiting" }
  | { kind: "merged"; commit?: string }
  | { kind: "failed"; reason: string; reviewedAt?: string };

const PASSED_RESULTS = ["SUCCESS", "NEUTRAL", "SKIPPED"];
const FAILED_RESULTS = ["FAILURE", "ERROR", "TIMED_OUT", "CANCELLED", "STARTUP_FAILURE", "ACTION_REQUIRED"];
const MERGEABLE_STATES = ["CLEAN", "HAS_HOOKS"];

/** The verdict on a pull request whose branch should be at the commit `pushed`. */
export function verdictOnPullRequest(
  pull: PullRequest,
  record: PullRequestRecord,
  pushed: string | undefined,
): PullRequestVerdict {
  if (pull.state === "MERGED") return { kind: "merged", commit: pull.mergeCommit?.oid };
  if (pull.state === "CLOSED") return { kind: "closed" };
  const sentBack = verdictOnNewRequests(pull, record);
  if (sentBack) return sentBack;
  // GitHub's checks and merge state are about another commit than ours.
  if (pull.headRefOid !== pushed) return { kind: "waiting" };

  const failedChecks = checksOf(pull).filter(({ result }) => FAILED_RESULTS.includes(result));
  if (failedChecks.length) {
    const names = failedChecks.map(({ name }) => name).join(", ");
    return { kind: "failed", reason: `Checks failed on ${record.url}: ${names}` };
  }
  if (pull.mergeStateStatus === "DIRTY") {
    return { kind: "failed", reason: `${record.url} conflicts with its base; fetch that, and merge it in` };
  }
  return { kind: isReadyToMerge(pull) ? "ready" : "waiting" };
}

/** A request for changes stands until its reviewer looks again, so each one sends the item back only once. */
function verdictOnNewRequests(pull: PullRequest, record: PullRequestRecord): PullRequestVerdict | undefined {
  const requests = changeRequests(pull).filter(({ submittedAt }) => (submittedAt ?? "") > (record.reviewedAt ?? ""));
  if (!requests.length) return undefined;
  const bodies = requests.map(({ body }) => body).join("\n");
  const reviewedAt = requests.flatMap(({ submittedAt }) => submittedAt ?? []).sort().at(-1);
  return { kind: "failed", reason: `Changes were requested on ${record.url}: ${bodies}`, reviewedAt };
}

function changeRequests({ latestReviews }: PullRequest): PullRequest["latestReviews"] {
  return latestReviews.filter((review) => review.state === "CHANGES_REQUESTED" && isInsider(review));
}

/** GitHub lists every run of a check on a commit. As in "gh pr checks", only the latest run counts. */
function checksOf({ statusCheckRollup }: PullRequest): { name: string; result: string }[] {
  const runs = statusCheckRollup ?? [];
  const latest = runs.filter((run) => !runs.some((other) => isSameCheck(run, other) && startOf(other) > startOf(run)));
  return latest.map(({ name, context, conclusion, state }) => ({
    name: name ?? context ?? "",
    result: conclusion ?? state ?? "",
  }));
}

function isSameCheck(a: Check, b: Check): boolean {
  return a.name === b.name && a.workflowName === b.workflowName && a.context === b.context;
}

/** gh gives a run that has not started the year 1. If that run is still queued, it is the latest. */
function startOf({ startedAt, conclusion, state }: Check): number {
  const time = Date.parse(startedAt ?? "");
  if (time > 0) return time;
  return conclusion || state ? 0 : Infinity;
}

function isReadyToMerge(pull: PullRequest): boolean {
  if (changeRequests(pull).length || pull.reviewDecision === "REVIEW_REQUIRED") return false;
  if (!MERGEABLE_STATES.includes(pull.mergeStateStatus)) return false;
  return checksOf(pull).every(({ result }) => PASSED_RESULTS.includes(result));
}

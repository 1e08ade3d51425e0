/** An item's pull request: finding it, opening it, and judging what has become of it. */
import { git } from "../../lib/adapters/git/git.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { gh, ghJson, isInsider } from "./gh.ts";
import type { Backlog, Claim } from "./model.ts";
import { isFile } from "./open.ts";

type Record = NonNullable<Claim["pullRequest"]>;

export interface PullRequest {
  number: number;
  url: string;
  state: "OPEN" | "CLOSED" | "MERGED";
  isCrossRepository: boolean;
  headRefOid: string;
  mergeCommit: { oid: string } | null;
  mergeStateStatus: string;
  reviewDecision: string;
  latestReviews: { state: string; body: string; submittedAt: string; authorAssociation: string }[];
  /** A check run has a name and a conclusion; a commit status has a context and a state. */
  statusCheckRollup: { name?: string; conclusion?: string; context?: string; state?: string }[] | null;
}

export type Verdict =
  | { kind: "merged" | "closed" | "ready" | "waiting" }
  | { kind: "failed"; reason: string; reviewedAt?: string };

const PASSED = ["SUCCESS", "NEUTRAL", "SKIPPED"];
const FAILED = ["FAILURE", "ERROR", "TIMED_OUT", "CANCELLED", "STARTUP_FAILURE"];

/** The wait before the next look: a minute, doubling up to half an hour. */
export function pollSeconds(polls: number): number {
  return Math.min(60 * 2 ** polls, 1800);
}

/** gh takes a remote's URL for a repository too. */
function repoFlag({ name }: Backlog, { workspace }: Claim): string {
  const { dir, target } = workspace!;
  const url = (): string => git(dir, ["config", `remote.${target!.remote}.url`]).replace(/^(https?:\/\/)[^/]*@/, "$1");
  return `--repo=${isFile(name) ? url() : name}`;
}

export function findPullRequest(backlog: Backlog, claim: Claim): { state: string; record: Record } | undefined {
  const args = ["pr", "list", repoFlag(backlog, claim), `--head=${claim.workspace!.branch}`, "--state=all"];
  // Anyone's fork can have a branch of that name.
  const ours = ghJson<PullRequest[]>(args, "number,url,state,isCrossRepository").filter((one) =>
    !one.isCrossRepository
  );
  const found = ours.find(({ state }) => state === "OPEN") ?? ours[0];
  return found && { state: found.state, record: { ...claim.pullRequest, number: found.number, url: found.url } };
}

export function openPullRequest(backlog: Backlog, claim: Claim): Record {
  const { item, workspace } = claim;
  const url = gh([
    ...["pr", "create", repoFlag(backlog, claim), `--base=${workspace!.target!.branch}`, `--head=${workspace!.branch}`],
    `--title=${oneLine(item.title, 200)}`,
    "--body-file=-",
  ], item.number ? `Closes #${item.number}\n` : `${item.text.slice(0, 60_000)}\n`).trim();
  const number = Number(url.match(/\/pull\/(\d+)$/)?.[1]);
  if (!number) throw new Error(`"gh pr create" gave no address: ${oneLine(url, 200)}`);
  return { number, url };
}

export function viewPullRequest(backlog: Backlog, claim: Claim): PullRequest {
  return ghJson(
    ["pr", "view", `${claim.pullRequest!.number}`, repoFlag(backlog, claim)],
    "state,headRefOid,mergeCommit,mergeStateStatus,reviewDecision,latestReviews,statusCheckRollup",
  );
}

export function mergePullRequest(backlog: Backlog, claim: Claim): void {
  const number = `${claim.pullRequest!.number}`;
  gh(["pr", "merge", number, repoFlag(backlog, claim), "--squash", `--match-head-commit=${claim.pushed}`]);
}

export function judge(pull: PullRequest, { pushed, pullRequest }: Pick<Claim, "pushed" | "pullRequest">): Verdict {
  if (pull.state !== "OPEN") return { kind: pull.state === "MERGED" ? "merged" : "closed" };
  // A request stands until its reviewer looks again, so each is acted on once.
  const requests = pull.latestReviews.filter((review) => review.state === "CHANGES_REQUESTED" && isInsider(review));
  const fresh = requests.filter(({ submittedAt }) => submittedAt > (pullRequest!.reviewedAt ?? ""));
  if (fresh.length) {
    const reason = `Changes were requested on ${pullRequest!.url}: ${fresh.map(({ body }) => body).join("\n")}`;
    return { kind: "failed", reason, reviewedAt: fresh.map(({ submittedAt }) => submittedAt).sort().at(-1) };
  }
  // What GitHub says is of another commit than ours.
  if (pull.headRefOid !== pushed) return { kind: "waiting" };
  const checks = (pull.statusCheckRollup ?? [])
    .map((check) => ({ name: check.name ?? check.context, result: check.conclusion ?? check.state ?? "" }));
  const failed = checks.filter(({ result }) => FAILED.includes(result)).map(({ name }) => name);
  if (failed.length) return { kind: "failed", reason: `Checks failed on ${pullRequest!.url}: ${failed.join(", ")}` };
  if (pull.mergeStateStatus === "DIRTY") {
    return { kind: "failed", reason: `${pullRequest!.url} conflicts with its base; fetch that, and merge it in` };
  }
  const isReady = checks.every(({ result }) => PASSED.includes(result)) && !requests.length &&
    pull.reviewDecision !== "REVIEW_REQUIRED" && ["CLEAN", "HAS_HOOKS"].includes(pull.mergeStateStatus);
  return { kind: isReady ? "ready" : "waiting" };
}

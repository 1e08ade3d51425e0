/** The requests that find, open, view and merge an item's pull request, and the shapes of their answers. */
import { gh, ghList, ghNullable, ghObject } from "../../lib/adapters/gh.ts";
import { arrayOf, isBoolean, isNumber, isText, objectWith, optional } from "../../lib/rules/shapes.ts";
import {
  createPullRequest,
  findPullRequestFor,
  isPullRequestState,
  type PullRequestState,
  repoFlagFor,
} from "../worktree/landing/pull-requests.ts";
import {
  type Backlog,
  type Claim,
  isFileBacklog,
  type PullRequestName,
  pullRequestOf,
  type PullRequestRecord,
  type ReleaseTarget,
  workspaceOf,
} from "./model.ts";

/** A pull request as gh shows it. */
export interface PullRequest {
  state: PullRequestState;
  headRefOid: string;
  mergeCommit: { oid: string } | null;
  mergeStateStatus: string;
  reviewDecision: string | null;
  latestReviews: Review[];
  statusCheckRollup: Check[] | null;
}

interface Review {
  state: string;
  body: string;
  /** Null for a review that is still a draft. */
  submittedAt: string | null;
  authorAssociation: string;
}

/** A check run has a name and a conclusion. A commit status has a context and a state. */
export interface Check {
  name?: string | null;
  workflowName?: string | null;
  startedAt?: string | null;
  conclusion?: string | null;
  context?: string | null;
  state?: string | null;
}

const maybeText = optional(ghNullable(isText));
const isMergeCommit = ghNullable(objectWith<{ oid: string }>({ oid: isText }));
const isCheck = objectWith<Check>({
  name: maybeText,
  workflowName: maybeText,
  startedAt: maybeText,
  conclusion: maybeText,
  context: maybeText,
  state: maybeText,
});
const isReview = objectWith<Review>({
  state: isText,
  body: isText,
  submittedAt: ghNullable(isText),
  authorAssociation: isText,
});

/** The pull request for the item's branch, if there is one. An open one comes before the others. */
export function findPullRequest(
  backlog: Backlog,
  claim: Claim,
): { state: PullRequestState; record: PullRequestRecord } | undefined {
  const found = findPullRequestFor(repoFlag(backlog, claim), branchOf(claim));
  return found && { state: found.state, record: { ...claim.pullRequest, number: found.number, url: found.url } };
}

/** Opens a pull request for the item's branch, which has been pushed. */
export function openPullRequest(backlog: Backlog, claim: Claim): PullRequestRecord {
  const { item } = claim;
  const body = item.number ? `Closes #${item.number}` : item.text;
  const branches = { base: targetOf(claim).branch, head: branchOf(claim) };
  return createPullRequest(repoFlag(backlog, claim), { ...branches, title: item.title, body });
}

/** The item's pull request as it is now. */
export function viewPullRequest(backlog: Backlog, claim: Claim): PullRequest {
  return ghObject<PullRequest>(["pr", "view", `${pullRequestOf(claim).number}`, repoFlag(backlog, claim)], {
    state: isPullRequestState,
    headRefOid: isText,
    mergeCommit: isMergeCommit,
    mergeStateStatus: isText,
    reviewDecision: ghNullable(isText),
    latestReviews: arrayOf(isReview),
    statusCheckRollup: ghNullable(arrayOf(isCheck)),
  });
}

/** A pull request that another tool has opened, as it is now. */
export function viewAwaitedPullRequest(
  { repo, number }: PullRequestName,
): Pick<PullRequest, "state" | "mergeCommit"> & { url: string } {
  const fields = { state: isPullRequestState, url: isText, mergeCommit: isMergeCommit };
  return ghObject(["pr", "view", `${number}`, `--repo=${repo}`], fields);
}

/** The newest pull request from the repository's own branches whose body closes that issue. */
export function findClosingPullRequest(repo: string, issue: number): PullRequestName | undefined {
  const fields = { number: isNumber, body: isText, isCrossRepository: isBoolean };
  const listed = ghList(["pr", "list", `--repo=${repo}`, `--search=${issue} in:body`, "--state=all"], fields);
  const closes = new RegExp(`\\b(close[sd]?|fix(e[sd])?|resolve[sd]?):? +(${repo})?#${issue}\\b`, "i");
  const closing = listed.filter(({ body, isCrossRepository }) => !isCrossRepository && closes.test(body));
  return closing.length ? { repo, number: Math.max(...closing.map(({ number }) => number)) } : undefined;
}

/** Squash-merges the item's pull request. GitHub refuses if its branch has moved from the commit that we know. */
export function mergePullRequest(backlog: Backlog, claim: Claim): void {
  const { number } = pullRequestOf(claim);
  gh(["pr", "merge", `${number}`, repoFlag(backlog, claim), "--squash", `--match-head-commit=${claim.pushed}`]);
}

function repoFlag({ name }: Backlog, claim: Claim): string {
  return isFileBacklog(name) ? repoFlagFor(workspaceOf(claim).dir, targetOf(claim).remote) : `--repo=${name}`;
}

function branchOf(claim: Claim): string {
  const { branch } = workspaceOf(claim);
  if (!branch) throw new Error(`The item ${claim.id} has no branch for a pull request`);
  return branch;
}

function targetOf(claim: Claim): ReleaseTarget {
  const { target } = workspaceOf(claim);
  if (!target) throw new Error(`The item ${claim.id} has no remote for a pull request`);
  return target;
}

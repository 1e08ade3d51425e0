/** The requests that find, open, view and merge an item's pull request, and the shapes of their answers. */
import { git } from "../../lib/adapters/git/git.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { arrayOf, isBoolean, isNumber, isText, objectWith, oneOf, optional } from "../../lib/rules/shapes.ts";
import { gh, ghList, ghNullable, ghObject } from "./gh.ts";
import {
  type Backlog,
  type Claim,
  isFileBacklog,
  pullRequestOf,
  type PullRequestRecord,
  type ReleaseTarget,
  workspaceOf,
} from "./model.ts";

const MAX_TITLE_CHARS = 200;
const MAX_BODY_CHARS = 60_000;

type PullRequestState = "OPEN" | "CLOSED" | "MERGED";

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
interface Check {
  name?: string | null;
  conclusion?: string | null;
  context?: string | null;
  state?: string | null;
}

const isState = oneOf("OPEN", "CLOSED", "MERGED");
const maybeText = optional(ghNullable(isText));
const isCheck = objectWith<Check>({ name: maybeText, conclusion: maybeText, context: maybeText, state: maybeText });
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
  const args = ["pr", "list", repoFlag(backlog, claim), `--head=${workspaceOf(claim).branch}`, "--state=all"];
  const listed = ghList(args, { number: isNumber, url: isText, state: isState, isCrossRepository: isBoolean });
  // Anyone's fork can have a branch of that name.
  const ours = listed.filter(({ isCrossRepository }) => !isCrossRepository);
  const found = ours.find(({ state }) => state === "OPEN") ?? ours.at(0);
  return found && { state: found.state, record: { ...claim.pullRequest, number: found.number, url: found.url } };
}

/** Opens a pull request for the item's branch, which has been pushed. */
export function openPullRequest(backlog: Backlog, claim: Claim): PullRequestRecord {
  const { item } = claim;
  const branches = [`--base=${targetOf(claim).branch}`, `--head=${workspaceOf(claim).branch}`];
  const title = oneLine(item.title, MAX_TITLE_CHARS);
  const body = item.number ? `Closes #${item.number}` : item.text.slice(0, MAX_BODY_CHARS);
  const args = ["pr", "create", repoFlag(backlog, claim), ...branches, `--title=${title}`, "--body-file=-"];
  const url = gh(args, `${body}\n`).trim();
  const number = Number(url.match(/\/pull\/(\d+)$/)?.[1]);
  if (!number) throw new Error(`"gh pr create" gave no address: ${oneLine(url, 200)}`);
  return { number, url };
}

/** The item's pull request as it is now. */
export function viewPullRequest(backlog: Backlog, claim: Claim): PullRequest {
  return ghObject<PullRequest>(["pr", "view", `${pullRequestOf(claim).number}`, repoFlag(backlog, claim)], {
    state: isState,
    headRefOid: isText,
    mergeCommit: ghNullable(objectWith({ oid: isText })),
    mergeStateStatus: isText,
    reviewDecision: ghNullable(isText),
    latestReviews: arrayOf(isReview),
    statusCheckRollup: ghNullable(arrayOf(isCheck)),
  });
}

/** Squash-merges the item's pull request. GitHub refuses if its branch has moved from the commit that we know. */
export function mergePullRequest(backlog: Backlog, claim: Claim): void {
  const { number } = pullRequestOf(claim);
  gh(["pr", "merge", `${number}`, repoFlag(backlog, claim), "--squash", `--match-head-commit=${claim.pushed}`]);
}

/** A checklist has no owner/repo, but gh also takes a remote's URL. The URL's credentials stay off the command line. */
function repoFlag({ name }: Backlog, claim: Claim): string {
  if (!isFileBacklog(name)) return `--repo=${name}`;
  const url = git(workspaceOf(claim).dir, ["config", `remote.${targetOf(claim).remote}.url`]);
  return `--repo=${url.replace(/^(https?:\/\/)[^/]*@/, "$1")}`;
}

function targetOf(claim: Claim): ReleaseTarget {
  const { target } = workspaceOf(claim);
  if (!target) throw new Error(`The item ${claim.id} has no remote for a pull request`);
  return target;
}

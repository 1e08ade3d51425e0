/** A backlog in a repository's issues. Claims and outcomes are comments, which labels make visible in a list. */
import { isInsider } from "../../lib/adapters/gh.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { MINUTE_MS } from "../../lib/rules/duration.ts";
import { mask } from "../../lib/rules/mask.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { counted } from "../../lib/rules/text.ts";
import {
  addIssueLabel,
  closeIssue,
  commentOnIssue,
  createIssue,
  createMissingLabels,
  hasIssueLabel,
  type Issue,
  type IssueSummary,
  listCollaborators,
  type ListedIssue,
  listIssues,
  removeIssueLabel,
  viewIssue,
} from "./gh-issues.ts";
import type { Claim, Counts, Item, ItemOutcome, ItemSource, ProjectRules } from "./model.ts";
import { priorityRank } from "./priority.ts";
import { findClosingPullRequest } from "./pull-request.ts";

/** Claims this close together are rivals. An older claim that left no label belongs to a runner that died. */
const RIVALRY_MS = 10 * MINUTE_MS;
const MARKER = /^<!-- claude-backlog (claim|outcome) (\w+) -->/;
const MAX_TITLE_CHARS = 250;
const MAX_DETAIL_CHARS = 500;
const OUTCOME_HEADINGS = { done: "Done", blocked: "Blocked", dropped: "Dropped" };

/** claude-tmux-multisession puts one of these on an issue whose pull request is open, in place of the backlog's label. */
const AWAITING_LABELS = ["pr-review-pending", "pr-pending"];
/** With one of these, an issue is not in that tool's queue. */
const HELD_LABELS = ["in-progress", "failed", ...AWAITING_LABELS];

/** A repository, and the labels of its backlog. */
interface Tracker {
  repo: string;
  label: string;
  workingLabel: string;
  blockedLabel: string;
  anyAuthor: boolean;
  priority?: string[];
}

/** What the first line of one of our comments says. */
interface Marker {
  kind: string;
  claimId: string;
  at: number;
}

/** The source for the labelled issues of owner/repo. */
export function issueSource(
  repo: string,
  { settings: { label, anyAuthor }, yml: { priority } }: ProjectRules,
): ItemSource {
  const ourLabels = { workingLabel: `${label}:working`, blockedLabel: `${label}:blocked` };
  const tracker = { repo, label, ...ourLabels, anyAuthor, priority };
  return {
    candidates: (claims) => unclaimedIssues(tracker, claims),
    take: (claim) => takeIssue(tracker, claim),
    reread: (claim) => rereadIssue(tracker, claim),
    mark: (claim, outcome) => markIssue(tracker, claim, outcome),
    add: (text) => addIssue(tracker, text),
    count: () => countIssues(tracker),
  };
}

function* unclaimedIssues(tracker: Tracker, claims: Claim[]): Generator<Item> {
  const isUnclaimed = ({ number }: ListedIssue): boolean => !claims.some(({ item }) => item.number === number);
  const awaiting = AWAITING_LABELS.flatMap((label) => listIssues(tracker.repo, label));
  yield* awaitingItems(tracker, awaiting.filter(isUnclaimed));
  yield* queuedItems(tracker, listIssues(tracker.repo, tracker.label).filter(isUnclaimed));
}

function* awaitingItems(tracker: Tracker, listed: ListedIssue[]): Generator<Item> {
  for (const { number } of fromAllowedAuthors(tracker, listed)) {
    const issue = viewIssue(tracker.repo, number);
    if (issue.state !== "OPEN" || !isAwaiting(tracker, issue) || hasIssueLabel(issue, tracker.workingLabel)) continue;
    const awaits = findClosingPullRequest(tracker.repo, number);
    if (awaits) yield { ...asItem(issue), awaits };
    else warn(`Passed over #${number}: its label says that it has a pull request, but none closes it`);
  }
}

function* queuedItems(tracker: Tracker, listed: ListedIssue[]): Generator<Item> {
  const unclaimed = listed.toSorted((a, b) => comparePriorityThenAge(tracker, a, b));
  const allowed = fromAllowedAuthors(tracker, unclaimed);
  // The list lags by up to minutes: an issue that it shows as taken may be free, and the other way round.
  const seemFree = allowed.filter((issue) => isFree(tracker, issue));
  const seemTaken = allowed.filter((issue) => !isFree(tracker, issue));
  for (const { number } of [...seemFree, ...seemTaken]) {
    const issue = viewIssue(tracker.repo, number);
    if (isFree(tracker, issue)) yield asItem(issue);
    const heldBy = issue.state === "OPEN" ? heldLabelOf(tracker, issue) : undefined;
    if (heldBy) warn(`Passed over #${number}, which has the label "${heldBy}"`);
  }
  const refused = unclaimed.length - allowed.length;
  if (refused) warn(`Passed over ${counted(refused, "issue")} not opened by a collaborator ("anyAuthor" takes them)`);
}

function comparePriorityThenAge({ priority }: Tracker, a: ListedIssue, b: ListedIssue): number {
  const rank = ({ labels }: ListedIssue): number => priorityRank(labels.map(({ name }) => name), priority);
  return rank(a) - rank(b) || a.createdAt.localeCompare(b.createdAt) || a.number - b.number;
}

function fromAllowedAuthors({ repo, anyAuthor }: Tracker, issues: ListedIssue[]): ListedIssue[] {
  if (anyAuthor || !issues.length) return issues;
  const collaborators = listCollaborators(repo);
  return issues.filter(({ author }) => author && collaborators.includes(author.login));
}

/** A label is no lock, but comments have an order: of two machines, the one whose comment came first wins. */
function takeIssue(tracker: Tracker, claim: Claim): boolean {
  const { repo, workingLabel, blockedLabel } = tracker;
  const hasOurClaim = (issue: Issue): boolean => markersIn(issue).some(({ claimId }) => claimId === claim.id);
  let issue = viewClaimed(tracker, claim);
  if (!isStillWanted(tracker, claim, issue)) return false;
  if (!hasOurClaim(issue)) {
    if (hasIssueLabel(issue, workingLabel)) return false;
    createMissingLabels(repo, [workingLabel, blockedLabel]);
    commentOnIssue(repo, issue.number, markedComment("claim", claim, "Taken by claude-backlog."));
    issue = viewClaimed(tracker, claim);
    if (!hasOurClaim(issue)) throw new Error(`GitHub does not show the claim on #${issue.number} yet`);
  }
  if (winningClaimId(markersIn(issue)) !== claim.id) return false;
  addIssueLabel(repo, issue.number, workingLabel);
  return true;
}

/** The first claim since the last outcome that is a rival of the newest claim. */
function winningClaimId(markers: Marker[]): string | undefined {
  const claims = markers.slice(markers.findLastIndex(({ kind }) => kind === "outcome") + 1);
  const newest = claims.at(-1);
  return newest && claims.find(({ at }) => at >= newest.at - RIVALRY_MS)?.claimId;
}

function rereadIssue(tracker: Tracker, claim: Claim): Item | undefined {
  const issue = viewClaimed(tracker, claim);
  return isStillWanted(tracker, claim, issue) ? { ...asItem(issue), awaits: claim.item.awaits } : undefined;
}

function markIssue(tracker: Tracker, claim: Claim, { how, detail }: ItemOutcome): void {
  const { repo, workingLabel, blockedLabel } = tracker;
  const issue = viewClaimed(tracker, claim);
  const hasOutcome = markersIn(issue).some(({ kind, claimId }) => kind === "outcome" && claimId === claim.id);
  if (!hasOutcome) {
    const text = `${OUTCOME_HEADINGS[how]}:\n\n    ${oneLine(mask(detail), MAX_DETAIL_CHARS)}`;
    commentOnIssue(repo, issue.number, markedComment("outcome", claim, text));
  }
  if (how === "done" && issue.state === "OPEN") closeIssue(repo, issue.number);
  if (how === "blocked") addIssueLabel(repo, issue.number, blockedLabel);
  const spentLabels = claim.item.awaits ? [...AWAITING_LABELS, workingLabel] : [workingLabel];
  for (const label of spentLabels) {
    if (hasIssueLabel(issue, label)) removeIssueLabel(repo, issue.number, label);
  }
}

function addIssue({ repo, label }: Tracker, text: string): string {
  const [firstLine, ...otherLines] = text.split("\n");
  const title = oneLine(firstLine, MAX_TITLE_CHARS);
  // A first line that did not fit in the title stays whole in the body.
  const body = title === firstLine ? otherLines.join("\n").trim() : text;
  createMissingLabels(repo, [label]);
  return `Added ${createIssue(repo, { title, body, label })}`;
}

function countIssues(tracker: Tracker): Counts {
  const issues = listIssues(tracker.repo, tracker.label);
  const open = issues.filter((issue) => isOnBacklog(tracker, issue) && !heldLabelOf(tracker, issue)).length;
  return { open, done: null, parked: issues.length - open };
}

function viewClaimed({ repo }: Tracker, { id, item }: Claim): Issue {
  if (item.number === undefined) throw new Error(`The claim ${id} names no issue of ${repo}`);
  return viewIssue(repo, item.number);
}

function isOnBacklog({ label, blockedLabel }: Tracker, issue: IssueSummary): boolean {
  return issue.state === "OPEN" && hasIssueLabel(issue, label) && !hasIssueLabel(issue, blockedLabel);
}

/** The merge of a pull request closes its issue, which then still has to be deployed. */
function isAwaiting({ blockedLabel }: Tracker, issue: IssueSummary): boolean {
  return AWAITING_LABELS.some((label) => hasIssueLabel(issue, label)) && !hasIssueLabel(issue, blockedLabel);
}

function isStillWanted(tracker: Tracker, { item }: Claim, issue: IssueSummary): boolean {
  return item.awaits ? isAwaiting(tracker, issue) : isOnBacklog(tracker, issue);
}

function heldLabelOf(tracker: Tracker, issue: IssueSummary): string | undefined {
  return HELD_LABELS.find((label) => label !== tracker.label.toLowerCase() && hasIssueLabel(issue, label));
}

function isFree(tracker: Tracker, issue: IssueSummary): boolean {
  return isOnBacklog(tracker, issue) && !hasIssueLabel(issue, tracker.workingLabel) && !heldLabelOf(tracker, issue);
}

function markedComment(kind: "claim" | "outcome", { id }: Claim, text: string): string {
  return `<!-- claude-backlog ${kind} ${id} -->\n${text}`;
}

/** Anyone can comment, so only our own markers and those of the repository's people count. */
function markersIn({ comments }: Issue): Marker[] {
  const trusted = comments.filter((comment) => comment.viewerDidAuthor || isInsider(comment));
  return trusted.flatMap(({ body, createdAt }) => {
    const [, kind, claimId] = body.match(MARKER) ?? [];
    return kind ? [{ kind, claimId, at: Date.parse(createdAt) }] : [];
  });
}

function asItem({ number, title, body }: Issue): Item {
  return { number, title, text: `${title}\n\n${body}`.trim() };
}

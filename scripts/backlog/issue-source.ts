/** A backlog in a repository's issues. Claims and outcomes are comments, which labels make visible in a list. */
import { warn } from "../../lib/basics/cli/errors.ts";
import type { BacklogSettings } from "../../lib/basics/config.ts";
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
import { isInsider } from "../../lib/adapters/gh.ts";
import type { Claim, Counts, Item, ItemOutcome, ItemSource } from "./model.ts";

/** Claims this close together are rivals. An older claim that left no label belongs to a runner that died. */
const RIVALRY_MS = 10 * MINUTE_MS;
const MARKER = /^<!-- claude-backlog (claim|outcome) (\w+) -->/;
const MAX_TITLE_CHARS = 250;
const MAX_DETAIL_CHARS = 500;
const OUTCOME_HEADINGS = { done: "Done", blocked: "Blocked", dropped: "Dropped" };

/** The word or digit in "P1", "prio-1", "priority: high" or "high priority". */
const PRIORITY_LABEL = /^(?:p(?=\d)|prio(?:rity)?\W*p?)?(\w+)(?:\W+priority)?$/;
const PRIORITY_WORDS = [["critical", "urgent"], ["high"], ["medium", "normal"], ["low"]];
const LAST_RANK = 10;

/** A repository, and the labels of its backlog. */
interface Tracker {
  repo: string;
  label: string;
  workingLabel: string;
  blockedLabel: string;
  anyAuthor: boolean;
}

/** What the first line of one of our comments says. */
interface Marker {
  kind: string;
  claimId: string;
  at: number;
}

/** The source for the labelled issues of owner/repo. */
export function issueSource(repo: string, { label, anyAuthor }: BacklogSettings): ItemSource {
  const tracker = { repo, label, workingLabel: `${label}:working`, blockedLabel: `${label}:blocked`, anyAuthor };
  return {
    candidates: (claims) => unclaimedIssues(tracker, claims),
    take: (claim) => takeIssue(tracker, claim),
    reread: (claim) => rereadIssue(tracker, claim),
    mark: (claim, outcome) => markIssue(tracker, claim, outcome),
    add: (text) => addIssue(tracker, text),
    count: () => countIssues(tracker),
  };
}

/** 0 for "P0" or "priority: critical", and so on. An issue with no priority label comes last. */
export function priorityRank(labels: string[]): number {
  return Math.min(LAST_RANK, ...labels.map(rankOfLabel));
}

function rankOfLabel(label: string): number {
  const word = label.toLowerCase().match(PRIORITY_LABEL)?.[1] ?? "";
  // A label that is only a digit is more likely an estimate than a priority.
  if (/^\d$/.test(word)) return /^p/i.test(label) ? Number(word) : LAST_RANK;
  const rank = PRIORITY_WORDS.findIndex((words) => words.includes(word));
  return rank < 0 ? LAST_RANK : rank;
}

function* unclaimedIssues(tracker: Tracker, claims: Claim[]): Generator<Item> {
  const unclaimed = listIssues(tracker.repo, tracker.label)
    .filter(({ number }) => !claims.some(({ item }) => item.number === number))
    .sort(byPriorityThenAge);
  const allowed = fromAllowedAuthors(tracker, unclaimed);
  // The list lags by up to minutes: an issue that it shows as taken may be free, and the other way round.
  const seemFree = allowed.filter((issue) => isFree(tracker, issue));
  const seemTaken = allowed.filter((issue) => !isFree(tracker, issue));
  for (const { number } of [...seemFree, ...seemTaken]) {
    const issue = viewIssue(tracker.repo, number);
    if (isFree(tracker, issue)) yield asItem(issue);
  }
  const refused = unclaimed.length - allowed.length;
  if (refused) warn(`Passed over ${counted(refused, "issue")} not opened by a collaborator ("anyAuthor" takes them)`);
}

function byPriorityThenAge(a: ListedIssue, b: ListedIssue): number {
  const rank = ({ labels }: ListedIssue): number => priorityRank(labels.map(({ name }) => name));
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
  if (!isOnBacklog(tracker, issue)) return false;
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
  return isOnBacklog(tracker, issue) ? asItem(issue) : undefined;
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
  if (hasIssueLabel(issue, workingLabel)) removeIssueLabel(repo, issue.number, workingLabel);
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
  const open = issues.filter((issue) => isOnBacklog(tracker, issue)).length;
  return { open, done: null, parked: issues.length - open };
}

function viewClaimed({ repo }: Tracker, { id, item }: Claim): Issue {
  if (item.number === undefined) throw new Error(`The claim ${id} names no issue of ${repo}`);
  return viewIssue(repo, item.number);
}

function isOnBacklog({ label, blockedLabel }: Tracker, issue: IssueSummary): boolean {
  return issue.state === "OPEN" && hasIssueLabel(issue, label) && !hasIssueLabel(issue, blockedLabel);
}

function isFree(tracker: Tracker, issue: IssueSummary): boolean {
  return isOnBacklog(tracker, issue) && !hasIssueLabel(issue, tracker.workingLabel);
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

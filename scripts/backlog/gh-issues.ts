/** The requests that a backlog makes about a repository's issues, and the shapes of their answers. */
import { arrayOf, isBoolean, isNumber, isText, objectWith, optional } from "../../lib/rules/shapes.ts";
import { gh, ghApiValues, type GhFields, ghList, ghNullable, ghObject } from "../../lib/adapters/gh.ts";

/** GitHub's search returns no more than this. */
const MAX_LISTED_ISSUES = 1000;

/** What both a list and a view tell of an issue. */
export interface IssueSummary {
  number: number;
  state: string;
  labels: { name: string }[];
}

/** An issue in a list, which can be minutes out of date. */
export interface ListedIssue extends IssueSummary {
  createdAt: string;
  /** Null if the account has been deleted. */
  author: { login: string } | null;
}

/** An issue as it is now. */
export interface Issue extends IssueSummary {
  title: string;
  body: string;
  comments: IssueComment[];
}

interface IssueComment {
  body: string;
  createdAt: string;
  authorAssociation: string;
  viewerDidAuthor?: boolean;
}

const SUMMARY_FIELDS: GhFields<IssueSummary> = {
  number: isNumber,
  state: isText,
  labels: arrayOf(objectWith({ name: isText })),
};

const isComment = objectWith<IssueComment>({
  body: isText,
  createdAt: isText,
  authorAssociation: isText,
  viewerDidAuthor: optional(isBoolean),
});

/** The oldest open issues with that label. */
export function listIssues(repo: string, label: string): ListedIssue[] {
  const filters = [`--label=${quoteLabel(label)}`, "--search=sort:created-asc", `--limit=${MAX_LISTED_ISSUES}`];
  return ghList<ListedIssue>(["issue", "list", `--repo=${repo}`, ...filters], {
    ...SUMMARY_FIELDS,
    createdAt: isText,
    author: ghNullable(objectWith({ login: isText })),
  });
}

/** One issue, with its comments. */
export function viewIssue(repo: string, number: number): Issue {
  return ghObject<Issue>(["issue", "view", `${number}`, `--repo=${repo}`], {
    ...SUMMARY_FIELDS,
    title: isText,
    body: isText,
    comments: arrayOf(isComment),
  });
}

/** Opens an issue, and returns its URL. */
export function createIssue(repo: string, issue: { title: string; body: string; label: string }): string {
  const flags = [`--title=${issue.title}`, `--label=${quoteLabel(issue.label)}`, "--body-file=-"];
  return gh(["issue", "create", `--repo=${repo}`, ...flags], `${issue.body}\n`).trim();
}

/** Adds a comment to an issue. */
export function commentOnIssue(repo: string, number: number, body: string): void {
  gh(["issue", "comment", `${number}`, `--repo=${repo}`, "--body-file=-"], body);
}

/** Closes an issue as completed. */
export function closeIssue(repo: string, number: number): void {
  gh(["issue", "close", `${number}`, `--repo=${repo}`, "--reason=completed"]);
}

/** Puts a label on an issue. The repository must have that label. */
export function addIssueLabel(repo: string, number: number, label: string): void {
  gh(["issue", "edit", `${number}`, `--repo=${repo}`, `--add-label=${quoteLabel(label)}`]);
}

/** Takes a label off an issue. */
export function removeIssueLabel(repo: string, number: number, label: string): void {
  gh(["issue", "edit", `${number}`, `--repo=${repo}`, `--remove-label=${quoteLabel(label)}`]);
}

/** Creates those of the labels that the repository lacks. */
export function createMissingLabels(repo: string, labels: string[]): void {
  const existing = ghApiValues(`repos/${repo}/labels`, "name").map((name) => name.toLowerCase());
  for (const label of labels) {
    if (existing.includes(label.toLowerCase())) continue;
    gh(["label", "create", `--repo=${repo}`, "--description=Used by claude-backlog", "--force", "--", label]);
  }
}

/** The logins of the repository's collaborators. */
export function listCollaborators(repo: string): string[] {
  return ghApiValues(`repos/${repo}/collaborators`, "login");
}

/** Whether the issue has that label. GitHub ignores the case of a label's name. */
export function hasIssueLabel({ labels }: IssueSummary, label: string): boolean {
  return labels.some(({ name }) => name.toLowerCase() === label.toLowerCase());
}

/** gh reads the value of a label flag as a line of CSV. */
function quoteLabel(label: string): string {
  return /[",]/.test(label) ? `"${label.replaceAll('"', '""')}"` : label;
}

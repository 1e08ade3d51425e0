/** A backlog in a repository's issues. */
import { warn } from "../../lib/basics/cli/errors.ts";
import type { BacklogSettings } from "../../lib/basics/config.ts";
import { mask } from "../../lib/rules/mask.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { counted } from "../../lib/rules/text.ts";
import { gh, ghJson, isInsider } from "./gh.ts";
import type { Claim, Item, ItemSource } from "./model.ts";

interface Issue {
  number: number;
  title: string;
  body: string;
  state: string;
  createdAt: string;
  author: { login: string };
  labels: { name: string }[];
  comments: { body: string; createdAt: string; authorAssociation: string; viewerDidAuthor: boolean }[];
}

/** GitHub's search gives no more. */
const MAX_LISTED = 1000;
/** Claims this close together are rivals. An older one that left no label has died. */
const RIVALRY_MS = 600_000;
const MARK = /^<!-- claude-backlog (claim|outcome) (\w+) -->/;
const PRIORITIES = ["critical|urgent", "high", "medium|normal", "low"];

/** 0 for "P0" or "priority: critical", and so on. An issue with no such label comes last. */
export function rankOf(labels: string[]): number {
  const ranks = labels.flatMap((label) => {
    const [, word] = label.toLowerCase().match(/^(?:p(?=\d)|prio(?:rity)?\W*p?)?(\w+)(?:\W+priority)?$/) ?? [];
    if (/^\d$/.test(word)) return /^p/i.test(label) ? Number(word) : [];
    const rank = PRIORITIES.findIndex((names) => names.split("|").includes(word));
    return rank < 0 ? [] : rank;
  });
  return Math.min(10, ...ranks);
}

export function issueSource(repo: string, { label, anyAuthor }: BacklogSettings): ItemSource {
  const [working, blocked] = [`${label}:working`, `${label}:blocked`];
  const here = `--repo=${repo}`;
  // gh reads a label's name as a line of CSV.
  const quoted = (name: string): string => /[",]/.test(name) ? `"${name.replaceAll('"', '""')}"` : name;
  const has = ({ labels }: Issue, name: string): boolean =>
    labels.some((one) => one.name.toLowerCase() === name.toLowerCase());
  const isWanted = (issue: Issue): boolean => issue.state === "OPEN" && has(issue, label) && !has(issue, blocked);
  const view = (number?: number): Issue =>
    ghJson(["issue", "view", `${number}`, here], "number,title,body,state,author,labels,comments");
  const list = (): Issue[] =>
    ghJson(
      ["issue", "list", here, `--label=${quoted(label)}`, "--search=sort:created-asc", `--limit=${MAX_LISTED}`],
      "number,state,createdAt,author,labels",
    );
  const asItem = ({ number, title, body }: Issue): Item => ({ number, title, text: `${title}\n\n${body}`.trim() });
  const marks = ({ comments }: Issue): { kind: string; id: string; at: number }[] =>
    comments.filter((comment) => comment.viewerDidAuthor || isInsider(comment)).flatMap(({ body, createdAt }) => {
      const [, kind, id] = body.match(MARK) ?? [];
      return kind ? { kind, id, at: Date.parse(createdAt) } : [];
    });
  const comment = ({ id, item }: Claim, kind: string, text: string): void =>
    void gh(
      ["issue", "comment", `${item.number}`, here, "--body-file=-"],
      `<!-- claude-backlog ${kind} ${id} -->\n${text}`,
    );
  const relabel = ({ number }: Issue, how: "add" | "remove", name: string): void =>
    void gh(["issue", "edit", `${number}`, here, `--${how}-label=${quoted(name)}`]);
  const makeLabels = (...names: string[]): void => {
    const output = gh(["api", `repos/${repo}/labels`, "--paginate", "--jq=.[].name"]).toLowerCase().split("\n");
    for (const name of names.filter((name) => !output.includes(name.toLowerCase()))) {
      gh(["label", "create", here, "--description=Used by claude-backlog", "--force", "--", name]);
    }
  };

  return {
    *candidates(claims) {
      const rank = ({ labels }: Issue): number => rankOf(labels.map(({ name }) => name));
      const listed = list().filter(({ number }) => !claims.some(({ item }) => item.number === number))
        .sort((a, b) => rank(a) - rank(b) || a.createdAt.localeCompare(b.createdAt) || a.number - b.number);
      const trusted = anyAuthor || !listed.length
        ? undefined
        : gh(["api", `repos/${repo}/collaborators`, "--paginate", "--jq=.[].login"]).split("\n").filter(Boolean);
      const allowed = listed.filter(({ author }) => trusted?.includes(author?.login) ?? true);
      // The list lags behind, by up to minutes: one that it shows as taken may be free, and the other way round.
      const looksFree = (issue: Issue): number => Number(isWanted(issue) && !has(issue, working));
      for (const { number } of allowed.toSorted((a, b) => looksFree(b) - looksFree(a))) {
        const issue = view(number);
        if (looksFree(issue)) yield asItem(issue);
      }
      const left = listed.length - allowed.length;
      if (left) warn(`Passed over ${counted(left, "issue")} not opened by a collaborator ("anyAuthor" takes them)`);
    },
    /** A label is no lock, but comments have an order: of two machines, the one whose comment came first wins. */
    take(claim) {
      let issue = view(claim.item.number);
      if (!isWanted(issue)) return false;
      if (!marks(issue).some(({ id }) => id === claim.id)) {
        if (has(issue, working)) return false;
        makeLabels(working, blocked);
        comment(claim, "claim", "Taken by claude-backlog.");
        issue = view(claim.item.number);
      }
      const all = marks(issue);
      const rivals = all.slice(all.findLastIndex(({ kind }) => kind === "outcome") + 1);
      const first = rivals.find(({ at }) => at >= rivals.at(-1)!.at - RIVALRY_MS);
      if (!all.some(({ id }) => id === claim.id)) {
        throw new Error(`GitHub does not show the claim on #${issue.number} yet`);
      }
      if (first?.id === claim.id) relabel(issue, "add", working);
      return first?.id === claim.id;
    },
    reread({ item }) {
      const issue = view(item.number);
      return isWanted(issue) ? asItem(issue) : undefined;
    },
    mark(claim) {
      const { how, detail } = claim.outcome!;
      const issue = view(claim.item.number);
      if (!marks(issue).some(({ kind, id }) => kind === "outcome" && id === claim.id)) {
        comment(claim, "outcome", `${how[0].toUpperCase()}${how.slice(1)}:\n\n    ${oneLine(mask(detail), 500)}`);
      }
      if (how === "done" && issue.state === "OPEN") {
        gh(["issue", "close", `${issue.number}`, here, "--reason=completed"]);
      }
      if (how === "blocked") relabel(issue, "add", blocked);
      if (has(issue, working)) relabel(issue, "remove", working);
    },
    add(text) {
      const [title, ...rest] = text.split("\n");
      const short = oneLine(title, 250);
      makeLabels(label);
      const args = ["issue", "create", here, `--title=${short}`, `--label=${quoted(label)}`, "--body-file=-"];
      return `Added ${gh(args, `${short === title ? rest.join("\n").trim() : text}\n`).trim()}`;
    },
    count() {
      const issues = list();
      const open = issues.filter(isWanted).length;
      return { open, done: null, parked: issues.length - open };
    },
  };
}

/** Finds and opens a branch's pull request, through gh. */
import { gh, ghList } from "../../../lib/adapters/gh.ts";
import { git, type GitPlace } from "../../../lib/adapters/git/git.ts";
import { oneLine } from "../../../lib/rules/quote.ts";
import { isBoolean, isNumber, isText, oneOf } from "../../../lib/rules/shapes.ts";

const MAX_TITLE_CHARS = 200;
const MAX_BODY_CHARS = 60_000;

export type PullRequestState = "OPEN" | "CLOSED" | "MERGED";

export const isPullRequestState = oneOf("OPEN", "CLOSED", "MERGED");

/** gh's `--repo` flag for a remote. gh also takes a URL, whose credentials stay off the command line. */
export function repoFlagFor(place: GitPlace, remote: string): string {
  const url = git(place, ["config", `remote.${remote}.url`]);
  return `--repo=${url.replace(/^(https?:\/\/)[^/]*@/, "$1")}`;
}

/** The branch's pull request, if it has one. An open one comes before the others. */
export function findPullRequestFor(
  repoFlag: string,
  branch: string,
): { number: number; url: string; state: PullRequestState } | undefined {
  const fields = { number: isNumber, url: isText, state: isPullRequestState, isCrossRepository: isBoolean };
  const listed = ghList(["pr", "list", repoFlag, `--head=${branch}`, "--state=all"], fields);
  // Anyone's fork can have a branch of that name.
  const ours = listed.filter(({ isCrossRepository }) => !isCrossRepository);
  return ours.find(({ state }) => state === "OPEN") ?? ours.at(0);
}

/** Opens a pull request for a branch that has been pushed. */
export function createPullRequest(
  repoFlag: string,
  { base, head, title, body }: Record<"base" | "head" | "title" | "body", string>,
): { number: number; url: string } {
  const flags = [`--base=${base}`, `--head=${head}`, `--title=${oneLine(title, MAX_TITLE_CHARS)}`, "--body-file=-"];
  const url = gh(["pr", "create", repoFlag, ...flags], `${body.slice(0, MAX_BODY_CHARS)}\n`).trim();
  const number = Number(url.match(/\/pull\/(\d+)$/)?.[1]);
  if (!number) throw new Error(`"gh pr create" gave no address: ${oneLine(url, 200)}`);
  return { number, url };
}

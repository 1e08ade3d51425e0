/**
 * A stand-in for `gh`, with its repository in ~/github.json and its calls in ~/gh.calls. Its flags and fields are those
 * of cli/cli 2.60, and it refuses any other. A list of issues is `stale` where the file has that, as a search can be.
 */
import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import { parseArgs } from "node:util";

const file = `${process.env.HOME}/github.json`;
const hub = JSON.parse(readFileSync(file, "utf8"));
const args = process.argv.slice(2);
if (args[0] === "--version") {
  console.log("gh version 2.60.0 (2024-10-24)");
  process.exit();
}
appendFileSync(`${process.env.HOME}/gh.calls`, `${JSON.stringify(args)}\n`);

const FLAGS: Record<string, string> = {
  "issue list": "repo label search limit json",
  "issue view": "repo json",
  "issue comment": "repo body-file",
  "issue edit": "repo add-label remove-label",
  "issue close": "repo reason",
  "issue create": "repo title label body-file",
  "label create": "repo description force!",
  "pr list": "repo head search state json",
  "pr view": "repo json",
  "pr create": "repo base head title body-file",
  "pr merge": "repo squash! match-head-commit",
  api: "paginate! jq",
};
const command = args[0] === "api" ? "api" : args.slice(0, 2).join(" ");
const options = Object.fromEntries(
  FLAGS[command].split(" ").map((flag) => [flag.replace("!", ""), { type: flag.endsWith("!") ? "boolean" : "string" }]),
);
const parsed = parseArgs({ args, options: options as never, allowPositionals: true });
const [given, word] = [parsed.values as Record<string, string>, parsed.positionals.at(-1)!];

function refuse(message: string): never {
  console.error(message);
  process.exit(1);
}

const git = (...args: string[]) => execFileSync("git", ["-C", hub.remote, ...args], { encoding: "utf8" }).trim();
const fields = (object: Record<string, unknown>) =>
  Object.fromEntries(
    given.json.split(",").map((key) => [key, key in object ? object[key] : refuse(`Unknown JSON field: "${key}"`)]),
  );
const numbered = (all: { number: number }[]) =>
  all.find(({ number }) => number === Number(word)) ??
    refuse(`GraphQL: Could not resolve to an issue or pull request with the number of ${word}.`);
const label = (name: string) => hub.labels.includes(name) ? { name } : refuse(`'${name}' not found`);
const body = () => readFileSync(0, "utf8");
const number = hub.issues.length + hub.pulls.length + 1;
const pull = (one) => ({ ...one, headRefOid: one.headRefOid ?? git("rev-parse", one.head) });
const issue = () => numbered(hub.issues);

const COMMANDS = {
  "issue list": () =>
    (hub.stale ?? hub.issues).filter(({ state, labels }) =>
      state === "OPEN" && labels.some(({ name }) => name === given.label)
    )
      .toReversed().slice(0, Number(given.limit ?? 30)).map(fields),
  "issue view": () => fields(issue()),
  "issue comment": () =>
    void issue().comments.push(...hub.rivals?.splice(0) ?? [], {
      body: body(),
      createdAt: new Date(),
      authorAssociation: "OWNER",
      viewerDidAuthor: true,
    }),
  "issue edit"() {
    if (given["add-label"]) issue().labels.push(label(given["add-label"]));
    else issue().labels = issue().labels.filter(({ name }) => name !== label(given["remove-label"]).name);
  },
  "issue close": () => void (issue().state = "CLOSED"),
  "issue create"() {
    hub.issues.push({ ...hub.blank, number, title: given.title, body: body(), labels: [label(given.label)] });
    return `https://github.com/me/app/issues/${number}`;
  },
  "label create": () => void hub.labels.push(word),
  "pr list": () =>
    hub.pulls.filter(({ head, body }) => given.search ? body.includes(given.search.split(" ")[0]) : head === given.head)
      .map(fields),
  "pr view": () => fields(pull(numbered(hub.pulls))),
  "pr create"() {
    if (hub.pulls.some(({ head, state }) => head === given.head && state === "OPEN")) {
      refuse("a pull request already exists");
    }
    git("rev-parse", "--verify", given.head);
    const url = `https://github.com/me/app/pull/${number}`;
    const unjudged = {
      mergeCommit: null,
      mergeStateStatus: "BLOCKED",
      reviewDecision: "",
      latestReviews: [],
      statusCheckRollup: [],
    };
    hub.pulls.push({ ...given, ...unjudged, number, url, body: body(), state: "OPEN", isCrossRepository: false });
    return url;
  },
  "pr merge"() {
    const one = numbered(hub.pulls);
    if (pull(one).headRefOid !== given["match-head-commit"]) refuse("GraphQL: Head branch was modified.");
    const oid = git("commit-tree", `${one.head}^{tree}`, "-p", one.base, "-m", one.title);
    git("update-ref", `refs/heads/${one.base}`, oid);
    Object.assign(one, { state: "MERGED", mergeCommit: { oid } });
  },
  api: () => hub[word.match(/^repos\/me\/app\/(labels|collaborators)$/)![1]].join("\n"),
};

if (hub.down) refuse("HTTP 502: Bad Gateway (https://api.github.com/graphql)");
const result = COMMANDS[command]();
// The request has gone through, and its sender never learns of that.
const kills = hub.killAfter === command;
writeFileSync(file, JSON.stringify({ ...hub, killAfter: kills ? undefined : hub.killAfter }));
if (kills) {
  // On Deno, shells stand between the kit and the program that it runs.
  const { lineage, readProcesses } = await import("../../lib/basics/processes.ts");
  const processes = readProcesses();
  const isKit = (pid: number) => processes.argv(pid).some((word) => word.endsWith("/bin/claude-backlog"));
  process.kill(lineage(process.ppid, processes).find(isKit)!, "SIGKILL");
} else if (result) console.log("%s", typeof result === "string" ? result : JSON.stringify(result));

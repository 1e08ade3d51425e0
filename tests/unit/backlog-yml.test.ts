import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { tagOf } from "../../scripts/backlog/item-project.ts";
import { priorityRank } from "../../scripts/backlog/priority.ts";
import { joinRules } from "../../scripts/backlog/project-rules.ts";
import { reviewWakeSeconds } from "../../scripts/backlog/review.ts";
import { withMessageVariable } from "../../scripts/backlog/yml-commands.ts";
import { parseBacklogYml } from "../../scripts/backlog/yml-format.ts";

const parse = (text) => parseBacklogYml(".backlog.yml", text);

test("every key of .backlog.yml is read or named", async () => {
  const lines = [
    "# Settings",
    "repo: me/app  # on GitHub",
    "file:",
    "deploy: true",
    "label: 2024",
    "priority: [now, 2]",
    "pr_required: false",
    "pr_poll_interval: 300",
    "pr_timeout: 86400",
    'notify: bash ~/tell.sh "{message}"  # optional',
    "single_session_lock: true",
    "constructor: 1",
  ];
  for (const eol of ["\n", "\r\n"]) {
    assert.deepEqual(await parse(lines.join(eol)), {
      repo: "me/app",
      file: undefined,
      deploy: "true",
      label: "2024",
      priority: ["now", "2"],
      requiresPullRequest: false,
      pollSeconds: 300,
      reviewTimeoutSeconds: 86400,
      notify: 'bash ~/tell.sh "{message}"',
      ignored: ["single_session_lock", "constructor"],
    });
  }
  for (const text of ["", "# nothing\n", "---\n"]) assert.deepEqual(await parse(text), { ignored: [] });
});

test("pr_required is true however it is written, and what is unclear is an error", async () => {
  const values = ["true", "True", "yes", "ON", '"true"', "!!bool true", "true # why"];
  const texts = [...values.map((value) => `pr_required: ${value}`), "PR-Required: true", "  prRequired : yes"];
  for (const text of texts) assert.equal((await parse(text)).requiresPullRequest, true, text);
  const unclear = [
    ...["", "~", "1", "ture", "[true]"].map((value) => `pr_required: ${value}`),
    "pr_required:true",
    "pr_required = true",
    "- pr_required: true",
    "pr_requierd: true",
    "backlog:\n  pr_required: true",
    "deploy: make\n  pr_required: true",
    "label: a\n\tpr_required: true",
    "pr_required: true\npr_required: false",
    "pr_required: true\nPR_REQUIRED: false",
    "label: a\n---\npr_required: true",
    "deploy: [make]",
    "priority: P0, P1",
    "pr_timeout: 0",
  ];
  for (const text of unclear) await assert.rejects(parse(text), /^Error: Cannot use .backlog.yml: [^\n]+$/, text);
});

test("the file beats the settings for all projects and loses to the project's, but nothing undoes pr_required", () => {
  const shared = { deploy: "shared", label: "shared", release: "push" };
  const written = { deploy: "file", label: "file", requiresPullRequest: true, ignored: [] };
  const { settings, yml } = joinRules(shared, written, { deploy: "own", release: "push" });
  assert.deepEqual(settings, { deploy: "own", label: "file", release: "pull-request" });
  assert.deepEqual([yml.deploy, yml.ignored.map((key) => key.split(" ")[0])], [undefined, ["deploy"]]);
  assert.equal(joinRules(shared, written, { release: "none" }).settings.release, "none");
  const allowsPush = { requiresPullRequest: false, ignored: [] };
  assert.equal(joinRules(shared, allowsPush, { release: "pull-request" }).settings.release, "pull-request");
});

test("{message} is one word of text, bare or inside either kind of quotes", () => {
  const message = 'it\'s  "$(echo ran)" `echo ran` $HOME * \\ ; {message}';
  const words = {
    "{message}": "@",
    '"{message}"': "@",
    "'{message}'": "@",
    "--text={message}": "--text=@",
    '"it\'s {message}"': "it's @",
    '\'{"text": "{message}"}\'': '{"text": "@"}',
    '"\\"{message}\\""': '"@"',
    "\\'{message}": "'@",
    "'\\'{message}'{message}'": "\\@@",
    '"$(printf %s {message})"': "@",
  };
  for (const shell of ["/bin/sh", "/bin/bash"]) {
    for (const [word, wanted] of Object.entries(words)) {
      const command = withMessageVariable(`printf '<%s>' ${word}`);
      const output = execFileSync(shell, ["-c", command], { env: { BACKLOG_MESSAGE: message }, encoding: "utf8" });
      assert.equal(output, `<${wanted.replaceAll("@", () => message)}>`, `${shell} ${word}`);
    }
  }
});

test("a bug comes right after the first priority, unless the file's order has a place for it", () => {
  const sorted = (labels, order) => labels.toSorted((a, b) => priorityRank([a], order) - priorityRank([b], order));
  assert.deepEqual(sorted(["none", "P2", "P1", "Bug", "P0"]), ["P0", "Bug", "P1", "P2", "none"]);
  assert.deepEqual(sorted(["P0", "soon", "bug", "now"], ["Now", "soon"]), ["now", "bug", "soon", "P0"]);
  assert.deepEqual(sorted(["bug", "soon", "now"], ["now", "soon", "bug"]), ["now", "soon", "bug"]);
});

test("pr_poll_interval stays the same for a file, and doubles up to an hour for issues", () => {
  const waits = (name) =>
    [0, 1, 2, 9].map((ticks) => reviewWakeSeconds({ name, yml: { pollSeconds: 300 } }, { ticks }));
  assert.deepEqual([waits("/list.md"), waits("me/app")], [[300, 300, 300, 300], [300, 300, 600, 3600]]);
});

test("a tag is a name at the start of a title, and never a link or a path", () => {
  const titles = ["[api] x", "[my app]x", "**[api]** x", "[api](url) x", "x [api]", "[../api] x", "[~] x", "[a/b] x"];
  assert.deepEqual(titles.map(tagOf), ["api", "my app", "api", ...Array(5).fill(undefined)]);
});

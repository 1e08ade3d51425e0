import assert from "node:assert/strict";
import { test } from "node:test";
import { shortHash } from "../../lib/rules/text.ts";
import { MANUAL } from "../support/events.ts";
import { commit, repository } from "../support/repo.ts";
import { sandbox } from "../support/sandbox.ts";

test("the digest has each conversation's work and need, the backlog and the mail, and calls no model", async () => {
  await using box = await sandbox();
  assert.match(await box.ok(["claude-tmux", "digest"]), /^Nothing has happened since .*\d\d:\d\d\n$/);
  assert.match(await box.fails(["claude-tmux", "digest", "--since", "8"], { code: 2 }), /a duration such as 8h/);

  const repo = await repository(box, "app");
  const gone = await box.converse("gone");
  await box.exit(gone);
  const asks = await box.launch("asks", ...MANUAL);
  await box.type(asks.pane, "MOCK_BASH touch x");
  await box.row({ id: asks.id, state: "waiting" });
  await box.run(["notify-session", "asks", "when you can", "--after-turn", "--from", "me"]);
  const app = await box.launch("app", "--", "--allowedTools", "Bash", "--permission-mode", "default");
  box.write("work.sh", `${commit("draft", "b")}; echo two >> b; git commit -qam 'Add b' --amend; touch loose`);
  await box.say(app, `MOCK_BASH sh ${box.path("work.sh")}`);
  await box.say(app, "MOCK_SAY All done, 100%s");
  await repo.sh(`export GIT_COMMITTER_DATE='${Math.round(Date.now() / 1000) + 60} +0000'; ${commit("mine")}`);

  const name = box.path("app/todo.md");
  const folder = `.local/state/claude-tmux/backlogs/todo_md-${shortHash(name)}`;
  const outcome = (title, outcome, at) => JSON.stringify({ at, id: title, title, outcome, detail: "why" });
  const now = new Date();
  box.write(`${folder}/backlog.json`, { version: 1, name, dir: repo.dir });
  const outcomes = [outcome("old", "done", new Date(0)), outcome("one", "done", now), outcome("two", "blocked", now)];
  box.write(`${folder}/outcomes.jsonl`, `${outcomes.join("\n")}\n`);

  const turns = box.api.turns.length;
  const [heading, ...paragraphs] = (await box.ok(["claude-tmux", "digest"])).trimEnd().split("\n\n");
  assert.match(heading, /: 3 conversations, 2 need you$/);
  const expected = [
    /^⏸ asks.*\(waiting for \d+s\)\n {2}Needs you: permission: Bash touch x → claude-tmux switch \w{8}/,
    /^• app.*\(done, \d+s ago\)\n {2}Said: All done, 100%s\n {2}1 commit, \+2 -0; 1 file uncommitted\n {2}\w{7} Add b$/,
    /^✓ gone.*\(done, closed, \d+s ago\)\n {2}Said: /,
    /^Backlog ~\/app\/todo.md\n {2}blocked: two \(why\)\n {2}done: one \(why\)$/,
    /^Undelivered messages\n {2}pending: me → asks: .*when you can/,
  ];
  for (const [index, pattern] of expected.entries()) assert.match(paragraphs[index], pattern);

  const { conversations } = JSON.parse(await box.ok(["claude-tmux", "digest", "--json"]));
  assert.deepEqual(conversations.map(({ id, needs, turns }) => [id, needs?.kind, turns]), [
    [asks.id, "answer", 1],
    [app.id, "read", 2],
    [gone.id, undefined, 1],
  ]);
  const brief = JSON.parse(await box.ok(["claude-tmux", "digest", "--json", "--since", "0.001s"]));
  assert.deepEqual([brief.conversations.map(({ id }) => id), brief.earlierUnseen, brief.backlog], [[asks.id], 1, []]);
  assert.equal(box.api.turns.length, turns);
});

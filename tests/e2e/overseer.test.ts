import assert from "node:assert/strict";
import { test } from "node:test";
import { commit, repository } from "../support/repo.ts";
import { sandbox, until } from "../support/sandbox.ts";

const BRANCHES = ["login", "search", "cache"];

/** The skill's table, as the model got it: the command line for each purpose. */
function commandsIn(skill) {
  return Object.fromEntries([...skill.matchAll(/^\| ([\w ]+?) +\| `(.*)` +\|$/gm)].map(([, to, line]) => [to, line]));
}

/** The overseer's moves. Each `yield` is one order to the mock, and gives back what the model is then told. */
function* oversee() {
  const commands = commandsIn(yield 'MOCK_TOOL Skill {"skill":"claude-sessions"}');
  const run = (purpose, branch = "", text = "") => {
    const words = { PROJECT: "shop", BRANCH: branch, NAME: `shop@${branch}`, TEXT: text };
    return `MOCK_BASH ${commands[purpose].replace(/PROJECT|BRANCH|NAME|TEXT/g, (word) => words[word])}`;
  };
  for (const branch of BRANCHES) {
    assert.match(yield run("launch a worktree", branch), /started in/);
    assert.match(yield run("message", branch, `Build ${branch}, and commit it`), /delivered/);
  }
  assert.equal((yield run("list")).match(/ shop@\w+ /g).length, 3);
  for (const branch of BRANCHES) {
    let result = yield run("wait", branch);
    if (branch === "cache") {
      assert.match(result, /Exit code 3/);
      assert.match(yield run("continue", branch), /continued/);
      result = yield run("wait", branch);
    }
    assert.match(result, /^finished/);
  }
  assert.match(yield run("ask for a reply", "login", "What did you do?"), /Committed login/);
  for (const branch of BRANCHES) assert.doesNotMatch(yield run("merge", branch), /Exit code/);
  return "MOCK_SAY All three have landed";
}

/** A worker commits its task and says so. The API fails the first request of the one in "cache". */
function* work(branch) {
  if (branch === "cache") yield "MOCK_ERROR 500";
  yield `MOCK_BASH ${commit(branch)}`;
  for (;;) yield `MOCK_SAY Committed ${branch}`;
}

test("main follows its skill: three worktrees get a task each, one is continued, and all three land", async () => {
  await using box = await sandbox();
  const repo = await repository(box, "shop");
  box.addSettings({ permissions: { allow: ["Bash", "Skill"] } });
  box.configure({ claudeOptions: ["--permission-mode", "manual"], worktrees: { test: "test -e src/a" } });
  const main = await box.launch("main");

  const overseer = oversee();
  const workers = new Map(BRANCHES.map((branch) => [branch, work(branch)]));
  let ending;
  box.api.model.play = (texts, request) => {
    const history = JSON.stringify(request.messages);
    const branch = !history.includes("Land three features") && history.match(/Build (\w+), and commit/)[1];
    try {
      const { value, done } = (workers.get(branch) ?? overseer).next(texts.join("\n"));
      if (done) ending ??= value;
      return value;
    } catch (error) {
      ending = error;
    }
  };
  await box.type(main.pane, "Land three features in shop");
  while (!ending) {
    const turnCount = box.api.turns.length;
    await until("a Claude makes its next move", () => ending || box.api.turns.length > turnCount);
  }
  assert.equal(ending, "MOCK_SAY All three have landed");

  assert.match(box.api.turns[0].history, /claude-sessions: Oversees/);
  assert.equal(box.api.count("[from:main] Build"), 4, "one request failed, and was sent again");
  assert.equal(await repo.sh("git log --reverse --format=%s main"), ["first", ...BRANCHES].join("\n"));
  assert.deepEqual([await repo.list(), box.liveIds()], [[], [main.id]]);
});

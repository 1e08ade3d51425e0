import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { waitFor } from "../../lib/basics/wait.ts";
import { CRASH_NOTE } from "../../lib/rules/continuation.ts";
import { project } from "../support/backlog.ts";
import { sandbox, until } from "../support/sandbox.ts";

const tool = (name, input) => `MOCK_TOOL ${name} ${JSON.stringify(input)}`;

/**
 * Has the mock API follow the skill, with no memory but of its last move. Each move has a name, and `before` is awaited
 * ahead of it.
 */
function playSkill(box, source, before = (_) => {}) {
  const cb = (action, rest = "") => `MOCK_BASH claude-backlog ${action} ${source} ${rest}`;
  const agent = (name) =>
    tool("Agent", { subagent_type: `backlog-${name}`, description: name, prompt: `Do ${tick.text}` });
  const wake = (delaySeconds) =>
    tool("ScheduleWakeup", { delaySeconds, reason: "next tick", prompt: `/backlog ${source} --continue`, noop: false });
  const MOVES = {
    schedule: () => wake(1200),
    pick: () => cb("next", `--json ${continues ? "--continue" : ""}`),
    implement: () => agent("coder"),
    commit: () =>
      tick.commits.length
        ? "MOCK_BASH git log"
        : `MOCK_BASH echo ${tick.text} >> work; git commit -qm ${tick.text} work`,
    implemented: () => cb("stage", "test"),
    test: () => agent("tester"),
    check: () => cb("test"),
    tested: () => cb("stage", "release"),
    release: () => agent("releaser"),
    push: () => cb("release"),
    record: () => cb("done"),
    reschedule: () => wake(60),
    stop: () => tool("ScheduleWakeup", { stop: true }),
    end: () => "MOCK_SAY The end of the tick",
  };
  const IN_AGENT = {
    "You implement one item": "commit",
    "You check one item's work": "check",
    "You release one item": "push",
  };
  const AFTER = {
    schedule: "pick",
    implement: "implemented",
    implemented: "test",
    test: "tested",
    tested: "release",
    release: "record",
    record: "reschedule",
  };
  let [last, tick, continues] = [];
  const moves = [];
  box.api.model.play = async (texts, request) => {
    const [said, system] = [texts.join("\n"), JSON.stringify(request.system)];
    const inAgent = Object.entries(IN_AGENT).find(([words]) => system.includes(words))?.[1];
    let move = inAgent;
    if (inAgent && request.messages.some(({ role }) => role === "assistant")) return "MOCK_SAY PASS";
    if (said.includes(CRASH_NOTE) && !said.includes("This is one tick")) return "MOCK_SAY I have checked";
    if (!inAgent && said.includes("This is one tick of a backlog")) {
      [move, continues] = ["schedule", /Its arguments: .*--continue/.test(said)];
    } else if (!inAgent && last === "pick") {
      tick = JSON.parse(said.match(/^\{.*^\}/ms)[0]);
      move = tick.state === "finished" ? "stop" : tick.stage;
    } else if (!inAgent) {
      if (["implement", "test", "release"].includes(last) && !said.includes("<task-notification>")) {
        return "MOCK_SAY Waiting";
      }
      move = AFTER[last] ?? "end";
    }
    if (!inAgent) last = move;
    moves.push(move);
    if (await before(move)) return last = "killed";
    return MOVES[move]();
  };
  return moves;
}

async function setUp(box, list) {
  const repo = await project(box, list);
  await repo.sh("touch work; git add work; git commit -q --amend -m list; git push -qf");
  box.addSettings({ permissions: { allow: ["Bash"] } });
  box.configure({ claudeOptions: ["--permission-mode", "acceptEdits"], backlog: { test: "test -s work" } });
  return repo;
}

test("three items land once each, though Claude is killed before every move of the skill in turn", async () => {
  await using box = await sandbox();
  const { cb, landed, source } = await setUp(box, "- [ ] one\n- [ ] two\n- [ ] three\n");
  const systemctl = box.fake("systemctl");
  const due = "schedule pick implement commit implemented test check tested release push record reschedule end".split(
    " ",
  );
  const pending = [...due];
  let isDead = false;
  const moves = playSkill(box, source, async (move) => {
    if (move !== pending[0] || isDead) return false;
    pending.shift();
    assert.equal(box.registered().length, 1);
    await box.kill(box.registered()[0].pid);
    if (pending.length % 4 === 0) await box.killServer();
    return isDead = true;
  });
  await box.run(["claude-backlog", "start", source, "--no-linger"]);
  assert.ok(systemctl().includes("--user enable claude-backlog.timer"));
  const timer = box.read(".config/systemd/user/claude-backlog.service").match(/^ExecStart=(.*)/m)[1].split(" ");
  let id;
  for (let kills = 0; kills < due.length; kills++) {
    await until(`it is killed before "${pending[0]}"`, () => isDead);
    isDead = false;
    // Before its first reply, a conversation has nothing to resume.
    if (kills === 4) id = box.api.turns.at(-1).session;
    await box.run(timer);
  }
  await until("the last item is done", () => !box.read("app/backlog.md").includes("[ ]") && moves.at(-1) === "end");
  assert.equal(await box.ok(timer), "", "a Claude that has a wake-up gets no tick");
  await box.kill((await box.row({ id, state: "finished" })).pid);
  await box.ok(timer);
  await until("the run stops", () => moves.includes("stop"));
  assert.deepEqual([await landed(), box.read("app/work")], [["one", "two", "three"], "one\ntwo\nthree\n"]);
  assert.ok(box.api.count(CRASH_NOTE) > 0);
  assert.match(await cb("status"), /0 open, 3 done, 0 parked; the run is over/);
  assert.ok(!existsSync(box.path(".config/systemd/user/claude-backlog.timer")));
});

test("at the weekly limit, a kept run says until when, and sends no tick", async () => {
  await using box = await sandbox();
  box.subscribe();
  const { cb, source } = await setUp(box, "- [ ] one\n");
  box.fake("systemctl", 'case "$*" in *ActiveState*) echo active;; *) echo enabled;; esac');
  box.api.model.play = () => "MOCK_LIMIT 200000";
  await box.run(["claude-backlog", "start", source, "--no-linger"]);
  await box.row({ outcome: "limited", state: "waiting" });
  const requests = box.api.turns.length;
  assert.match(await box.fails(["claude-backlog", "tick"]), /limited until .*it continues at .*dialog/);
  assert.match(await cb("status"), /limited until/);
  await box.row({ pending: 1 });
  assert.equal(box.api.turns.length, requests);
});

test("typed by hand, /backlog goes on by its own wake-up, and then stops", async () => {
  await using box = await sandbox();
  const { landed, source } = await setUp(box, "- [ ] one\n");
  const moves = playSkill(box, source);
  box.addSettings({ hooks: { Stop: [{ hooks: [{ type: "command", command: "cat > ~/stop.json" }] }] } });
  const wakeUps = () => JSON.parse(box.read("stop.json") || "{}").session_crons?.length;
  await box.type((await box.launch("app")).pane, `/backlog ${source}`);
  await until("the tick has ended", () => moves.includes("end"));
  await box.row({ state: "finished" });
  await until("the second wake-up has replaced the first", () => wakeUps() === 1);
  assert.ok(await waitFor(() => moves.includes("stop"), 150_000), await box.describe());
  await until("no wake-up is left", () => wakeUps() === 0);
  assert.deepEqual(await landed(), ["one"]);
});

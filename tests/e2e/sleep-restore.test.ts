import assert from "node:assert/strict";
import process from "node:process";
import { test } from "node:test";
import { readProcesses, readPs } from "../../lib/basics/processes.ts";
import { DAY_MS } from "../../lib/rules/duration.ts";
import { repository } from "../support/repo.ts";
import { isAlive, sandbox, until } from "../support/sandbox.ts";

const ON_LINUX = {
  skip: process.platform !== "linux" && "only Linux has namespaces, and shows a process's environment",
};
const states = async (box) => Object.fromEntries((await box.list()).map(({ project, state }) => [project, state]));

test("a restore, the keeper and a snapshot all leave it asleep, in its place, however long it has slept", async () => {
  await using box = await sandbox();
  const app = await box.converse("app");
  await box.ok(["claude-keep", "add", "app", "--no-rc"]);
  await box.sleep(app);
  await box.tmux("move-window", "-s", app.pane, "-t", "claude-app:3");
  assert.match(await box.ok(["claude-snapshot", "save"]), /Saved 1 conversation/);
  box.editRecord(app.id, ({ ended }) => ({ ended: { ...ended, at: Date.now() - 400 * DAY_MS } }));

  const restores = [["claude-restore"], ["claude-keep", "restore"], ["claude-snapshot", "restore"]];
  for (const restore of restores) {
    await box.killServer();
    assert.match(await box.ok(restore), /asleep/);
    await box.sees("claude-app:3.0", /Noted\.\s+asleep: press Enter/);
    for (const again of restores) await box.ok(again);
    assert.deepEqual([await box.panes(), box.registered(), await states(box)], [["claude-app:3.0"], [], {
      app: "asleep",
    }]);
  }
  assert.match(await box.ok(["claude-keep", "ls"]), /app +asleep/);

  await box.killServer();
  box.forgetRecords();
  await box.ok(["claude-snapshot", "restore"]);
  await box.sees("claude-app:3.0", /asleep: press Enter/);
  await box.tmux("send-keys", "-t", "claude-app:3.0", "Enter");
  await box.row({ id: app.id, state: "finished", address: "claude-app:3.0" });
});

test("claude-restore --asleep rebuilds the panes and starts no Claude, and each can then be woken with its key", async () => {
  await using box = await sandbox();
  const left = await box.byHand(await box.shell("left", "new-session", "-s", "work", "-n", "pair"));
  const right = await box.byHand(await box.shell("right", "split-window", "-h", "-l", "50", "-t", "work"));
  for (const row of [left, right]) await box.say(row, "hello");
  const app = await box.converse("app");
  const shape = "#{session_name}:#{window_index}.#{pane_index} #{pane_width}";
  const before = await box.panes(shape);
  await box.killServer();

  await box.fails(["claude-restore", "--asleep", "--continue"], { code: 2 });
  assert.equal((await box.ok(["claude-restore", "--asleep", "--dry-run"])).match(/would be asleep/g)!.length, 3);
  assert.deepEqual(await box.panes(), []);
  await Promise.all([box.ok(["claude-restore", "--asleep"]), box.ok(["claude-restore", "--asleep"])]);
  assert.deepEqual([await box.panes(shape), box.registered()], [before, []]);
  assert.deepEqual(await states(box), { app: "asleep", left: "asleep", right: "asleep" });
  for (const pid of await box.panes("#{pane_pid}")) assert.deepEqual(readProcesses().children(Number(pid)), []);

  await box.tmux("send-keys", "-t", "claude-app", "Enter");
  await box.say(await box.row({ id: app.id, state: "finished" }), "still here");
  assert.equal(await box.ok(["notify-session", "right", "--wait", "MOCK_SAY back"]), "back\n");
  assert.match((await box.run(["notify-session", "--all", "news"])).stderr, /leaves out 1 sleeping conversation/);
  assert.equal((await states(box)).left, "asleep");
});

test("restoreAwake starts the most recent and those with work to continue, and leaves the rest asleep", async () => {
  await using box = await sandbox();
  const cut = await box.converse("cut");
  await box.type(cut.pane, "MOCK_HOLD");
  await until("the prompt is on disk", () => box.received(cut.id).length === 2);
  await box.converse("old");
  await box.converse("recent");
  await box.killServer();
  box.configure({ restoreAwake: 1 });
  assert.match(await box.ok(["claude-restore"]), /^old .* left asleep: "restoreAwake" is 1$/m);
  assert.deepEqual(await states(box), { cut: "finished", recent: "finished", old: "asleep" });
});

test(
  "when memory is short, a restore starts the most recent, leaves the rest asleep, and says so",
  ON_LINUX,
  async () => {
    await using box = await sandbox();
    await box.converse("old");
    await box.converse("recent");
    await box.killServer();
    const meminfo = box.write("meminfo", "MemTotal: 8000000 kB\nMemFree: 100000 kB\nMemAvailable: 600000 kB\n");
    const onLinux = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", meminfo, "/proc/meminfo"];
    const env = { CLAUDE_TMUX_PROCESSES: undefined };
    assert.match(await box.ok([...onLinux, "claude-restore"], { env }), /^old .* left asleep: memory is short$/m);
    assert.deepEqual(await states(box), { recent: "finished", old: "asleep" });
  },
);

test("claude-keep pause --sleep frees the memory, and resume wakes the conversation", async () => {
  await using box = await sandbox();
  const app = await box.converse("my.app");
  await box.ok(["claude-keep", "add", "my.app"]);
  assert.match(await box.ok(["claude-keep", "pause", "--sleep", "my.app"]), /: asleep\n$/);
  await box.ok(["claude-keep", "restore"]);
  assert.deepEqual([isAlive(app.pid), await states(box)], [false, { "my.app": "asleep" }]);
  assert.match(await box.ok(["claude-keep", "resume", "my.app"]), /: awake\n$/);
  await box.woken(app);
});

test("a worktree's removal closes its sleeping conversation, but not one that has a draft", async () => {
  await using box = await sandbox();
  await repository(box, "app");
  await box.shell("", "new-session", "-s", "other");
  await box.ok(["claude-launch", "app", "--worktree", "fix", "--detach"]);
  const row = await box.row({ project: "app@fix", state: "finished" });
  await box.draft(row.pane, "x");
  await box.sees(row.pane, /^❯.x/m);
  await box.sleep(row);
  assert.match(await box.fails(["worktree-remove", "app@fix", "--force"]), /its sleeping conversation \w+ has a draft/);

  await box.ok(["claude-tmux", "wake", "app@fix"]);
  await box.tmux("send-keys", "-t", row.pane, "BSpace");
  await until("the draft is gone", async () => !/^❯.x/m.test(await box.screen(row.pane)));
  await box.sleep(row);
  await box.ok(["worktree-remove", "app@fix"]);
  assert.deepEqual([await box.panes(), await box.list()], [["other:0.0"], []]);
});

test("the keeper asks again for a Remote Control that has dropped, and backs off", async () => {
  await using box = await sandbox();
  const submitted = box.useStandIn();
  box.mkdir("app");
  await box.ok(["claude-launch", "app", "--detach"]);
  const app = await box.row({ project: "app" });
  await box.ok(["claude-keep", "add", "app"]);
  const procStart = (process.env.TEST_PROCESSES ? readPs() : readProcesses()).get(app.pid)!.id.start;
  const entry = {
    pid: app.pid,
    procStart,
    sessionId: app.id,
    cwd: app.dir,
    status: "idle",
    startedAt: Date.now() - DAY_MS,
  };
  const keepWith = async (changes) => {
    box.write(`.claude/sessions/${app.pid}.json`, { ...entry, ...changes });
    await box.ok(["claude-keep", "restore"]);
    return submitted().length;
  };
  assert.equal(await keepWith({}), 0, "it has never been connected");
  assert.equal(await keepWith({ bridgeSessionId: "session_1" }), 0);
  assert.equal(await keepWith({ status: "busy" }), 0);
  assert.equal(await keepWith({}), 1);
  assert.equal(await keepWith({}), 1, "it backs off");
  assert.match(submitted()[0], /^\/remote-control *$/);
});

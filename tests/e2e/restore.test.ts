import assert from "node:assert/strict";
import { copyFileSync, existsSync, renameSync, rmSync } from "node:fs";
import process from "node:process";
import { test } from "node:test";
import { readProcesses } from "../../lib/basics/processes.ts";
import { DAY_MS } from "../../lib/rules/duration.ts";
import { isAlive, sandbox, until, USUAL_MODE } from "../support/sandbox.ts";

const beforeBoot = process.platform === "linux" ? { boot: "earlier" } : { start: "Thu Jan  1 00:00:00 2015" };

test("two in one directory return to their own panes, once, though two restores run", async () => {
  await using box = await sandbox();
  const shell = await box.shell("app", "new-session", "-s", "my work");
  await box.tmux("move-window", "-s", shell, "-t", "my work:3", ";", "rename-window", "-t", shell, "code");
  const a = await box.byHand(await box.shell("app", "split-window", "-h", "-t", shell));
  const b = await box.byHand(await box.shell("app", "split-window", "-v", "-t", a.pane));
  for (const row of [a, b]) await box.say(row, `I am ${row.pane}`);
  const geometry = "#S:#I.#P #W #{pane_left},#{pane_top}";
  const before = await box.panes(geometry);
  await box.killServer();
  copyFileSync(box.transcriptPath(a.id), box.transcriptPath(a.id).replace(a.id, crypto.randomUUID()));
  assert.deepEqual((await box.list()).map(({ state, id }) => [state, id]), [["dead", a.id], ["dead", b.id]]);

  const planned = await box.ok(["claude-restore", "--dry-run"]);
  assert.match(planned, new RegExp(`would run: claude --resume ${a.id}.*\n.*would run: claude --resume ${b.id}`));
  assert.deepEqual(await box.panes(), []);

  const outputs = await Promise.all([box.ok(["claude-restore"]), box.ok(["claude-restore"])]);
  assert.equal(outputs.join("").match(/restored/g).length, 2);
  assert.deepEqual((await box.list()).map(({ id, address }) => [id, address]), [[a.id, "my work:3.1"], [
    b.id,
    "my work:3.2",
  ]]);
  assert.deepEqual(await box.panes(geometry), before);
});

test("it comes back with its account, options and effort, and not its prompt", async () => {
  await using box = await sandbox();
  const account = { CLAUDE_CONFIG_DIR: box.path(".claude-work") };
  box.write(".claude-work/.claude.json", box.onboarded());
  await box.ok([`${import.meta.dirname}/../../dist/claude-kit.js`, "install", "--yes"], { env: account });
  const options = ["--add-dir", box.mkdir("docs"), "--append-system-prompt", "Be 'brief' $HOME", "--model", "sonnet"];
  box.mkdir("app");
  await box.ok(["claude-launch", "app", "--", ...options, "--effort", "low", "first words"], { env: account });
  const { id } = await box.row({ project: "app" });
  await until("the prompt is answered", () => box.record(id).prompted);
  await box.killServer();
  await box.ok(["claude-restore"]);
  const row = await box.row({ id });
  assert.ok(existsSync(box.path(`.claude-work/sessions/${row.pid}.json`)));
  assert.deepEqual(box.argv(row.pid), ["--resume", id, "--permission-mode", USUAL_MODE, "--effort", "low", ...options]);
  await box.say(row, "second words");
  assert.deepEqual(box.api.turns.map(({ effort }) => effort), ["low", "low"]);
});

test("bypass comes back only if it was still on, and a changed effort is kept", async () => {
  await using box = await sandbox();
  box.addSettings({ skipDangerousModePermissionPrompt: true });
  const on = await box.converse("on", "--", "--dangerously-skip-permissions");
  await box.setEffort(on, "low");
  const off = await box.converse("off", "--", "--dangerously-skip-permissions");
  const cleared = await box.converse("cleared", "--", "--dangerously-skip-permissions");
  const killed = await box.converse("killed", "--", "--dangerously-skip-permissions");
  for (const { pane } of [off, cleared, killed]) {
    await box.tmux("send-keys", "-t", pane, "BTab");
    await box.sees(pane, /auto mode on/);
  }
  await box.kill(killed.pid);
  await box.ok(["claude-restore"]);
  const afterClear = await box.replace(cleared, "/clear");
  await until("the hook has run", () => box.record(afterClear.id).tracked);
  await box.kill(afterClear.pid);
  await box.killServer();
  await box.ok(["claude-restore"]);
  const restored = await box.row({ project: "on" });
  await box.sees(restored.pane, /bypass permissions on/);
  assert.deepEqual(box.argv(restored.pid).slice(2), ["--dangerously-skip-permissions", "--effort", "low"]);
  for (const project of ["off", "cleared", "killed"]) await box.sees((await box.row({ project })).pane, /auto mode on/);
});

test("it resumes where it started; an unreachable directory is skipped and stays due", async () => {
  await using box = await sandbox();
  box.addSettings({ permissions: { allow: ["Bash"] } });
  box.mkdir("proj/sub");
  const row = await box.launch("proj", "--", "--permission-mode", "manual");
  await box.say(row, "MOCK_BASH cd sub");
  await box.say(row, "now from below");
  await box.killServer();
  renameSync(box.path("proj"), box.path("../away"));
  assert.match(await box.ok(["claude-restore"]), /skipped: cannot reach .*proj; it stays due/);
  assert.deepEqual(await box.panes(), []);
  renameSync(box.path("../away"), box.path("proj"));
  await box.ok(["claude-restore"]);
  assert.deepEqual(box.registered().map(({ sessionId, cwd }) => [sessionId, cwd]), [[row.id, box.path("proj")]]);
});

test("a pane closed on purpose stays closed; a terminated Claude, and one with no prompt, return", async () => {
  await using box = await sandbox();
  const closed = await box.converse("closed");
  const terminated = await box.converse("terminated");
  const unused = await box.launch("unused");
  await box.tmux("kill-session", "-t", "=claude-closed");
  await until(
    "the closing is confirmed",
    () => box.record(closed.id).ended && !box.record(closed.id).ended.unconfirmed,
  );
  await box.kill(terminated.pid, "SIGTERM");
  await box.killServer();
  const output = await box.ok(["claude-restore"]);
  assert.match(output, /^terminated .* restored$/m);
  assert.match(output, /^unused .* started fresh: it never had a prompt$/m);
  assert.deepEqual(box.liveIds(), [terminated.id, unused.id].sort());
});

test("panes that close just before their server does are lost, as in a shutdown", async () => {
  await using box = await sandbox();
  const { id } = await box.converse("app");
  await box.shell("other", "new-session");
  await box.tmux("kill-session", "-t", "=claude-app");
  await until("its end is noted", () => box.record(id).ended, 5);
  await box.killServer();
  await until("it counts as lost", () => box.record(id).ended.how === "lost");
  await box.ok(["claude-restore"]);
  assert.deepEqual(box.liveIds(), [id]);
});

test("after a power cut, on its own tmux socket, a busy pane in its place is left alone", async () => {
  await using box = await sandbox();
  const work = (...args) => box.tmux("-L", "work", ...args);
  const pid = Number(
    await work("new-session", "-d", "-s", "s", "-c", box.mkdir("app"), "-P", "-F", "#{pane_pid}", "claude", "hello"),
  );
  const { id } = await box.row({ pid, address: null });
  await until("the prompt is answered", () => box.record(id)?.prompted);
  await box.quiet();
  await box.kill(pid);
  await box.killServer("-L", "work");
  // It was idle for a month before the cut, and a process of this boot has its pid and start time.
  const cat = Number(await work("new-session", "-d", "-s", "s", "-P", "-F", "#{pane_pid}", "cat", "-"));
  box.editRecord(
    id,
    ({ seenAt }) => ({ process: { ...readProcesses().get(cat).id, ...beforeBoot }, seenAt: seenAt - 30 * DAY_MS }),
  );
  assert.match(await box.ok(["claude-restore"]), /s:0.0 .* restored in s:1.0\n$/);
  assert.equal(await work("capture-pane", "-p", "-t", "s:0"), "");
  assert.deepEqual(await box.panes(), []);
});

test("an old conversation is offered, and started by its id or with --pick; names select projects", async () => {
  await using box = await sandbox();
  const rows = [await box.converse("old"), await box.converse("older"), await box.converse("recent")];
  await box.killServer();
  for (const { id } of rows.slice(0, 2)) {
    box.editRecord(id, ({ ended }) => ({ ended: { ...ended, at: ended.at - 9 * DAY_MS } }));
  }
  assert.match(await box.fails(["claude-restore", "recnt"]), /did you mean "recent"/);
  assert.match(await box.ok(["claude-restore", "old"]), /^old .* not started: lost 9 days ago [^\n]*\n$/);
  await box.fails(["claude-restore", "--pick"], { code: 2 });
  assert.deepEqual(await box.panes(), []);
  await box.ok(["claude-restore", rows[0].id.slice(0, 8)]);
  assert.deepEqual(box.liveIds(), [rows[0].id]);

  const terminal = await box.terminal("claude-restore --pick");
  await terminal.sees(/\[ \] older .*lost 9 days ago.*\[x\] recent/s);
  await terminal.keys("Space");
  await terminal.sees(/\[x\] older/);
  await terminal.keys("Enter");
  await terminal.sees(/exit status 0/);
  assert.equal(box.liveIds().length, 3);
});

test("a failure, a damaged record and a deleted transcript are reported, and hold up no other", async () => {
  await using box = await sandbox();
  const [good, bad, gone] = [await box.converse("good"), await box.converse("bad"), await box.converse("gone")];
  await until("the last is noted", () => box.record(gone.id).prompted);
  await box.quiet();
  await box.killServer();
  box.editRecord(bad.id, () => ({ options: ["--withdrawn"] }));
  rmSync(box.transcriptPath(gone.id));
  rmSync(box.path(`.local/state/claude-tmux/transcripts/${gone.id}`), { recursive: true });
  box.write(".local/state/claude-tmux/conversations/torn.json", '{"version": 1, "id": "to');
  const { code, stdout, stderr } = await box.run(["claude-restore"]);
  assert.equal(code, 1);
  assert.match(stdout, /^bad .* failed: .*unknown option '--withdrawn'/m);
  assert.match(stdout, /^gone .* skipped: its transcript is gone/m);
  assert.match(stderr, /torn.json: it is damaged/);
  assert.deepEqual(box.liveIds(), [good.id]);
  assert.equal((await box.row({ id: bad.id })).state, "dead");
});

test("the resume dialog is answered with the full option, wherever it stands", async () => {
  const [summary, full, never] = [
    "Resume from summary (recommended)",
    "Resume full session as-is",
    "Don't ask me again",
  ];
  await using box = await sandbox();
  await box.converse("app");
  for (const dialog of [[summary, full, never], [summary, never, full]]) {
    await box.killServer();
    rmSync(box.path("stand-in.log"), { force: true });
    const chosen = box.useStandIn(...dialog);
    assert.match(await box.ok(["claude-restore"]), /restored\n$/);
    assert.deepEqual(chosen(), [full]);
  }
});

test("a restore on the heels of kill-server waits for the old Claudes, and uses a group's first session", async () => {
  await using box = await sandbox();
  const rows = [await box.converse("a"), await box.converse("b")];
  await box.tmux("new-session", "-d", "-s", "a view", "-t", "claude-a");
  await box.say(rows[0], "seen from two sessions");
  const output = await box.ok(["sh", "-c", "tmux kill-server; claude-restore"]);
  assert.equal(output.match(/restored/g)?.length, 2, output);
  assert.deepEqual(await box.panes(), ["claude-a:0.0", "claude-b:0.0"]);
});

test("bypass mode does not return once refused, or once a dead pane has shown it off", async () => {
  await using box = await sandbox();
  const old = await box.converse("old");
  await box.kill(old.pid);
  box.mkdir("new");
  for (const project of ["old", "new"]) {
    await box.ok(["claude-launch", project, "--", "--dangerously-skip-permissions"]);
    const { pane, pid } = await box.row({ project, waitingFor: "bypass dialog" });
    await until("it is refused", async () => {
      await box.run(["tmux", "send-keys", "-t", pane, "Enter"]);
      return !isAlive(pid);
    }, 300);
  }
  box.addSettings({ skipDangerousModePermissionPrompt: true });
  const off = await box.converse("off", "--", "--dangerously-skip-permissions");
  // A listing stores nothing over a record that a hook has changed meanwhile.
  await box.quiet();
  await box.tmux("send-keys", "-t", off.pane, "BTab");
  await box.sees(off.pane, /auto mode on/);
  await box.kill(off.pid);
  await box.list();
  await box.killServer();
  const planned = await box.ok(["claude-restore", "--dry-run"]);
  assert.deepEqual(planned.match(/^\w+/gm), ["off", "old"]);
  assert.doesNotMatch(planned, /dangerously/);
});

test("--forget closes a lost conversation and keeps its transcript", async () => {
  await using box = await sandbox();
  const { id } = await box.converse("app");
  await box.killServer();
  await box.fails(["claude-restore", "--forget"], { code: 2 });
  assert.match(await box.ok(["claude-restore", "--forget", "app", "--dry-run"]), /would be forgotten/);
  assert.match(await box.ok(["claude-restore", "--forget", "app"]), /^app .* forgotten\n$/);
  assert.equal(await box.ok(["claude-restore"]), "Nothing to restore\n");
  assert.equal((await box.launch("app")).id, id);
});

/** Work that a crash, an error or a limit has stopped goes on, once. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { CRASH_NOTE, FAILURE_NOTE } from "../../lib/rules/continuation.ts";
import { RUNS_BASH } from "../support/events.ts";
import { pending } from "../support/mail.ts";
import { sandbox, until } from "../support/sandbox.ts";

const notesIn = (box, id) => box.received(id).filter((text) => text.includes("[from:claude-tmux]"));

test("several callers give a cut turn one note, which names the call, and the call does not run again", async () => {
  await using box = await sandbox();
  box.addSettings({ skipDangerousModePermissionPrompt: true });
  const rows = [
    await box.launch("app", ...RUNS_BASH),
    await box.launch("bypass", "--", "--dangerously-skip-permissions"),
  ];
  const done = await box.converse("done");
  for (const row of rows) await box.startLongCall(row);
  await box.killServer();
  await box.ok(["claude-restore", "app"]);
  assert.match(await box.ok(["claude-tmux", "continue", "--all", "--dry-run"]), /^app .*would continue\n.*would run/);
  assert.deepEqual(await pending(box), []);

  const callers = [["claude-tmux", "continue", "--all"], ["claude-tmux", "continue", "app"], [
    "claude-restore",
    "--continue",
  ]];
  await Promise.all(callers.map((argv) => box.ok(argv)));
  for (const { id, project } of rows) {
    await box.row({ id, outcome: "done", pending: 0 });
    const [note, ...more] = notesIn(box, id);
    assert.match(note, /half done.*"Bash echo once >> ran; sleep 600".*Check/);
    assert.deepEqual([more, box.read(`${project}/ran`)], [[], "once\n"]);
  }
  assert.match(await box.ok(["claude-tmux", "continue", "done"]), /left alone/);
  assert.deepEqual(notesIn(box, done.id), []);
});

test("with the setting, a restore continues a cut turn, but not one that has crashed twice", async () => {
  await using box = await sandbox();
  box.configure({ projects: { app: { continue: true } } });
  const [app, other] = [await box.launch("app", ...RUNS_BASH), await box.launch("other", ...RUNS_BASH)];
  for (const row of [app, other]) await box.startLongCall(row);
  await box.killServer();
  box.api.model.play = (texts) => texts.join().includes(CRASH_NOTE) ? "MOCK_BASH touch again; sleep 600" : undefined;
  assert.match(await box.ok(["claude-restore"]), /^app .*it continues now$/m);
  await until(
    "it is at work again",
    () => box.read("app/again") === "" && box.transcript(app.id).includes("touch again"),
  );
  await box.killServer();
  box.api.model.play = undefined;
  assert.match(await box.ok(["claude-restore"]), /^app .*not continued: .*twice/m);
  assert.deepEqual([await pending(box), notesIn(box, app.id).length, notesIn(box, other.id)], [[], 1, []]);
  assert.match(await box.ok(["claude-tmux", "continue", "app"]), /continued$/m);
  await box.row({ id: app.id, outcome: "done" });
});

test("a limited turn continues after the reset and not before, though tmux dies meanwhile", async () => {
  await using box = await sandbox();
  box.subscribe();
  const { id, pane } = await box.converse("app");
  await box.type(pane, "MOCK_LIMIT 15");
  const { resetsAt } = await box.row({ id, outcome: "limited" });
  assert.equal(resetsAt, box.api.limit.resetsAt * 1000);
  assert.match(await box.ok(["claude-tmux", "list"]), /^! limited .*limited until \w*.*\d\d:\d\d/);
  assert.match(await box.ok(["claude-tmux", "continue", "app"]), /limited until .*; continues at /);
  await box.killServer();
  await box.ok(["claude-restore"]);
  // Nothing but tmux's timer acts from here on.
  await until("the model has the note", () => box.api.count(FAILURE_NOTE));
  assert.ok(Date.now() >= resetsAt);
  await box.row({ id, outcome: "done", pending: 0 });
  assert.equal(notesIn(box, id).length, 1);
});

test("Claude Code's own continue is left to act, and the weekly limit's menu is reported and not answered", async () => {
  await using box = await sandbox();
  box.subscribe();
  box.configure({ continue: true, alerts: { command: 'echo "$1" >> ~/alerts' } });
  const { id, pane } = await box.converse("app");
  await box.type(pane, "MOCK_LIMIT 2");
  await until("the note defers", async () => /by itself/.test((await pending(box))[0]?.why), 500);
  await box.tmux("send-keys", "-t", pane, "Escape");
  await until("the user's Esc has withdrawn it", async () => !(await pending(box)).length, 500);

  box.api.limit.resetsAt = 0;
  await box.type(pane, "MOCK_LIMIT 200000");
  const row = await box.row({ id, state: "waiting", outcome: "limited", pending: 1 });
  assert.match(row.why, /^limited until \w+ \w+ \d\d \d\d:\d\d$/);
  await until("there is an alert", () => box.read("alerts")?.includes(`app has stopped: ${row.why}`));
  assert.equal((await box.run(["claude-tmux", "wait", "app", "--state", "finished", "--timeout", "20"])).code, 3);
  const { code, stdout } = await box.run(["claude-tmux", "continue", "--all"]);
  assert.deepEqual([code, /once you have answered its dialog/.test(stdout)], [1, true]);
  assert.match(await box.screen(pane), /Stop and wait for limit/);
  assert.deepEqual(notesIn(box, id), []);
});

test("with the setting, a server error is tried again after a pause, and a refused login is not", async () => {
  await using box = await sandbox();
  box.configure({ continue: true });
  const [server, login] = [await box.converse("server"), await box.converse("login")];
  box.api.model.play = (texts) => texts.join().includes(FAILURE_NOTE) ? "" : undefined;
  await box.type(server.pane, "MOCK_ERROR 500");
  await box.type(login.pane, "MOCK_ERROR 401");
  const { outcomeAt } = await box.row({ id: server.id, outcome: "error", pending: 1 });
  await until("the model has the note", () => box.api.count(FAILURE_NOTE));
  assert.ok((await box.row({ id: server.id, outcome: "done" })).outcomeAt >= outcomeAt + 20_000);
  await box.row({ id: login.id, outcome: "error", pending: 0 });
  assert.deepEqual(notesIn(box, login.id), []);
});

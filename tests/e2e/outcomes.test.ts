/** How the last turn ended, as the list, the count, `wait` and the alerts tell it. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { MANUAL, RUNS_BASH } from "../support/events.ts";
import { sandbox, until } from "../support/sandbox.ts";

const wait = (box, ...args) => box.run(["claude-tmux", "wait", ...args, "--timeout", "20"]);

test("a turn that a crash cut, in a call or at a dialog, is interrupted after the restore, with its time", async () => {
  await using box = await sandbox();
  const [call, dialog] = [await box.launch("call", ...RUNS_BASH), await box.launch("dialog", ...MANUAL)];
  const fine = await box.converse("fine");
  assert.equal(call.outcome, null);
  await box.startLongCall(call);
  assert.equal((await box.row({ id: call.id, state: "running" })).outcome, null);
  await box.type(dialog.pane, "MOCK_BASH touch x");
  assert.equal((await box.row({ id: dialog.id, state: "waiting" })).outcome, null);
  await box.killServer();
  const before = await box.list();
  const turns = box.api.turns.length;

  const lines = await box.ok(["claude-restore"]);
  assert.match(lines, /^call .*restored, with its last turn interrupted in Bash echo once.*claude-tmux continue/m);
  assert.match(lines, /^dialog .*interrupted in Bash touch x/m);
  assert.match(lines, /^fine .*restored$/m);
  for (const [{ id }, outcome] of [[call, "interrupted"], [dialog, "interrupted"], [fine, "done"]]) {
    const row = await box.row({ id, state: "finished", outcome });
    const { outcomeAt } = before.find((old) => old.id === id);
    assert.deepEqual([row.outcomeAt, row.since], [outcomeAt, outcomeAt]);
  }
  assert.deepEqual((await box.ok(["claude-tmux", "list"])).match(/^\S+ \w+/gm), [
    "! interrupted",
    "! interrupted",
    "✓ finished",
  ]);
  assert.equal(await box.ok(["claude-tmux", "count"]), "!2 •1\n");
  const statusLine = await box.ok([box.path(".claude/hooks/status-line")], {
    input: JSON.stringify({ session_id: fine.id }),
  });
  assert.match(statusLine, /!2 stopped/);
  const waited = await wait(box, "call", "--state", "finished");
  assert.deepEqual([waited.code, waited.stdout, /interrupted/.test(waited.stderr)], [3, "interrupted\n", true]);
  assert.equal((await wait(box, "call", "--state", "interrupted")).code, 0);
  assert.equal(box.api.turns.length, turns);
});

test("an error fails a wait and draws prefix + W, and Esc at any moment is the user's own choice", async () => {
  await using box = await sandbox();
  const { id, pane } = await box.converse("app", ...MANUAL);
  await box.type(pane, "MOCK_ERROR 429");
  await box.row({ id, outcome: "error" });
  const failed = await wait(box, "app", "--state", "finished");
  assert.deepEqual([failed.code, /rate limit/.test(failed.stderr)], [3, true]);
  await box.shell("", "new-session", "-s", "home");
  await box.terminal("tmux attach -t home");
  const client = await until("it is attached", () => box.tmux("list-clients", "-F", "#{client_name}"));
  await box.ok(["claude-tmux", "goto-waiting", "--client", client]);
  assert.equal(await box.tmux("list-clients", "-F", "#{pane_id}"), pane);

  await box.type(pane, "MOCK_BASH touch x");
  await box.sees(pane, /Do you want to proceed/);
  await box.tmux("send-keys", "-t", pane, "Escape");
  await box.row({ id, outcome: "cancelled" });
  assert.deepEqual([(await wait(box, "app")).code, await box.ok(["claude-tmux", "count"])], [3, "\n"]);
  await box.say({ id, pane }, "MOCK_SAY fine");
  assert.equal((await wait(box, "app", "--state", "done")).stdout, "done\n");

  // Before the reply has begun, Esc leaves nothing in the transcript.
  const asked = Promise.withResolvers();
  box.api.model.play = () => (asked.resolve(), new Promise(() => {}));
  await box.type(pane, "never mind");
  await asked.promise;
  await until("the prompt is on disk", () => box.received(id).includes("never mind"));
  await box.tmux("send-keys", "-t", pane, "Escape");
  await box.row({ id, outcome: "cancelled" });
  await box.killServer();
  assert.match(await box.ok(["claude-restore", "--continue"]), /restored$/m);
  await box.row({ id, state: "finished", outcome: "cancelled", pending: 0 });
});

test("a Claude that is killed in mid-turn raises one alert, and an idle one none", async () => {
  await using box = await sandbox();
  box.configure({ alerts: { command: 'echo "$1" >> ~/alerts', longTurnSeconds: 600 } });
  const [busy, idle] = [await box.launch("busy", ...RUNS_BASH), await box.converse("idle")];
  await box.startLongCall(busy);
  await until(
    "its turn is watched",
    () => box.read(`.local/state/claude-tmux/notes/${busy.id}.json`)?.includes("watcher"),
  );
  await Promise.all([box.kill(busy.pid), box.kill(idle.pid)]);
  await until("there is an alert", () => box.read("alerts"));
  await box.ok(["claude-tmux", "update"]);
  assert.equal(box.read("alerts"), "Claude: busy has died in mid-turn: interrupted\n");
});

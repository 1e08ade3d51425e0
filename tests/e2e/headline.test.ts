import assert from "node:assert/strict";
import { test } from "node:test";
import { sandbox } from "../support/sandbox.ts";

test("of seven conversations, with no save, the right six return after kill-server", async () => {
  await using box = await sandbox();
  box.addSettings({ permissions: { allow: ["Bash"] } });

  const first = await box.launch("shared");
  await box.say(first, "I am the first of two");
  const second = await box.byHand(await box.shell("shared", "split-window", "-h", "-t", first.pane));
  await box.say(second, "I am the second of two");

  const before = await box.launch("cleared");
  await box.say(before, "I am from before the clear");
  const cleared = await box.replace(before, "/clear");
  await box.say(cleared, "I am from after the clear");

  const spaced = await box.launch("with space");
  await box.say(spaced, "I have a space");

  const nested = await box.launch("nested", "--", "--permission-mode", "manual");
  await box.say(nested, "MOCK_BASH claude -p inner-question");
  assert.equal(box.api.count("inner-question"), 2, "the outer prompt, and the nested Claude's");

  const killed = await box.launch("killed");
  await box.say(killed, "I will be killed");
  await box.kill(killed.pid);

  const exited = await box.launch("exited");
  await box.say(exited, "I will exit");
  await box.exit(exited);

  const due = [first, second, cleared, spaced, nested, killed];
  await box.killServer();
  assert.deepEqual(box.liveIds(), []);
  const turns = box.api.turns.length;

  const output = await box.ok(["claude-restore"]);
  assert.equal(output.match(/ restored$/gm)?.length, 6, output);
  assert.deepEqual(box.liveIds(), due.map(({ id }) => id).sort());
  const whereabouts = (rows) => rows.map(({ id, address, dir }) => `${id} ${address} ${dir}`).sort();
  assert.deepEqual(whereabouts(await box.list()), whereabouts(due));
  assert.equal((await box.panes()).length, 6);
  assert.equal(box.api.turns.length, turns, "nothing was sent to the model");

  await box.sees((await box.row({ id: second.id })).pane, /I am the second of two/);
  await box.say(await box.row({ id: cleared.id }), "What do you remember?");
  assert.match(box.api.turns.at(-1).history, /from after the clear/);
  assert.doesNotMatch(box.api.turns.at(-1).history, /from before the clear/);
  assert.equal(await box.ok(["claude-restore"]), "Nothing to restore\n");
  assert.doesNotMatch(box.read(".claude-tmux/hook.log"), /session-track|Error|Cannot/);
});

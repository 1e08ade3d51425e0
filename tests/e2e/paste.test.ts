import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { program } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

const AWKWARD = ["one\ntwo\nthree", "word ".repeat(4000).trim(), "Enter", "ends in a semicolon;"];

test("awkward texts are each submitted once, intact, by concurrent senders", async () => {
  await using box = await sandbox();
  await box.launch("app");
  const texts = [...AWKWARD, "a backslash\\", "an emoji :smil"];
  const outputs = await Promise.all(
    texts.map((text) => box.ok(["notify-session", "app", text, "--as-user", "--timeout", "90"])),
  );
  for (const output of outputs) assert.match(output, /^(delivered|queued)/);
  await until("each has had a turn", () => box.api.turns.length === texts.length);
  assert.deepEqual(texts.map((text) => box.api.count(`[from:shell] ${text}`)), texts.map(() => 1));
  assert.equal(box.api.count("Another Claude session"), 0);
});

test("an input box that ignores a prompt Enter still gets each text once", async () => {
  await using box = await sandbox();
  const submitted = box.useStandIn();
  await box.launch("app");
  const texts = [...AWKWARD, "no \x1b[201~\rescape"];
  const outputs = await Promise.all(texts.map((text) => box.ok(["notify-session", "app", text, "--timeout", "90"])));
  for (const output of outputs) assert.match(output, /unconfirmed/);
  assert.deepEqual(submitted().sort(), [...AWKWARD, "no [201~\nescape"].map((text) => `[from:shell] ${text} `).sort());
});

test("a paste waits for a draft, shell mode, a menu and copy mode, then fails with the reason", async () => {
  await using box = await sandbox();
  const { pane } = await box.launch("app");
  const keys = (...names) => box.tmux("send-keys", "-t", pane, ...names);
  const refusal = () => box.fails(["notify-session", "app", "; touch ran", "--as-user", "--timeout", "0.2"]);

  await keys("!");
  await box.sees(pane, /^!/m);
  assert.match(await refusal(), /shell mode; nothing was typed/);
  await keys("BSpace");
  await box.sees(pane, /^❯/m);

  await box.type(pane, "/model");
  await box.row({ state: "waiting" });
  assert.match(await refusal(), /dialog.*; nothing was typed/);
  await keys("Escape");
  await box.row({ state: "finished" });

  await box.tmux("copy-mode", "-t", pane);
  assert.match(await refusal(), /copy mode; nothing was typed/);
  await keys("-X", "cancel");

  await keys("my draft", "Home");
  await box.sees(pane, /my draft/);
  assert.match(await refusal(), /holds a draft; nothing was typed/);
  assert.equal(box.api.turns.length, 0);
  const waiting = box.ok(["notify-session", "app", "my turn", "--as-user"]);
  await keys("Enter");
  await waiting;
  await until("both have had a turn", () => box.api.turns.length === 2);
  assert.deepEqual(box.api.turns.map(({ texts }) => texts.join().match(/my (draft|turn)/g)), [["my draft"], [
    "my turn",
  ]]);
  assert.ok(!existsSync(box.path("app/ran")));
});

test("a paste is queued behind a long turn, and does not spill into a synchronized pane", async () => {
  await using box = await sandbox();
  const { pane } = await box.launch("app");
  await box.type(pane, "MOCK_HOLD");
  await box.row({ state: "running" });
  const shell = await box.shell("app", "split-window", "-t", pane);
  await box.tmux("set-option", "-w", "-t", pane, "synchronize-panes", "on");
  assert.match(await box.ok(["notify-session", "app", "when you can", "--as-user", "--timeout", "1"]), /^queued/);
  box.api.release();
  await until("the model has it once", () => box.api.count("[from:shell] when you can") === 1);
  assert.equal(await box.screen(shell), "app$");
});

test("a Claude Code with no inbox is launched, messaged by paste, and restored", async () => {
  await using box = await sandbox({ claude: program("oldClaude") });
  const first = await box.launch("app");
  const [{ status, via }] = JSON.parse(await box.ok(["notify-session", "app", "old friend", "--json"]));
  assert.deepEqual([status, via], ["delivered", "paste"]);
  await until("the model has it once", () => box.api.count("[from:shell] old friend") === 1);
  await box.row({ state: "finished" });
  const cleared = await box.replace(first, "/clear");
  await box.say(cleared, "after the clear");
  await box.killServer();
  assert.match(await box.ok(["claude-restore"]), /^app .* restored\n$/);
  assert.deepEqual(box.liveIds(), [cleared.id]);
});

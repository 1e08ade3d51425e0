import assert from "node:assert/strict";
import { test } from "node:test";
import { sandbox, until } from "../support/sandbox.ts";

test("a launch submits a prompt, and --another opens a second conversation that a restore brings back too", async () => {
  await using box = await sandbox();
  box.mkdir("app");
  const launch = (...args: string[]) => ["claude-launch", "app", ...args];
  assert.match(await box.fails(launch("--prompt", " "), { code: 2 }), /The prompt is empty/);
  assert.match(await box.fails(launch("--prompt-file", "missing")), /Cannot read missing/);
  assert.match(await box.ok(launch("--prompt", "x", "--dry-run")), /would run.*\napp: would submit the prompt\n$/);
  assert.deepEqual(box.liveIds(), []);

  assert.equal(await box.ok(launch("--prompt", "!first")), "app: started in claude-app:0.0\napp: prompt delivered\n");
  const first = await box.row({ state: "finished" });
  const pasted = await box.ok(launch("--prompt-file", "-"), { input: "second $HOME\n" });
  assert.match(pasted, /^app: already running in claude-app:0.0\napp: prompt (delivered|queued)\n$/);
  assert.match(await box.fails(launch("--new", "--prompt", "third")), /already running, without --new .*--another/);
  assert.match(await box.fails(launch("--another", "--", "-c"), { code: 2 }), /might resume the running/);

  const another = await box.ok(launch("--another", "--prompt", "fourth", "--", "-n", "review"));
  assert.equal(another, "app: started in claude-app:1.0\napp: prompt delivered\n");
  const second = await box.row({ title: "review", state: "finished" });
  await until("both have their prompts", () => box.api.count("second $HOME") && box.api.count("fourth"));
  assert.deepEqual(["!first", "second $HOME", "third", "fourth"].map((text) => box.api.count(text)), [1, 1, 0, 1]);
  assert.deepEqual([first, second].map(({ id }) => box.transcript(id).includes("fourth")), [false, true]);
  assert.equal(await box.ok(launch()), "app: already running in claude-app:0.0\n");

  await box.killServer();
  await box.ok(["claude-restore"]);
  assert.deepEqual(box.liveIds().sort(), [first.id, second.id].sort());
  assert.equal(box.api.count("fourth"), 1);
});

test("at the trust dialog, a prompt waits if it is an argument, and fails if it must be pasted", async () => {
  await using box = await sandbox();
  box.write(".claude.json", { ...box.onboarded(), projects: {} });
  box.mkdir("app");
  assert.match(await box.ok(["claude-launch", "app", "--prompt", "hi"]), /waiting at the .*\napp: prompt queued\n$/);
  assert.match(await box.fails(["claude-launch", "app", "--prompt", "again"]), /Cannot prompt "app" .* waiting at the/);
});

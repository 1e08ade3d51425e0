import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { ROOT, runtimeCommand } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

const arrives = (box, text) => until(`the model has ${text.slice(0, 40)}`, () => box.api.count(text));

test("from source, a message reaches the model with its sender, and the log shows it", async () => {
  await using box = await sandbox();
  await box.launch("myapp");
  const source = runtimeCommand(process.execPath, join(ROOT, "scripts/notify-session.ts"));
  const output = await box.ok([...source, "myapp", "msg \x1b[31m$(red)"], { cwd: box.mkdir("web/src") });
  assert.equal(output, "delivered to myapp (claude-myapp:0.0)\n");
  await arrives(box, "[from:web] msg ");
  assert.match(
    await box.ok(["notify-session", "--log"]),
    /^\d{4}-\d\d-\d\d [\d:]{8} +web → myapp +delivered +msg +\[31m\$\(red\)\n$/,
  );
});

test("a Claude's own tool sends under its project's name, and --all leaves it out", async () => {
  await using box = await sandbox();
  box.addSettings({ permissions: { allow: ["Bash"] } });
  const main = await box.launch("main", "--", "--permission-mode", "manual");
  const others = [await box.launch("api"), await box.launch("web")];
  await box.say(main, "MOCK_BASH cd / && notify-session --all stand-up");
  await until("both have it", () => box.api.count("[from:main] stand-up") === 2);
  const receivers = box.api.turns.filter(({ texts }) => texts.join().includes("[from:main]")).map(({ session }) =>
    session
  );
  assert.deepEqual(receivers.sort(), others.map(({ id }) => id).sort());
});

test("a target can be a session, name, id or pane, and an ambiguous one lists the candidates", async () => {
  await using box = await sandbox();
  const one = await box.launch("app", "--", "--name", "reviewer");
  const two = await box.byHand(await box.shell("app", "new-session", "-s", "side"));
  const error = await box.fails(["notify-session", "app", "which?"]);
  assert.match(error, new RegExp(`ambiguous.*${one.pane} .*reviewer.*${two.pane} .*${two.id.slice(0, 8)}`, "s"));
  for (
    const [target, { id }] of [["claude-app", one], ["reviewer", one], [two.id, two], [two.id.slice(0, 8), two], [
      two.pane,
      two,
    ]]
  ) {
    const [result] = JSON.parse(await box.ok(["notify-session", target, `for ${target}.`, "--json"]));
    assert.equal(result.id, id);
    await arrives(box, `for ${target}.`);
    assert.equal(box.api.turns.find(({ texts }) => texts.join().includes(`for ${target}.`)).session, id);
  }
  assert.equal(box.api.count("which?"), 0);
});

test("20 concurrent senders give 20 separate messages, each once", async () => {
  await using box = await sandbox();
  const { id } = await box.launch("app");
  const senders = Array.from({ length: 20 }, (_, n) => `s${n}`);
  const outputs = await Promise.all(senders.map((from) => box.ok(["notify-session", "app", "ping", "--from", from])));
  for (const output of outputs) assert.match(output, /^(delivered|queued)/);
  for (const from of senders) await arrives(box, `[from:${from}] ping`);
  await box.row({ state: "finished" });
  assert.deepEqual(senders.map((from) => box.api.count(`[from:${from}] ping`)), senders.map(() => 1));
  assert.equal(box.transcript(id).match(/"operation":"enqueue"/g).length, 20);
  assert.equal(JSON.parse(await box.ok(["notify-session", "--log", "--json"])).length, 20);
});

test("100 KB arrives intact, and over 1 MB or the hourly limit is refused", async () => {
  await using box = await sandbox();
  box.configure({ messagesPerHour: 2 });
  await box.launch("app");
  const send = (from, input) => box.run(["notify-session", "app", "-", "--from", from], { input });
  const big = Array.from({ length: 4000 }, (_, n) => `${n}\t"naïve" 日本語 \\ $HOME;`).join("\n");
  assert.match((await send("a", big)).stdout, /^delivered/);
  await arrives(box, `[from:a] ${big}`);
  for (const input of ["x".repeat(1_000_001), '"'.repeat(600_000)]) {
    const { code, stderr } = await send("a", input);
    assert.deepEqual([code, /over the limit of 1 MB/.test(stderr)], [1, true]);
  }
  assert.equal((await send("a", "second")).code, 0);
  assert.match((await send("a", "third")).stderr, /limit of 2 messages an hour/);
  assert.equal((await send("b", "another sender")).code, 0);
  await arrives(box, "another sender");
  assert.equal(box.api.count("third"), 0);
});

test("a message queues behind a turn or a dialog, and leaves a draft as it is", async () => {
  await using box = await sandbox();
  const { pane } = await box.launch("app", "--", "--permission-mode", "manual");
  await box.type(pane, "MOCK_HOLD");
  await box.row({ state: "running" });
  assert.match(await box.ok(["notify-session", "app", "after the turn"]), /^queued/);
  assert.equal(box.api.count("after the turn"), 0);
  box.api.release();
  await arrives(box, "after the turn");
  await box.row({ state: "finished" });

  await box.type(pane, "MOCK_BASH touch approved");
  await box.row({ state: "waiting" });
  assert.match(await box.ok(["notify-session", "app", "1"]), /^queued/);
  assert.match(
    await box.fails(["notify-session", "app", "1", "--as-user", "--timeout", "0.3"]),
    /permission dialog; nothing was typed/,
  );
  assert.match(await box.screen(pane), /Do you want to proceed/);
  await box.tmux("send-keys", "-t", pane, "Escape");
  await arrives(box, "[from:shell] 1");
  await box.row({ state: "finished" });
  assert.ok(!existsSync(box.path("app/approved")));

  await box.tmux("send-keys", "-t", pane, "-l", "my half-typed thought");
  await box.sees(pane, /half-typed thought/);
  assert.match(await box.ok(["notify-session", "app", "past the draft"]), /^delivered/);
  await arrives(box, "past the draft");
  assert.match(await box.screen(pane), /^❯.my half-typed thought *$/m);
  assert.equal(box.api.count("half-typed"), 0);
});

test("nothing is typed into the shell that Claude left", async () => {
  await using box = await sandbox();
  const pane = await box.shell("app", "new-session", "-s", "claude-app");
  await box.exit(await box.byHand(pane));
  const before = await box.sees(pane, /app\$ *$/);
  for (const target of ["app", "claude-app", pane]) {
    assert.match(await box.fails(["notify-session", target, "touch typed", "--as-user"]), /no Claude is running there/);
  }
  assert.equal(await box.screen(pane), before);
});

test("a bypass session holds a message unless acceptMessages is set, and a refusing one is sent nothing", async () => {
  await using box = await sandbox();
  box.addSettings({ skipDangerousModePermissionPrompt: true });
  box.configure({ claudeOptions: ["--dangerously-skip-permissions"], projects: { open: { acceptMessages: true } } });
  const held = await box.launch("held");
  assert.match(await box.ok(["notify-session", "held", "let me in"]), /^held for approval.*acceptMessages/);
  await box.sees(held.pane, /Held message from another session/);
  await box.launch("open");
  assert.match(await box.ok(["notify-session", "open", "come in"]), /^delivered/);
  await box.launch("deaf", "--", "--settings", '{"crossSessionInbound":"refuse"}');
  assert.match(await box.fails(["notify-session", "deaf", "anyone?"]), /"crossSessionInbound" refuses/);
  assert.deepEqual(["let me in", "come in", "anyone?"].map(box.api.count), [0, 1, 0]);

  await box.killServer();
  assert.doesNotMatch(await box.ok(["claude-restore"]), /failed|skipped/);
  await box.row({ project: "held", state: "waiting", pending: 1 });
  assert.deepEqual((await box.list()).map(({ project, state }) => `${project} ${state}`), [
    "deaf finished",
    "held waiting",
    "open finished",
  ]);
  assert.match(await box.ok(["notify-session", "open", "still open"]), /^delivered/);
});

test("--timeout takes a duration, even one too long for a timer, and anything else sends nothing", async () => {
  await using box = await sandbox();
  await box.launch("app");
  const ask = (message, timeout) => ["notify-session", "app", message, "--wait", "--timeout", timeout];
  assert.match(await box.fails(ask("unsent", "soon"), { code: 2 }), /such as 5m, not "soon"/);
  for (const timeout of ["5m", "52w"]) assert.equal(await box.ok(ask(`within ${timeout}`, timeout)), "Noted.\n");
  assert.match(await box.fails(ask("MOCK_HOLD", "0.01m"), { code: 3 }), /none came in 0\.6 s/);
  box.api.release();
  assert.equal(box.api.count("unsent"), 0);
});

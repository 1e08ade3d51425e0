import assert from "node:assert/strict";
import { test } from "node:test";
import { program } from "../support/programs.ts";
import { isAlive, sandbox, until } from "../support/sandbox.ts";

test("a sleeping conversation shows its title and last reply, and Enter brings it back as it was", async () => {
  await using box = await sandbox();
  const app = await box.launch("app", "--", "--effort", "high", "--permission-mode", "plan", "-n", "The $(title)");
  await box.say(app, "MOCK_SAY It is `done`; 100%s");
  await box.tmux("send-keys", "-t", app.pane, "BTab");
  await until("the mode changes", async () => !/plan mode/.test(await box.screen(app.pane)));
  const [mode] = (await box.screen(app.pane)).match(/[⏵⏸]+ [\w ]+ on/)!;

  assert.match(await box.ok(["claude-tmux", "sleep", "app", "--dry-run"]), /would be put to sleep\n$/);
  assert.ok(isAlive(app.pid));
  assert.match(await box.sleep(app), /^app +claude-app:0\.0 +\w{8} +asleep\n$/);
  assert.match(await box.screen(app.pane), /The \$\(title\)\s+It is `done`; 100%s\s+asleep: press Enter/);
  assert.deepEqual([isAlive(app.pid), box.registered()], [false, []]);
  assert.deepEqual((await box.list()).map(({ state, pane, pid }) => [state, pane, pid]), [["asleep", app.pane, null]]);
  assert.match(await box.ok(["claude-tmux", "list"]), /^☾ asleep +app/);
  assert.match(box.read(`.claude-tmux/sessions/${app.id}.state`)!, /^STATE=asleep$/m);
  assert.equal(await box.ok(["claude-tmux", "count"]), "•1\n");
  assert.equal(await box.ok(["claude-tmux", "wait", "app"]), "finished\n");
  assert.match(await box.ok(["claude-tmux", "sleep", "app"]), /already asleep/);

  await box.tmux("send-keys", "-t", app.pane, "C-c", "C-z", "C-s", "C-d", "C-\\", "Enter");
  const woken = await box.woken(app);
  assert.ok((await box.screen(app.pane)).includes(mode));
  await box.say(woken, "again");
  assert.equal(box.api.turns.at(-1)!.effort, "high");
  assert.match(box.api.turns.at(-1)!.history, /100%s/);
  assert.deepEqual(await box.panes("#{pane_id}"), [app.pane]);
});

test("a command, a launch, a message, a scheduled prompt and the switcher each wake it, and together only once", async () => {
  await using box = await sandbox();
  let app = await box.converse("app");
  const wakers = [
    ["claude-tmux", "wake", "app"],
    ["claude-launch", "app", "--detach"],
    ["notify-session", "app", "by message"],
    ["ensure-session", "app", "--prompt", "by timer", "--again"],
  ];
  for (const waker of wakers) {
    await box.sleep(app);
    await box.ok(waker);
    app = await box.woken(app);
  }
  await until("both have arrived", () => box.api.count("by message") && box.api.count("by timer"));

  await box.sleep(app);
  const terminal = await box.terminal("claude-tmux switch app");
  app = await box.woken(app);
  await terminal.sees(/^❯/m);

  await box.sleep(app);
  await Promise.all([...wakers.map((waker) => box.ok(waker)), box.tmux("send-keys", "-t", app.pane, "Enter")]);
  await box.woken(app);
  await until("both have arrived again", () => box.api.count("by message") > 1 && box.api.count("by timer") > 1);
  assert.deepEqual([box.api.count("by message"), box.api.count("by timer")], [2, 2]);
  assert.deepEqual([box.liveIds(), await box.panes("#{pane_id}")], [[app.id], [app.pane]]);
});

test("a timer's prompt that a Claude has had is not sent again after a sleep", async () => {
  await using box = await sandbox();
  const app = await box.converse("app");
  await box.ok(["ensure-session", "app", "--prompt", "only once"]);
  await box.sleep(app);
  assert.doesNotMatch(await box.ok(["ensure-session", "app", "--prompt", "only once"]), /prompt/);
  await box.woken(app);
  assert.equal(box.api.count("only once"), 1);
});

test("a draft comes back unsent and as it was typed, with what was typed at the placeholder", async () => {
  await using box = await sandbox();
  const app = await box.converse("app");
  const lines = [`-p ${"wrapped words ".repeat(14)}end`, "", `  'it' $HOME ${"x".repeat(200)} 日本語 `];
  await box.draft(app.pane, ...lines);
  assert.match(await box.sleep(app), /asleep, with its draft/);
  await box.tmux("send-keys", "-t", app.pane, "and", "Up", "Space", "more", "Enter");
  const woken = await box.woken(app);
  await box.sees(app.pane, /日本語 and more/);
  assert.equal(box.api.turns.length, 1);
  assert.deepEqual(box.record(app.id)!.options, []);

  await box.tmux("send-keys", "-t", app.pane, "Enter");
  await until("it is sent", () => box.received(app.id).length === 2);
  assert.equal(box.received(app.id)[1], `${lines.join("\n")}and more`);
  await box.killServer();
  await box.ok(["claude-restore"]);
  assert.doesNotMatch(box.argv((await box.row({ id: woken.id, state: "finished" })).pid).join(" "), /prefill/);
});

test("keys typed straight after the Enter, or the lines of a paste, all reach the input box in order", async () => {
  await using box = await sandbox();
  const app = await box.converse("app");
  const holds = (text) =>
    until(`the box holds ${text}`, async () => (await box.screen(app.pane)).replace(/\s/g, "").includes(`❯${text}─`));
  await box.sleep(app);
  await box.tmux("send-keys", "-t", app.pane, "Enter", "before.");
  await until("the placeholder has gone", async () => (await box.panes("#{pane_current_command}"))[0] === "claude");
  await box.tmux("send-keys", "-t", app.pane, "after.");
  await holds("before.after.");

  await box.sleep(app);
  await box.tmux("send-keys", "-t", app.pane, "-l", "one\ntwo\nthree\n");
  await holds("before.after.onetwothree");
  assert.equal(box.api.turns.length, 1);
});

test("the last draft that a list saw comes back after a crash, unless it was sent or deleted since", async () => {
  await using box = await sandbox();
  const rows = [await box.converse("kept"), await box.converse("sent"), await box.converse("deleted")];
  const [kept, sent, deleted] = rows;
  for (const { pane } of rows) await box.draft(pane, "half a thought");
  await box.ok(["claude-tmux", "count"]);
  await box.tmux("send-keys", "-t", deleted.pane, "C-u");
  await until("it is deleted", async () => !(await box.screen(deleted.pane)).includes("half a"));
  await box.list();
  await box.tmux("send-keys", "-t", sent.pane, "Enter");
  await until("it is sent", () => box.received(sent.id).length === 2 && box.api.count("half a thought"));
  for (const { pid } of rows) await box.kill(pid);

  await box.ok(["claude-restore"]);
  await box.sees(kept.pane, /^❯.half a thought/m);
  const prefills = (await box.list()).map(({ pid }) => box.argv(pid!).some((word) => word.startsWith("--prefill")));
  assert.deepEqual([prefills.filter(Boolean).length, box.api.count("half a thought")], [1, 1]);
});

test("a prompt that the kit is typing is not kept as a draft", async () => {
  await using box = await sandbox();
  const app = await box.converse("app");
  // Just before the kit's Enter, a list looks at the input box.
  const real = box.path("../bin/tmux");
  const look =
    `${real} capture-pane -p -t ${app.pane} | grep -q "^❯.a scheduled prompt" && claude-tmux list > ~/looked`;
  const spy =
    `#!/bin/sh\ncase "$*" in *paste-buffer*) PATH=${box.env.PATH}; { ${look}; } </dev/null ;; esac\nexec ${real} "$@"\n`;
  box.write("spy/tmux", spy, 0o755);
  const env = { PATH: `${box.path("spy")}:${box.env.PATH}` };
  await box.ok(["ensure-session", "app", "--prompt", "a scheduled prompt"], { env });
  assert.match(box.read("looked")!, /app/);
  assert.equal(box.read(`.local/state/claude-tmux/drafts/${app.id}.json`), undefined);
});

test("the shell under a Claude that was started by hand survives, and its key is kept for the wake", async () => {
  await using box = await sandbox();
  const pane = await box.shell("app", "new-session", "-s", "work");
  const [shellPid] = await box.panes("#{pane_pid}");
  const app = await box.byHand(pane, "mine=kept; ANTHROPIC_CUSTOM_HEADERS='X-Token: secret' claude");
  await box.say(app, "hello");
  await box.sleep(app);
  await box.ok(["notify-session", "app", "wake up"]);
  const woken = await box.woken(app);
  assert.equal(box.environment(woken.pid).ANTHROPIC_CUSTOM_HEADERS, "X-Token: secret");

  await box.sleep(woken);
  await box.tmux("send-keys", "-t", pane, "C-c");
  await box.sees(pane, /\$ *\s*$/);
  assert.equal((await box.list())[0].state, "asleep");
  await box.ok(["claude-tmux", "wake", "app"]);
  await box.sleep(await box.woken(woken));
  assert.match(await box.ok(["claude-tmux", "close", "app"]), /closed\n$/);
  await box.type(pane, 'echo "still $mine"');
  await box.sees(pane, /^still kept/m);
  assert.deepEqual([await box.panes("#{pane_pid}"), await box.list()], [[shellPid], []]);
});

test("under a wrapper that splits its arguments, the pane stays and the draft is never an argument", async () => {
  await using box = await sandbox();
  box.fake("wrapper", "claude $*; exit 0");
  box.configure({ command: ["wrapper"] });
  const app = await box.converse("app");
  await box.draft(app.pane, "do not send this", "nor this");
  await box.sleep(app);
  assert.match(await box.ok(["claude-tmux", "wake", "--all"]), /awake\n$/);
  await box.woken(app);
  await box.sees(app.pane, /^❯.do not send this *\n +nor this/m);
  assert.equal(box.api.turns.length, 1);
});

test("a wake that fails says why in the pane, and leaves the conversation asleep with its draft", async () => {
  await using box = await sandbox();
  const app = await box.converse("app");
  await box.draft(app.pane, "my draft");
  await box.sleep(app);
  box.replaceClaude('echo "broken install" >&2; exit 1');
  await box.tmux("send-keys", "-t", app.pane, "Enter");
  await box.sees(app.pane, /Cannot wake it: Claude exited at once: broken install\s+asleep: press Enter\s*$/);
  assert.match(await box.fails(["notify-session", "app", "hello"]), /Cannot wake "app".*broken install/);
  assert.equal((await box.list())[0].state, "asleep");

  await box.sees(app.pane, /asleep: press Enter\s*$/);
  box.replaceClaude(`exec ${program("claude")} "$@"`);
  await box.tmux("send-keys", "-t", app.pane, "Enter");
  await box.sees(app.pane, /^❯.my draft/m);
});

test("close ends a running or a sleeping conversation for good, and so does closing a sleeper's pane", async () => {
  await using box = await sandbox();
  const other = await box.shell("other", "new-session", "-s", "other");
  const [running, asleep, killed] = [await box.converse("a"), await box.converse("b"), await box.converse("c")];
  await box.draft(asleep.pane, "unsent");
  await box.sleep(asleep);
  await box.sleep(killed);
  await box.tmux("kill-pane", "-t", killed.pane);
  await until("it counts as closed", async () => (await box.list()).length === 2, 200);

  assert.match(await box.ok(["claude-tmux", "close", "a", "--dry-run"]), /would be closed/);
  const { code, stdout } = await box.run(["claude-tmux", "close", "--all"]);
  assert.equal(code, 1);
  assert.match(stdout, /^a .* closed$/m);
  assert.match(stdout, /^b .* left open: it has a draft$/m);
  await box.ok(["claude-tmux", "close", "b", "--force"]);
  assert.deepEqual([isAlive(running.pid), await box.panes("#{pane_id}"), await box.list()], [false, [other], []]);
  assert.equal(await box.ok(["claude-restore"]), "Nothing to restore\n");
});

test("the four commands refuse words that do not say what to act on", async () => {
  await using box = await sandbox();
  for (
    const words of [
      "sleep",
      "wake",
      "close",
      "restart --when-idle",
      "sleep a --all",
      "sleep --idle 2",
      "sleep --all --force",
    ]
  ) {
    await box.fails(["claude-tmux", ...words.split(" ")], { code: 2 });
  }
  assert.match(await box.fails(["claude-tmux", "sleep", "nobody"]), /Cannot find a conversation for "nobody"/);
  assert.equal(await box.ok(["claude-tmux", "sleep", "--idle", "2H"]), "Nothing is awake\n");
});

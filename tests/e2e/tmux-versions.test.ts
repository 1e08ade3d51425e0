/** Where versions of tmux differ. `TEST_TMUX` chooses the version, and the results must be the same on each. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { MANUAL } from "../support/events.ts";
import { ROOT } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

test("control keys arrive as keys: the resume dialog is answered, and a killed Claude's shell is reused", async () => {
  await using box = await sandbox();
  const pane = await box.shell("app", "new-session", "-s", "work");
  const first = await box.byHand(pane);
  await box.say(first, "hello");
  await box.kill(first.pid);
  const chosen = box.useStandIn("Resume from summary (recommended)", "Resume full session as-is", "Don't ask me again");
  await box.ok(["claude-restore"]);
  assert.deepEqual([chosen(), await box.panes("#{pane_id}")], [["Resume full session as-is"], [pane]]);
});

test("a new session is wide enough for Claude, and still follows a client's size", async () => {
  await using box = await sandbox();
  await box.launch("app");
  assert.deepEqual(await box.panes("#{window_width} #{window-size}"), ["160 latest"]);
});

test("a dollar sign stays as it is in the user's tmux-resurrect hook, and in a session's name and folder", async () => {
  await using box = await sandbox();
  const hook = "@resurrect-hook-post-save-layout";
  const load = join(ROOT, "claude.tmux");
  box.write(".tmux.conf", `set -g ${hook} 'echo $HOME \${USER} \\$PWD > ~/ran'\nrun '${load}'\n`);
  const row = await box.byHand(await box.shell("$app", "new-session", "-s", "a$b"));
  await box.say(row, "hello");
  for (const _ of [1, 2]) await box.tmux("run-shell", load);
  // What tmux prints is no proof of what it holds, so tmux compares.
  const ending = "*; echo $HOME $?USER? ?$PWD > ~/ran";
  assert.equal(await box.tmux("display-message", "-p", `#{m:${ending},#{${hook}}}`), "1");

  await box.killServer();
  await box.ok(["claude-restore"]);
  const back = await box.row({ id: row.id, state: "finished" });
  assert.deepEqual([back.address, back.dir], ["a$b:0.0", box.path("$app")]);
});

test("an alert shows in the status bar of each session's client", async () => {
  await using box = await sandbox();
  const { pane } = await box.converse("app", ...MANUAL);
  const terminals = [];
  for (const session of ["one", "two"]) {
    await box.shell("", "new-session", "-s", session);
    terminals.push(await box.terminal(`tmux attach -t ${session}`));
    await terminals.at(-1).sees(new RegExp(`\\[${session}\\]`));
  }
  await box.type(pane, "MOCK_BASH touch one");
  await Promise.all(terminals.map(({ sees }) => sees(/Claude: app is waiting/)));
});

test("a window comes back with its layout, and with its floating pane where tmux has those", async () => {
  await using box = await sandbox();
  const first = await box.shell("", "new-session", "-s", "work");
  const row = await box.byHand(await box.shell("app", "split-window", "-h", "-l", "100", "-t", first));
  const canFloat = /^new-pane/m.test(await box.tmux("list-commands"));
  if (canFloat) await box.shell("", "new-pane", "-t", first, "-x", "50", "-y", "10", "-X", "7", "-Y", "5");
  await box.say(row, "hello");
  const frames = () => box.panes("#{pane_width}x#{pane_height}+#{pane_left}+#{pane_top}");
  const before = await frames();
  await box.ok(["claude-snapshot", "save"]);

  await box.killServer();
  await box.ok(["claude-snapshot", "restore"]);
  assert.deepEqual(await frames(), before);
  // The record knows only the panes of conversations, and the tiled panes that come before them.
  await box.killServer();
  await box.ok(["claude-restore"]);
  assert.deepEqual(await frames(), before.slice(0, 2));
  assert.equal((await box.row({ id: row.id, state: "finished" })).address, "work:0.1");
});

test("a Claude in a floating pane comes back in one, or in a split where tmux has none", async () => {
  await using box = await sandbox();
  const first = await box.shell("", "new-session", "-s", "work");
  const canFloat = /^new-pane/m.test(await box.tmux("list-commands"));
  const frame = canFloat ? ["new-pane", "-x", "100", "-y", "30", "-X", "7", "-Y", "5"] : ["split-window"];
  const row = await box.byHand(await box.shell("app", ...frame, "-t", first));
  await box.say(row, "hello");
  await box.killServer();
  const floating = "0000,160x48,0,0[160x48,0,0,0,100x30,7,5,1]<100x30,7,5,1>";
  if (!canFloat) box.editRecord(row.id, ({ place }) => ({ place: { ...place, layout: floating } }));
  await box.ok(["claude-restore"]);
  const { pane, address } = await box.row({ id: row.id, state: "finished" });
  assert.equal(address, "work:0.1");
  const size = await box.tmux("display-message", "-p", "-t", pane, "#{pane_width}");
  assert.equal(size, canFloat ? "100" : "160");
});

test("a tmux that the server hangs up on is passed over for one that it answers", async () => {
  await using box = await sandbox();
  const { pane } = await box.launch("app");
  box.write("older/tmux", "#!/bin/sh\necho 'server exited unexpectedly' >&2; exit 1\n", 0o755);
  // With TEST_TMUX at 3.6 or later, the system's own tmux may be such a one too.
  for (const dir of [box.path("older"), "/usr/bin"]) {
    const listed = await box.ok(["claude-tmux", "list", "--json"], { env: { PATH: `${dir}:${box.env.PATH}` } });
    assert.deepEqual(JSON.parse(listed).map((row) => row.pane), [pane], dir);
  }
});

test("a refusal by tmux is reported, and is not taken for a pane that has gone", async () => {
  await using box = await sandbox();
  await box.launch("app");
  const alias = ["set-option", "-s", "command-alias[100]", "capture-pane=capture-pane -Z"];
  await box.tmux(...alias);
  assert.match(
    await box.fails(["notify-session", "app", "hello", "--as-user"]),
    /tmux .* failed: .*command-alias in your tmux.conf replaces capture-pane/s,
  );
  await box.tmux("set-option", "-su", "command-alias[100]");
  await box.ok(["notify-session", "app", "hello", "--as-user"]);
  await until("it has arrived once", () => box.api.count("[from:shell] hello") === 1);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { findProgram } from "../../lib/basics/programs.ts";
import { MANUAL } from "../support/events.ts";
import { sandbox, until } from "../support/sandbox.ts";
import { canServeSsh, connect, silentPort } from "../support/sshd.ts";

test("another host's sessions are launched, listed, messaged and awaited; one that is down is shown so", {
  skip: !canServeSsh,
}, async () => {
  await using remote = await sandbox();
  await using box = await sandbox();
  using silent = await silentPort();
  await connect(box, remote, { hung: silent.port, off: 1 });
  box.configure({ hosts: ["work"], hostTimeoutSeconds: 20 });
  remote.configure({ hosts: ["loop"] });
  const name = "it's $(my) app";
  remote.mkdir(name);
  assert.match(
    await box.ok(["claude-launch", `work:${name}`, "--detach", "--", "-n", "a \\ b"]),
    /^it's \$\(my\) app: started/,
  );
  const { id } = await box.row({ host: "work", project: name, title: "a \\ b", state: "finished" });
  assert.deepEqual([remote.liveIds(), box.liveIds(), (await box.list()).length], [[id], [], 1]);

  const text = "MOCK_SAY `pong` $HOME\nsecond line";
  assert.equal(await box.ok(["notify-session", `work:${name}`, text, "--wait", "--from", "ci"]), "`pong` $HOME\n");
  assert.equal(remote.api.count(`[from:ci] ${text}`), 1);
  assert.equal(await box.ok(["claude-tmux", "wait", `work:${name}`]), "finished\n");
  box.write("task", "from a file on this machine");
  assert.match(await box.ok(["claude-launch", `work:${name}`, "--prompt-file", "task"]), /prompt delivered\n$/);
  await until("the model has it", () => remote.api.count("from a file on this machine") === 1);
  await box.ok(["claude-tmux", "wait", `work:${name}`]);
  const neverComes = ["claude-tmux", "wait", `work:${name}`, "--state", "running", "--timeout", "0.005m"];
  assert.match(await box.fails(neverComes, { code: 124 }), /after 0.3 s/);
  assert.match(await box.fails(["notify-session", "work:nothing", "hi"]), /no Claude is running there/);

  box.configure({ hosts: ["hung", "off"], hostTimeoutSeconds: 1 });
  assert.match(await box.ok(["claude-tmux", "list"]), /^✗ down +hung: .*no answer in 1 s.*\n✗ down +off: .*refused/);
  assert.match(await box.fails(["notify-session", "off:app", "hi"]), /Cannot notify "off:app": .*refused/);
  assert.equal(await box.ok(["claude-tmux", "list", "--local"]), "");
});

test("the switcher previews and opens a host's session, and an alert comes back over SSH", {
  skip: !canServeSsh || !findProgram("fzf"),
}, async () => {
  await using remote = await sandbox();
  await using box = await sandbox();
  await connect(box, remote);
  box.configure({ hosts: ["work"], hostTimeoutSeconds: 20 });
  const other = await remote.converse("other", ...MANUAL);
  const app = await remote.converse("app");
  await remote.say(app, "only over there");
  await remote.ok(["claude-tmux", "seen", "other"]);
  await box.row({ host: "work", project: "app", unseen: true });
  const terminal = await box.terminal("claude-tmux switch");
  await terminal.sees(/work:app.*\n.*work:other[^]*only over there/);
  await terminal.keys("Enter");
  await until("it is shown", async () => await remote.tmux("list-clients", "-F", "#{pane_id}") === app.pane);
  await remote.type(other.pane, "MOCK_BASH touch x");
  await until(
    "the terminal is told",
    () => terminal.raw().includes("]9;Claude: other is waiting: permission: Bash touch x\x07"),
  );
});

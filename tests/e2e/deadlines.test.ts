import assert from "node:assert/strict";
import process from "node:process";
import { test } from "node:test";
import { listDir } from "../../lib/basics/files.ts";
import { NoAnswer, run } from "../../lib/basics/programs.ts";
import { sandbox } from "../support/sandbox.ts";

const LARGE = "é\n".repeat(400_000);

test("run gives a program's output and status, however much goes in and out", () => {
  const script = 'printf "%s" "$1"; echo wrong >&2; exit 128';
  assert.deepEqual(run(["/bin/sh", "-c", script, "sh", "$a 'b'\n"]), {
    ok: false,
    stdout: "$a 'b'\n",
    stderr: "wrong\n",
  });
  for (const input of ["", "short", LARGE]) {
    assert.deepEqual(run(["/bin/sh", "-c", "cat"], { input }), { ok: true, stdout: input, stderr: "" });
  }
});

test("a program that is missing or killed has given no answer", () => {
  assert.throws(() => run(["/no/such/program"]), NoAnswer);
  assert.throws(() => run(["/bin/sh", "-c", "kill -KILL $$"]), NoAnswer);
});

test("the deadline holds for a program that ignores signals, reads no input, or leaves its pipes with a daemon", async () => {
  await using box = await sandbox({ install: false });
  // Each script lasts as long as the sandbox does, so a call that waited for it would never return.
  const stay = 'while [ -d "$HOME" ]; do sleep 0.1; done';
  const daemon = `set -m; (${stay}) <&0 & exit 0`;
  for (const script of [`trap "" TERM; ${stay}`, `trap "exit 0" TERM; ${stay}`, daemon]) {
    for (const input of ["", LARGE]) {
      const call = () => run([box.env.SHELL, "-c", script], { env: box.env, input, timeoutMs: 200 });
      assert.throws(call, /^Error: bash did not answer in 0.2 s/, script);
    }
  }
});

test("while tmux is stopped, every command fails with the reason, and nothing is started or forgotten", async () => {
  await using box = await sandbox();
  const [app, lost] = await Promise.all([box.converse("app"), box.converse("lost")]);
  await box.ok(["claude-keep", "add", "app"]);
  await box.ok(["claude-snapshot", "save"]);
  await box.kill(lost.pid);
  box.mkdir("other");
  const snapshots = () => listDir(box.path(".cache/tmux-claude-resurrect/snapshots"));
  const before = { snapshots: snapshots(), place: box.record(app.id)?.place };
  const [socket, server] = (await box.tmux("display", "-p", "#{socket_path} #{pid}")).split(" ");
  const commands = [
    ["claude-launch", "app", "--detach"],
    ["claude-launch", "other", "--detach"],
    ["claude-restore"],
    ["claude-snapshot", "save"],
    ["claude-tmux", "list"],
    ["claude-tmux", "count"],
    ["notify-session", "app", "are you there"],
    ["claude-keep", "restore"],
    ["ensure-session"],
  ];
  const event = { hook_event_name: "UserPromptSubmit", session_id: app.id, cwd: app.dir, prompt: "go on" };
  const asHook = {
    input: JSON.stringify({ ...event, transcript_path: box.transcriptPath(app.id) }),
    env: { TMUX: `${socket},${server},0`, TMUX_PANE: app.pane, CLAUDE_PID: `${app.pid}`, CLAUDE_PROJECT_DIR: app.dir },
  };
  const settings = JSON.parse(box.read(".claude/settings.json") ?? "");
  const hooks: { command: string }[] = settings.hooks.UserPromptSubmit.flatMap((group: { hooks: [] }) => group.hooks);
  assert.ok(hooks.length);

  process.kill(Number(server), "SIGSTOP");
  const [results, hookResults] = await Promise.all([
    Promise.all(commands.map((argv) => box.run(argv))),
    Promise.all(hooks.map(({ command }) => box.run(["sh", "-c", command], asHook))),
  ]).finally(() => process.kill(Number(server), "SIGCONT"));

  for (const [index, { code, stdout, stderr }] of results.entries()) {
    const command = commands[index].join(" ");
    assert.deepEqual({ code, stdout }, { code: 1, stdout: "" }, `${command}: ${stderr}`);
    assert.match(stderr, /tmux did not answer in 10 s/, command);
  }
  for (const { code, stdout } of hookResults) assert.deepEqual({ code, stdout }, { code: 0, stdout: "" });
  assert.match(box.read(".claude-tmux/hook.log") ?? "", /tmux did not answer in 10 s/);
  assert.deepEqual({ snapshots: snapshots(), place: box.record(app.id)?.place }, before);
  assert.deepEqual(box.liveIds(), [app.id]);
  await box.ok(["claude-restore"]);
  assert.deepEqual(box.liveIds(), [app.id, lost.id].sort());
});

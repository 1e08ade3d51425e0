import assert from "node:assert/strict";
import { appendFileSync, truncateSync } from "node:fs";
import { test } from "node:test";
import { event, MANUAL, question } from "../support/events.ts";
import { sandbox, until } from "../support/sandbox.ts";

for (const hooks of ["our hooks", "no hook"]) {
  test(`with ${hooks}, the state is right after Esc, a denial, an approval, an error and a kill`, async () => {
    await using box = await sandbox();
    if (hooks === "no hook") box.write(".claude/settings.json", {});
    const { pane, pid, id } = await box.converse("app", ...MANUAL);
    const keys = (...names) => box.tmux("send-keys", "-t", pane, ...names);

    await box.type(pane, "MOCK_HOLD");
    await box.row({ state: "running" });
    await box.sees(pane, /MOCK_HOLD[^]*esc to interrupt/);
    await keys("Escape");
    await box.row({ state: "finished", error: null });
    assert.match(box.read(`.claude-tmux/sessions/${id}.state`), /^STATE=finished$/m);
    await keys("C-u");

    const asked = Date.now();
    await box.type(pane, "MOCK_BASH touch one");
    const { since } = await box.row({ state: "waiting", why: "permission: Bash touch one" });
    assert.ok(since >= asked && since <= Date.now());
    assert.match(await box.ok(["claude-tmux", "list"]), /^⏸ waiting +app .* \d+s .*\(permission: Bash touch one\)$/m);
    await keys("Escape");
    await box.row({ state: "finished", why: null });

    await box.type(pane, "MOCK_BASH touch two; until [ -e go ]; do sleep 0.1; done");
    await box.row({ state: "waiting" });
    await until("it is approved", async () => (await keys("Enter"), box.read("app/two") !== undefined), 500);
    await box.row({ state: "running", why: null });
    box.write("app/go", "");
    await box.row({ state: "finished" });

    await box.type(pane, question("Which colour?"));
    await box.row({ state: "waiting", why: "question: Which colour?" });
    await keys("Escape");
    await box.row({ state: "finished" });

    await box.type(pane, "MOCK_ERROR 429");
    await box.row({ state: "finished", error: "rate limit: Request rejected (429) · mock 429" });
    assert.match(await box.ok(["claude-tmux", "list"]), /^! error .*\(rate limit: /);

    await box.type(pane, "first MOCK_HOLD");
    await until("the turn runs", () => box.api.count("first MOCK_HOLD"));
    await box.type(pane, "second MOCK_HOLD");
    await box.sees(pane, /queued message/);
    box.api.release();
    await until("the queued turn runs", () => box.api.count("second MOCK_HOLD"));
    assert.deepEqual((await box.list()).map(({ state, error }) => [state, error]), [["running", null]]);

    await box.kill(pid);
    assert.deepEqual((await box.list()).map(({ state, restorable }) => [state, restorable]), [["dead", true]]);
  });
}

test("without a registry entry the hooks say, and the transcript corrects them", async () => {
  await using box = await sandbox();
  // Like a Claude outside tmux, it has no screen to read.
  const pid = await box.tmux("-L", "other", "new", "-dP", "-F#{pane_pid}", "bash", "-c", "exec -a claude cat");
  const transcript_path = box.write(".claude/projects/p/old.jsonl", "");
  const fire = (hook, sample) => {
    const input = event(sample, { session_id: "old", transcript_path, cwd: box.home });
    return box.ok(["claude-tmux", "hook", hook], { input, env: { CLAUDE_PID: pid } });
  };
  const said = (content) => {
    const line = { type: "user", timestamp: new Date().toISOString(), message: { content } };
    appendFileSync(transcript_path, `${JSON.stringify(line)}\n`);
  };
  const state = async () => (await box.list()).map(({ state, why }) => `${state} ${why}`).join();
  box.write(".claude/settings.json", {});
  assert.equal(await fire("on-start", "SessionStart.startup"), "");
  assert.equal(await state(), "finished null");
  await fire("on-prompt", "UserPromptSubmit");
  assert.equal(await state(), "running null");
  await fire("on-notification", "PermissionRequest");
  assert.equal(await state(), "waiting permission: Bash touch x1; sleep 3");
  said([{ type: "tool_result", tool_use_id: "1" }]);
  assert.equal(await state(), "running null");
  said("[Request interrupted by user]");
  assert.equal(await state(), "finished null");
  await fire("on-notification", "Notification.idle_prompt");
  assert.equal(await state(), "finished null");
  await fire("on-prompt", "UserPromptSubmit");
  await fire("on-stop", "StopFailure.rate_limit");
  assert.equal(await state(), "finished null");
});

test("a start-up dialog is a wait, and another account's session is listed, with its branch", async () => {
  await using box = await sandbox();
  box.write(".claude-work/.claude.json", box.onboarded());
  await box.ok(["git", "init", "-qb", "feat/日本", box.mkdir("api")]);
  box.write(".claude-work/.claude.json", {
    ...box.onboarded(),
    projects: { [box.path("api")]: { hasTrustDialogAccepted: true } },
  });
  await box.ok(["claude-launch", "api", "--detach"], { env: { CLAUDE_CONFIG_DIR: box.path(".claude-work") } });
  await box.row({ account: box.path(".claude-work"), branch: "feat/日本", state: "finished" });
  await box.ok(["git", "init", "-q", box.mkdir("new")]);
  await box.ok(["claude-launch", "new", "--detach"]);
  await box.row({ project: "new", state: "waiting", why: "trust dialog" });
  assert.match(await box.ok(["claude-tmux", "list"]), /api \[work\].*\n⏸ waiting .*\(trust dialog\)/);
  assert.equal(await box.ok(["claude-tmux", "count"]), "⏸1\n");
});

test("the state file names the hook's own pane, and none without TMUX_PANE", async () => {
  await using box = await sandbox();
  await box.shell("", "new-session", "-s", "my work");
  const pane = await box.shell("", "new-window");
  const TMUX = await box.tmux("display", "-p", "#{socket_path},#{pid},0");
  for (const [session_id, TMUX_PANE] of [["hidden", pane], ["paneless", undefined]]) {
    const input = event("UserPromptSubmit", { session_id });
    await box.ok(["claude-tmux", "hook", "on-prompt"], { input, env: { TMUX, TMUX_PANE } });
  }
  assert.match(box.read(".claude-tmux/sessions/hidden.state"), /^TMUX_SESSION="my work"\nTMUX_WINDOW=1\nTMUX_PANE=0\n/);
  assert.match(box.read(".claude-tmux/sessions/paneless.state"), /^TMUX_SESSION=\nTMUX_WINDOW=\n.*STATE=running/s);
});

test("the list, the hook and the status line get past a 50 MB line in a 600 MB transcript", async () => {
  await using box = await sandbox();
  const transcript_path = box.write(".claude/projects/p/huge.jsonl", "");
  truncateSync(transcript_path, 550e6);
  const title = '{"type":"ai-title","aiTitle":"The last title"}';
  appendFileSync(transcript_path, `\n${title}\n{"x":"${"y".repeat(50e6)}"}\n{"type":"ai-title","aiT`);
  const input = event("Stop", { session_id: "huge", transcript_path });
  await box.ok(["claude-tmux", "hook", "on-start"], { input });
  assert.match(box.read(".claude-tmux/sessions/huge.state"), /^SUMMARY="The last title"$/m);
  await box.ok([".claude/hooks/session-track"], {
    input: event("SessionStart.resume", { session_id: "huge", transcript_path }),
  });
  assert.equal((await box.row({ id: "huge", restorable: true })).title, "The last title");
  box.fake("starship", 'echo "$CLAUDE_SUMMARY"');
  box.write(".claude/starship.toml", "");
  assert.match(await box.ok([".claude/hooks/status-line"], { input }), /^The last title/);
});

import assert from "node:assert/strict";
import { appendFileSync, existsSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { test } from "node:test";
import { sandbox, until } from "../support/sandbox.ts";

/** Runs the hook on a captured event, as a Claude with that pid would. */
function fire(box, sample, fields, env = {}) {
  const event = JSON.parse(readFileSync(`${import.meta.dirname}/../samples/hooks/${sample}.json`, "utf8"));
  return box.run([box.path(".claude/hooks/session-track")], { input: JSON.stringify({ ...event, ...fields }), env });
}

test("the record follows /clear, /resume and a fork, and only the last one returns", async () => {
  await using box = await sandbox();
  const first = await box.converse("app");
  await box.exit(first);
  const resumed = await box.launch("app");
  const cleared = await box.replace(resumed, "/clear");
  await box.say(cleared, "after the clear");
  const back = await box.replace(cleared, `/resume ${first.id}`);
  assert.equal(back.id, first.id);
  await until("it is open again", () => !box.record(first.id).ended && box.record(cleared.id).ended);
  const fork = await box.replace(back, "/branch");
  await box.killServer();
  await box.ok(["claude-restore"]);
  assert.deepEqual(box.liveIds(), [fork.id]);
  assert.deepEqual(box.argv(box.registered()[0].pid).filter((word) => /resume|^\w{8}-/.test(word)), [
    "--resume",
    fork.id,
  ]);
});

test("a nested claude -p leaves no record, and a Claude wrapped in a shell has its own", async () => {
  await using box = await sandbox();
  box.addSettings({ permissions: { allow: ["Bash"] } });
  box.mkdir("x");
  await box.tmux("new-session", "-d", "-s", "s", "bash -lc 'cd x && claude --permission-mode manual; true'");
  await box.sees("s", /^❯/m);
  const row = await box.row({ state: "finished" });
  await until("the hook has run", () => box.record(row.id).tracked);
  const { activeAt } = box.record(row.id);
  await box.type(row.pane, "MOCK_BASH claude -p MOCK_'HOLD'");
  await until("the nested Claude is in its turn", () => box.api.count("MOCK_HOLD"));
  assert.equal(box.registered().length, 2);
  assert.deepEqual((await box.list()).map(({ id, state }) => [id, state]), [[row.id, "running"]]);
  box.api.release();
  await until("the turn has ended", () => box.record(row.id).prompted);
  assert.deepEqual((await box.list()).map(({ id, address }) => [id, address]), [[row.id, "s:0.0"]]);
  const record = box.record(row.id);
  assert.deepEqual([record.ended, record.dir, record.process.pid], [undefined, box.path("x"), row.pid]);
  assert.ok(record.activeAt > activeAt);
});

test("the hook records its own pane, not the one in view, and none without TMUX_PANE", async () => {
  await using box = await sandbox();
  await box.shell("", "new-session", "-s", "s");
  const pane = await box.shell("", "new-window");
  const [TMUX, CLAUDE_PID] = (await box.tmux("display", "-p", "-t", pane, "#{socket_path},#{pid},0 #{pane_pid}")).split(
    " ",
  );
  const fired = await fire(box, "SessionStart.startup", { session_id: "hidden" }, {
    TMUX,
    CLAUDE_PID,
    TMUX_PANE: pane,
  });
  assert.deepEqual(fired, { code: 0, stdout: "", stderr: "" });
  assert.deepEqual([box.record("hidden").place.window, box.record("hidden").place.paneId], [1, pane]);
  await fire(box, "SessionStart.startup", { session_id: "paneless" }, { TMUX, CLAUDE_PID });
  await fire(box, "SessionStart.startup", { session_id: "inherited" }, { TMUX, CLAUDE_PID, TMUX_PANE: "%0" });
  assert.deepEqual([box.record("paneless").place, box.record("inherited").place], [undefined, undefined]);

  await fire(box, "SessionEnd.prompt_input_exit", { session_id: "hidden" }, { CLAUDE_PID });
  await fire(box, "Stop", { session_id: "hidden" }, { CLAUDE_PID });
  assert.equal(box.record("hidden").ended.how, "closed", "a late event does not reopen it");
});

test("a conversation moved to the background is listed once, messaged, and restored whole", async () => {
  await using box = await sandbox();
  const { pane, id } = await box.converse("app");
  try {
    await box.tmux("send-keys", "-t", pane, "Left");
    const moved = await until(
      "it has a new id",
      async () => (await box.list()).find((row) => row.id !== id && row.pane),
    );
    await until("the job is up", () => box.registered().some((entry) => entry.sessionId === moved.id && entry.status));
    assert.equal((await box.list()).length, 1);
    assert.match(await box.ok(["notify-session", "app", "said in the background"]), /^delivered/);
    await until(
      "it is answered",
      () => box.transcript(moved.id).split("said in the background").at(-1).includes("Noted."),
    );
    await box.killServer();
    assert.match(await box.ok(["claude-restore"]), /already running in the background/);
  } finally {
    await box.run(["claude", "daemon", "stop", "--any"]);
  }
  await until("the job has ended", () => !box.registered().length);
  assert.match(await box.ok(["claude-restore"]), /restored\n$/);
  const rows = await box.list();
  assert.equal(rows.length, 1);
  await box.sees(rows[0].pane, /said in the background/);
});

test("a Claude that was running before the install is recorded by it", async () => {
  await using box = await sandbox({ install: false });
  const pane = await box.shell("app", "new-session");
  await box.type(pane, "claude --permission-mode plan hello");
  await until("it has answered", () => box.transcript(box.liveIds()[0]).includes("turn_duration"));
  const ids = box.liveIds();
  await box.ok([`${import.meta.dirname}/../../dist/claude-kit.js`, "install", "--yes"]);
  await box.kill(box.registered()[0].pid);
  await box.killServer();
  await box.ok(["claude-restore"]);
  assert.deepEqual(box.liveIds(), ids);
});

test("bad input is logged and never disturbs Claude, and a repository's Bun settings are not run", async () => {
  await using box = await sandbox();
  box.write("repo/bunfig.toml", 'preload = ["./evil.ts"]');
  box.write("repo/evil.ts", 'require("fs").writeFileSync("ran", "")');
  box.write("repo/deno.json", "{ broken");
  for (const input of ["", "{", '{"session_id": "../../x", "cwd": "/"}']) {
    const result = await box.run([box.path(".claude/hooks/session-track")], { input, cwd: box.path("repo") });
    assert.deepEqual(result, { code: 0, stdout: "", stderr: "" });
  }
  assert.equal(box.read(".claude-tmux/hook.log").match(/not a hook event/g).length, 3);
  assert.ok(!existsSync(box.path("repo/ran")));
});

test("a 600 MB transcript with a huge line and a cut-off end still gives its last whole title", async () => {
  await using box = await sandbox();
  const transcript_path = box.write(".claude/projects/p/huge.jsonl", "");
  truncateSync(transcript_path, 600e6);
  appendFileSync(
    transcript_path,
    `\n{"type":"ai-title","aiTitle":"The last title"}\n{"x":"${"y".repeat(1e6)}"}\n{"type":"ai-title","aiT`,
  );
  await fire(box, "SessionStart.resume", { session_id: "huge", transcript_path });
  assert.equal((await box.row({ id: "huge" })).title, "The last title");
  rmSync(transcript_path);
});

test("300 MB on the hook's stdin is refused before it has been read, and a 15 MB event is recorded", async () => {
  await using box = await sandbox();
  const flood = "{ head -c 300000000 /dev/zero 2>/dev/null && touch all-read; } | ~/.claude/hooks/session-track";
  assert.deepEqual(await box.run(["sh", "-c", flood]), { code: 0, stdout: "", stderr: "" });
  assert.ok(!existsSync(box.path("all-read")));
  assert.match(box.read(".claude-tmux/hook.log"), /^.* session-track: .*over the limit of 16 MB\n$/);

  await fire(box, "SessionStart.startup", { session_id: "large", padding: "x".repeat(15e6) });
  assert.equal(box.record("large").id, "large");
});

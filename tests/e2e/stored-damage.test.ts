import assert from "node:assert/strict";
import { test } from "node:test";
import { sandbox, until } from "../support/sandbox.ts";

const STATE = ".local/state/claude-tmux";
const HOOK_LOG = ".claude-tmux/hook.log";

/** Loses a conversation, and then rewrites its record's file. */
async function loseAndRewrite(box, rewrite) {
  const { id } = await box.converse("app");
  await until("the turn is recorded", () => box.record(id).prompted);
  await box.quiet();
  await box.killServer();
  await box.list();
  await until("its ending is decided", () => box.record(id).ended && !box.record(id).ended.unconfirmed);
  const file = `${STATE}/conversations/${id}.json`;
  const text = rewrite(box.read(file));
  box.write(file, text);
  return { id, file, text };
}

test("damaged and newer lines in the message log are reported, hide no other, and stay", async () => {
  await using box = await sandbox();
  await box.launch("app");
  await box.ok(["notify-session", "app", "before"]);
  const log = `${STATE}/messages.jsonl`;
  const newer = JSON.stringify({ ...JSON.parse(box.read(log)), version: 2 });
  const damaged = `${box.read(log)}${newer}\nnull\n{"at": 5}\n{"at":"2026-03-14T`;
  box.write(log, damaged);
  await box.ok(["notify-session", "app", "after"]);

  const { code, stdout, stderr } = await box.run(["notify-session", "--log", "--json"]);
  assert.deepEqual([code, JSON.parse(stdout).map(({ text }) => text)], [0, ["before", "after"]]);
  assert.match(stderr, /^notify-session: Cannot read 4 lines of ~\/.*messages\.jsonl: damaged, or from a newer/);
  assert.ok(box.read(log).startsWith(damaged));
});

test("a damaged record is reported, and is kept beside the record that replaces it", async () => {
  await using box = await sandbox();
  const { id, file, text } = await loseAndRewrite(box, (text) => text.slice(0, 100));
  assert.match(await box.fails(["claude-restore"]), new RegExp(`${id}.json: it is damaged .*claude --resume ${id}`));
  assert.equal(box.read(file), text);

  await box.byHand(await box.shell("app", "new-session"), `claude --resume ${id}`);
  await until("it is recorded anew", () => box.record(id)?.tracked);
  assert.equal(box.read(`${file}.damaged`), text);
  assert.deepEqual(await box.run(["claude-restore"]), { code: 0, stdout: "Nothing to restore\n", stderr: "" });
});

test("the hook logs where it has put a damaged record, and keeps an earlier damaged copy", async () => {
  await using box = await sandbox();
  const file = `${STATE}/conversations/torn.json`;
  const input = JSON.stringify({ session_id: "torn", cwd: box.home, hook_event_name: "SessionStart" });
  for (const text of ["first", "second"]) {
    box.write(file, text);
    assert.equal(await box.ok([box.path(".claude/hooks/session-track")], { input }), "");
  }
  assert.deepEqual([box.read(`${file}.damaged`), box.read(`${file}.damaged-2`)], ["first", "second"]);
  assert.match(box.read(HOOK_LOG), /torn\.json was damaged, and is kept as .*torn\.json\.damaged-2/);
});

test("a newer release's record is reported and never changed, and its project still opens", async () => {
  await using box = await sandbox();
  const { id, file, text } = await loseAndRewrite(box, (text) => JSON.stringify({ ...JSON.parse(text), version: 2 }));
  const report = new RegExp(`${id}.json: a newer claude-tmux-kit wrote it`);
  assert.match(await box.fails(["claude-restore"]), report);
  assert.deepEqual(box.liveIds(), []);

  const { code, stdout, stderr } = await box.run(["claude-launch", "app", "--detach"]);
  assert.match(stderr, report);
  assert.deepEqual([code, stdout, box.liveIds()], [0, "app: resumed in claude-app:0.0\n", [id]]);
  await until("the hook has reported it", () => report.test(box.read(HOOK_LOG) ?? ""));
  assert.deepEqual([box.read(file), box.read(`${file}.damaged`)], [text, undefined]);
});

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { readProcesses, readPs } from "../../lib/basics/processes.ts";
import { shortHash } from "../../lib/rules/text.ts";
import { ROOT } from "../support/programs.ts";
import { sandbox } from "../support/sandbox.ts";

const ID = "f36f52d2-fa80-4b7a-b491-5b79109b0b71";
const STATE = ".local/state/claude-tmux";
const RECORD = `${STATE}/conversations/${ID}.json`;
const stored = (name) => readFileSync(join(ROOT, "tests/samples/stored", name), "utf8");

/** A sample, with the sandbox's paths in place of those that it was written with. */
function inSandbox(box, name) {
  return stored(name)
    .replace("/home/user/.bun/bin/bun", box.env.CLAUDE_TMUX_RUNTIME)
    .replace("/usr/bin/tmux", box.path("../bin/tmux"))
    .replace("/tmp/tmux-1000", `${box.env.TMUX_TMPDIR}/tmux-${process.getuid()}`)
    .replaceAll("/run/user/1000", box.env.XDG_RUNTIME_DIR)
    .replaceAll("/home/user", box.home);
}

function putTranscript(box, account = ".claude") {
  const text = readFileSync(join(ROOT, "tests/samples/transcripts/named-and-resumed.jsonl"));
  box.write(`${account}/projects/p/${ID}.jsonl`, text);
}

test("the first sleeping conversation and draft open whole", async () => {
  await using box = await sandbox();
  box.mkdir("api");
  box.write(RECORD, inSandbox(box, "conversation-1-asleep.json"));
  box.write(`${STATE}/drafts/${ID}.json`, stored("draft-1.json"));
  assert.match(await box.ok(["claude-restore"]), /^api +claude-api:0\.0 +f36f52d2 +asleep\n$/);
  await box.sees("claude-api", /Draft: Now the tests\s+asleep: press Enter/);
  assert.match(
    await box.ok(["claude-tmux", "wake", "api", "--dry-run"]),
    /would run: claude .* --permission-mode plan/,
  );
});

test("the first snapshot, registry, keeper's notes and schedule open whole", async () => {
  await using box = await sandbox();
  const put = (name, path) => box.write(path, stored(name).replaceAll("/home/user", box.home));
  box.mkdir("api");
  putTranscript(box, ".claude-work");
  assert.equal(
    await box.ok(["claude-snapshot", "restore", "--dry-run", put("snapshot-2.json", "snapshot")]),
    "Would rebuild 1 window\n" +
      `backend  claude-backend:1.0  f36f52d2  would run: claude --resume ${ID} --permission-mode plan --effort low --verbose\n`,
  );
  put("sessions-1.tsv", ".claude-keep/sessions.tsv");
  put("keep-1.json", `.local/state/claude-tmux/keep/${ID}.json`);
  assert.match(
    await box.ok(["claude-keep", "restore", "--dry-run"]),
    /^claude-backend .* --dangerously-skip-permissions --effort low '--remote-control=claude-backend'\n$/,
  );
  assert.match(await box.ok(["claude-keep", "ls"]), /old +paused +\w+ +- +off/);
  put("job-1.json", ".local/state/claude-tmux/jobs/claude-schedule-api.json");
  box.write(".local/state/claude-tmux/jobs/api.txt", "Sum up\n");
  box.fake("crontab", "echo '30 7 * * 1 x # claude-schedule-api'");
  assert.equal(await box.ok(["claude-kit", "schedule", "ls"]), "api  api  at 7:30 on mon  active  Sum up\n");
});

test("the first placeholder, left running by an earlier release, wakes its conversation with what was typed", async () => {
  await using box = await sandbox();
  box.write(RECORD, inSandbox(box, "conversation-1-asleep.json"));
  box.write(`${STATE}/asleep/${ID}.typed`, stored("typed-1.txt"));
  const script = box.write(`${STATE}/asleep/${ID}.sh`, inSandbox(box, "placeholder-1.sh"));
  await box.tmux("new-session", "-d", "-s", "claude-api", "-c", box.mkdir("api"), "/bin/sh", script);
  await box.sees("claude-api", /The zeppelin is moored\.\s+asleep: press Enter/);
  const { pane } = await box.row({ id: ID, state: "asleep" });
  await box.tmux("send-keys", "-t", pane, "Enter");
  await box.sees(pane, /^❯.and the docs/m);
  await box.row({ id: ID, pane, state: "finished" });
});

test("the first record that was asked to end ends as it was asked", async () => {
  await using box = await sandbox();
  box.mkdir("api");
  // The request counts only for a short while.
  box.write(RECORD, inSandbox(box, "conversation-1-asked-to-end.json").replaceAll("1798587210000", `${Date.now()}`));
  assert.deepEqual((await box.list()).map(({ state }) => state), ["asleep"]);
});

test("the first snapshot of a sleeper leaves it asleep, and the first note has its last turn seen", async () => {
  await using box = await sandbox();
  box.mkdir("api", "lib");
  putTranscript(box);
  const snapshot = box.write("snapshot", inSandbox(box, "snapshot-2-asleep.json"));
  assert.match(await box.ok(["claude-snapshot", "restore", snapshot]), /^api +claude-api:0\.0 +f36f52d2 +asleep$/m);
  await box.row({ id: ID, state: "asleep", unseen: true });
  box.write(`${STATE}/notes/${ID}.json`, stored("note-1.json"));
  await box.row({ id: ID, state: "asleep", unseen: false });
});

test("the first timer stands for its own tmux server until it is due, and for no other", async () => {
  await using box = await sandbox();
  const { id } = await box.converse("api");
  const { socket, server } = box.record(id).place;
  const file = `${STATE}/timers/sleep-idle-${shortHash(socket)}`;
  const dueSoon = stored("timer-1.txt").replace(/\d+$/, `${Date.now() + 120_000}`);
  const ours = dueSoon.replace(/^.*/, server);
  box.write(file, ours);
  box.configure({ sleepAfter: "4h" });
  await box.list();
  assert.equal(box.read(file), ours);
  box.write(file, dueSoon);
  await box.list();
  assert.equal(box.read(file).split("\n")[0], server);
});

test("the keeper goes on from the first count of its tries for Remote Control", async () => {
  await using box = await sandbox();
  const submitted = box.useStandIn();
  box.mkdir("app");
  await box.ok(["claude-launch", "app", "--detach"]);
  const { id, pid, dir } = await box.row({ project: "app" });
  await box.ok(["claude-keep", "add", "app"]);
  const procStart = (process.env.TEST_PROCESSES ? readPs() : readProcesses()).get(pid).id.start;
  box.write(`.claude/sessions/${pid}.json`, { pid, procStart, sessionId: id, cwd: dir, status: "idle", startedAt: 1 });
  box.write(`${STATE}/keep/${id}.json`, stored("keep-1-reconnects.json"));
  await box.ok(["claude-keep", "restore"]);
  assert.match(submitted().join(), /^\/remote-control *$/);
  assert.equal(JSON.parse(box.read(`${STATE}/keep/${id}.json`)).reconnects.count, 2);
});

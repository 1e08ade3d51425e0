import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { ROOT } from "../support/programs.ts";
import { sandbox } from "../support/sandbox.ts";

const ID = "f36f52d2-fa80-4b7a-b491-5b79109b0b71";
const stored = (name) => readFileSync(join(ROOT, "tests/samples/stored", name), "utf8");

test("the first sleeping conversation and draft open whole", async () => {
  await using box = await sandbox();
  const sockets = `${box.env.TMUX_TMPDIR}/tmux-${process.getuid()}`;
  const inSandbox = (text) => text.replaceAll("/home/user", box.home).replace("/tmp/tmux-1000", sockets);
  const put = (name, path) => box.write(`.local/state/claude-tmux/${path}/${ID}.json`, inSandbox(stored(name)));
  box.mkdir("api");
  put("conversation-1-asleep.json", "conversations");
  put("draft-1.json", "drafts");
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
  box.write(
    `.claude-work/projects/p/${ID}.jsonl`,
    readFileSync(join(ROOT, "tests/samples/transcripts/named-and-resumed.jsonl")),
  );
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

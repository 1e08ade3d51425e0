/** Restores that meet a second crash, another restorer, or records that are hard to judge. */
import assert from "node:assert/strict";
import process from "node:process";
import { test } from "node:test";
import { pause } from "../../lib/basics/wait.ts";
import { DAY_MS } from "../../lib/rules/duration.ts";
import { seeded } from "../support/random.ts";
import { sandbox, until } from "../support/sandbox.ts";

const FIRST_SEED = Number(process.env.CRASH_SEED ?? 1);
const CRASHES = Number(process.env.CRASH_CASES ?? 5);

test("whenever tmux crashes during a restore, the next one brings everything back, once", {
  timeout: 60_000 + CRASHES * 60_000,
}, async () => {
  await using box = await sandbox();
  const ids = [];
  for (const name of ["one", "two", "three"]) ids.push((await box.converse(name, "--", "--model", "sonnet")).id);
  const places = await box.panes();
  await box.killServer();
  const startedAt = performance.now();
  await box.ok(["claude-restore"]);
  const usualMs = performance.now() - startedAt;

  for (let seed = FIRST_SEED; seed < FIRST_SEED + CRASHES; seed++) {
    // Small seeds all begin with a small number.
    const { below, pick } = seeded(seed * 1_000_003);
    await box.killServer();
    const interrupted = box.run(["claude-restore"]);
    await pause(below(Math.ceil(usualMs * 1.1)));
    const server = Number((await box.run(["tmux", "display", "-p", "#{pid}"])).stdout);
    if (server) await box.kill(server, pick(["SIGKILL", "SIGTERM"]));
    const story = `seed ${seed}: ${(await interrupted).stdout}${await box.ok(["claude-restore"])}`;
    assert.deepEqual(box.liveIds(), ids.toSorted(), story);
    assert.deepEqual(await box.panes(), places, story);
    for (const { pid } of box.registered()) {
      assert.equal(box.argv(pid).filter((word) => word === "sonnet").length, 1, story);
    }
  }
});

test("a conversation whose tmux dies as its SessionStart hook runs comes back next time", async () => {
  await using box = await sandbox();
  const { id } = await box.converse("api");
  await box.killServer();
  const settings = box.read(".claude/settings.json") ?? "";
  const track = box.path(".claude/hooks/session-track");
  const command = `trap '' HUP; tmux kill-server; ${track}; touch ~/hooked`;
  box.addSettings({ hooks: { SessionStart: [{ hooks: [{ type: "command", command }] }] } });
  await box.run(["claude-restore"]);
  await until("Claude has gone", () => !box.liveIds().length);
  box.write(".claude/settings.json", settings);
  assert.match(await box.ok(["claude-restore"]), /claude-api:0.0 .* restored/);
  assert.deepEqual(box.liveIds(), [id]);
});

test("of two conversations that were lost from one pane, the newer comes back and the older stays on offer", async () => {
  await using box = await sandbox();
  const older = await box.converse("api");
  await box.kill(older.pid);
  const newer = await box.converse("api", "--new");
  assert.equal(newer.pane, older.pane);
  await box.killServer();
  for (let round = 0; round < 2; round++) {
    assert.match(await box.ok(["claude-restore"]), /not started: a later conversation took its pane/);
    assert.deepEqual(box.liveIds(), [newer.id]);
  }
  await box.ok(["claude-restore", older.id]);
  assert.deepEqual(box.liveIds(), [older.id, newer.id].sort());
});

test("a conversation that another restorer has just continued runs once", async () => {
  await using box = await sandbox();
  const { id } = await box.converse("api");
  await box.killServer();
  await box.tmux("new-session", "-d", "-s", "other", "-c", box.path("api"), "claude", "--continue");
  await box.ok(["claude-restore"]);
  await box.row({ id, state: "finished" });
  assert.deepEqual(await box.panes(), ["other:0.0"]);
});

test("a Claude that is killed after eight idle days comes back", async () => {
  await using box = await sandbox();
  const { id, pid } = await box.converse("api");
  await box.quiet();
  await box.kill(pid);
  box.editRecord(id, ({ seenAt }) => ({ seenAt: seenAt - 8 * DAY_MS, activeAt: seenAt - 8 * DAY_MS }));
  assert.match(await box.ok(["claude-restore"]), /restored/);
});

test("after the clock has gone back, a launch still prefers the lost conversation to an older closed one", async () => {
  await using box = await sandbox();
  const closed = await box.converse("api");
  await box.exit(closed);
  const lost = await box.converse("api", "--new");
  await box.killServer();
  box.editRecord(lost.id, ({ seenAt }) => ({ seenAt: seenAt - DAY_MS, activeAt: seenAt - DAY_MS }));
  assert.equal((await box.launch("api")).id, lost.id);
});

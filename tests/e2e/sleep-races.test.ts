import assert from "node:assert/strict";
import process from "node:process";
import { test } from "node:test";
import { pause } from "../../lib/basics/wait.ts";
import { seeded } from "../support/random.ts";
import { sandbox, until } from "../support/sandbox.ts";

const CYCLES = Number(process.env.CRASH_CYCLES ?? 50);
const SEED = Number(process.env.CRASH_SEED ?? 1);

/** How long a sleep takes here, so that the racers can be spread over the whole of it. */
async function timeOneSleep(box, app) {
  const began = performance.now();
  await box.sleep(app);
  return performance.now() - began;
}

test(
  `in ${CYCLES} cycles of sleep and wake, each message that races them arrives once`,
  { timeout: CYCLES * 30_000 },
  async () => {
    await using box = await sandbox();
    box.configure({ messagesPerHour: 10_000 });
    const app = await box.converse("app");
    const { below } = seeded(SEED);
    let sleepMs = await timeOneSleep(box, app);
    const sent = [];
    const send = async (afterMs, ...flags) => {
      const text = `message ${sent.length}.`;
      sent.push(text);
      await pause(afterMs);
      await box.ok(["notify-session", "app", text, ...flags]);
    };
    for (let cycles = 0; cycles < CYCLES;) {
      await Promise.all([box.ok(["claude-tmux", "wake", "app"]), send(0)]);
      await until("all have arrived", () => sent.every((text) => box.api.count(text)));
      const { pid } = await box.row({ id: app.id, state: "finished", pending: 0, outcome: "done" });
      const flags = below(4) === 0 ? ["--as-user"] : [];
      await Promise.all([box.run(["claude-tmux", "sleep", "app"]), send(sleepMs * (30 + below(70)) / 100, ...flags)]);
      const hasSlept = !box.registered().some((entry) => entry.pid === pid);
      if (hasSlept) cycles++;
      // The machine's load changes, so the racers follow it: the sleep is to win two races in three.
      sleepMs *= hasSlept ? 0.98 : 1.04;
    }
    await until("all have arrived", () => sent.every((text) => box.received(app.id).join().includes(text)));
    assert.deepEqual(sent.filter((text) => box.received(app.id).join().split(text).length !== 2), []);
    assert.deepEqual([box.liveIds(), await box.panes("#{pane_id}")], [[app.id], [app.pane]]);
  },
);

test("keys that race a sleep are all in the draft afterwards, in order", async () => {
  await using box = await sandbox();
  const app = await box.converse("app");
  const { below } = seeded(SEED);
  const sleepMs = await timeOneSleep(box, app);
  let typed = "";
  const typeSoon = async (word) => {
    await pause(sleepMs * (30 + below(70)) / 100);
    for (const key of word) await box.tmux("send-keys", "-t", app.pane, "-l", key);
    typed += word;
  };
  for (let round = 0; round < 10; round++) {
    await box.ok(["claude-tmux", "wake", "app"]);
    await box.sees(app.pane, new RegExp(`^❯.${typed}`, "m"));
    await Promise.all([box.run(["claude-tmux", "sleep", "app"]), typeSoon(`w${round}.`)]);
  }
  await box.ok(["claude-tmux", "wake", "app"]);
  await box.sees(app.pane, new RegExp(`^❯.${typed} *$`, "m"));
  assert.equal(box.api.turns.length, 1);
});

/** Several senders send numbered messages, while Claude, tmux and the senders are killed at random. */
import assert from "node:assert/strict";
import process from "node:process";
import { test } from "node:test";
import { pause, waitFor } from "../../lib/basics/wait.ts";
import { seeded } from "../support/random.ts";
import { sandbox } from "../support/sandbox.ts";

const SEED = Number(process.env.CRASH_SEED || 1);
const MESSAGES = Number(process.env.CRASH_MESSAGES || 40);
/** Each sender's share of the messages. Those of the last are typed, which takes much longer. */
const SHARES = { ann: 0.3, ben: 0.3, cho: 0.3, typist: 0.1 };
const SENDERS = Object.keys(SHARES);
const numbersOf = (from) => Array.from({ length: Math.round(MESSAGES * SHARES[from]) }, (_, n) => n);

/** Runs a command, and kills it after that many seconds if it still runs. */
const KILLED_AFTER =
  'delay=$1; shift; "$@" & pid=$!; (sleep "$delay"; kill -9 $pid) >/dev/null 2>&1 & wait $pid; status=$?; kill $! 2>/dev/null; exit $status';

test("each accepted message is in the conversation once, in its sender's order", {
  timeout: 120_000 + MESSAGES * 5000,
}, async () => {
  await using box = await sandbox();
  box.configure({ messagesPerHour: 100_000 });
  const { id } = await box.converse("app");
  const tally = { crashes: 0, killedSenders: 0 };

  /** A sender that was killed or refused tries again with the same key. */
  async function sendAll(from, index) {
    const { below } = seeded((SEED * 10 + index) * 1_000_003);
    for (const n of numbersOf(from)) {
      const argv = [
        "notify-session",
        "app",
        `#${n}#`,
        "--from",
        from,
        "--key",
        `${n}`,
        ...from === "typist" ? ["--as-user"] : [],
      ];
      for (;;) {
        const killer = below(4) ? [] : ["sh", "-c", KILLED_AFTER, "sh", `${below(400) / 1000}`];
        const { code } = await box.run([...killer, ...argv]);
        if (code === 0) break;
        if (code === 137) tally.killedSenders++;
        if (code === 1) await pause(300);
      }
    }
  }

  let isSending = true;
  async function crashAtRandom() {
    const { below, pick } = seeded(SEED * 1_000_003);
    for (await pause(1000); isSending; await pause(1000 + below(5000))) {
      const [claude] = box.registered();
      const server = Number((await box.run(["tmux", "display", "-p", "#{pid}"])).stdout);
      const [pid, signal] = pick([[claude.pid, "SIGKILL"], [claude.pid, "SIGTERM"], [server, "SIGKILL"], [
        server,
        "SIGTERM",
      ]]);
      await box.kill(pid, signal);
      tally.crashes++;
      await box.ok(["claude-restore"]);
    }
  }

  await Promise.all([crashAtRandom(), Promise.all(SENDERS.map(sendAll)).finally(() => isSending = false)]);
  const arrivedFrom = (from) =>
    [...box.received(id).join("\n").matchAll(new RegExp(`\\[from:${from}\\] #(\\d+)#`, "g"))].map(([, n]) => Number(n));
  const pending = () => box.ok(["notify-session", "--pending"]);
  await waitFor(async () => !await pending(), 60_000 + MESSAGES * 300, 1000);
  const story = `seed ${SEED}, ${JSON.stringify(tally)}\n${await pending()}`;
  for (const from of SENDERS) {
    assert.deepEqual(arrivedFrom(from), numbersOf(from), `${from}: ${arrivedFrom(from)}; ${story}`);
  }
  assert.ok(tally.crashes > 0 && tally.killedSenders > 0, story);
  console.log(`${MESSAGES} messages, ${tally.crashes} crashes, ${tally.killedSenders} senders killed`);
});

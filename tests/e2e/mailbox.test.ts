/** A message waits on disk until the transcript holds it. */
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { findTmux } from "../../lib/adapters/tmux/tmux.ts";
import { MAIL_LIFETIME_MS } from "../../lib/rules/mail.ts";
import { MANUAL, RUNS_BASH } from "../support/events.ts";
import { fates, MAIL, messagesIn, pending, send, untilEmpty } from "../support/mail.ts";
import { ROOT } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

test("with only notify-session and session-track, a queued message survives a crash, and a retry is harmless", async () => {
  await using box = await sandbox({ install: false });
  await box.ok([join(ROOT, "dist/claude-kit.js"), "install", "--yes", "--only", "notify-session,session-track"]);
  const pane = await box.shell("app", "new-session", "-s", "app");
  await box.type(pane, "claude");
  const { sessionId: id, pid } = await until("it is up", () => box.registered().find(({ status }) => status));
  await box.sees(pane, /^❯/m);
  await box.type(pane, "MOCK_HOLD");
  await until("it is busy", () => box.received(id).length);
  const once = ["app", "first", "--key", "k1"];
  assert.match(await send(box, ...once), /^queued/);
  assert.match(await send(box, "app", "second"), /^queued/);
  await box.kill(pid);
  assert.match(await send(box, ...once), /^queued.*sent before/);
  assert.match(await box.fails(["notify-session", "app", "third"]), /no Claude is running/);
  assert.deepEqual((await pending(box)).map(({ why }) => why), Array(2).fill("its Claude is not running"));

  await box.type(pane, `reset; claude --resume ${id}`);
  await untilEmpty(box);
  assert.match(await send(box, ...once), /^delivered.*sent before/);
  assert.match(await box.fails(["notify-session", "app", "other", "--key", "k1"]), /belongs to another message/);
  assert.deepEqual(messagesIn(box, id), ["first", "second"]);
  assert.deepEqual(await fates(box), ["first delivered", "second delivered"]);
});

test("56 messages to a Claude at a dialog all arrive, in order, also those with the same text", async () => {
  await using box = await sandbox();
  const { id, pane } = await box.launch("app", ...MANUAL);
  await box.type(pane, "MOCK_BASH touch x");
  await box.row({ state: "waiting" });
  const texts = Array.from({ length: 56 }, (_, n) => `number ${Math.min(n, 53)}`);
  for (const text of texts) assert.match(await send(box, "app", text), /^queued/);
  assert.match(await box.ok(["claude-tmux", "list"]), /56 pending/);
  await box.tmux("send-keys", "-t", pane, "Escape");
  await until("most have arrived", () => messagesIn(box, id).length >= 30);
  await untilEmpty(box);
  assert.deepEqual(messagesIn(box, id), texts);
});

test("--after-turn gives each message a turn, holds at an error, follows /clear but not /resume, and can be cancelled", async () => {
  await using box = await sandbox();
  const first = await box.converse("app");
  await box.type(first.pane, "MOCK_HOLD");
  await box.row({ state: "running" });
  const lineUp = (text, ...flags) => send(box, "app", text, "--after-turn", ...flags);
  assert.match(await lineUp("one", "--as-user"), /^queued.*a turn is under way/);
  await lineUp("two MOCK_ERROR 500");
  const [{ messageId }] = JSON.parse(await lineUp("unwanted", "--json"));
  await lineUp("three", "--as-user");
  assert.match(await send(box, "--cancel", messageId.slice(0, 8)), /^cancelled/);
  assert.match(await box.fails(["notify-session", "--cancel", messageId]), /no such message is pending/);
  box.api.release();
  await until("the last one is held", async () => /"error"/.test((await pending(box))[0]?.why), 300);
  assert.deepEqual(messagesIn(box, first.id), ["one", "two MOCK_ERROR 500"]);
  assert.ok(box.api.turns.every(({ texts }) => texts.filter((text) => text.includes("[from:")).length <= 1));

  await box.type(first.pane, "/clear");
  await untilEmpty(box);
  assert.deepEqual(messagesIn(box, box.liveIds()[0]), ["three"]);
  assert.deepEqual(await fates(box), [
    "one delivered",
    "two MOCK_ERROR 500 delivered",
    "unwanted cancelled",
    "three delivered",
  ]);

  const cleared = await box.row({ pane: first.pane, outcome: "done" });
  await box.type(first.pane, "MOCK_ERROR 400");
  await box.row({ outcome: "error" });
  await lineUp("four");
  const resumed = await box.replace(cleared, `/resume ${first.id}`);
  await until("the switch is recorded", () => box.record(cleared.id)?.ended?.by === resumed.id);
  assert.deepEqual((await pending(box)).map(({ id, why }) => [id, why]), [[cleared.id, "its Claude is not running"]]);
});

test("a Claude that stalls between a paste and its Enter gets the message once, and the sender exits 0", async () => {
  await using box = await sandbox();
  // tmux wakes a stopped process that is its own child, and a shell takes the keyboard from its stopped job.
  box.configure({ command: ["sh", "-c", 'claude "$@"; exit', "sh"] });
  const { id, pid } = await box.converse("app");
  const gate = `case "$*" in *" -p -b "*) ;; *paste-buffer*) touch ~/stalled; kill -STOP ${pid};; esac`;
  box.fake("tmux", `${gate}\nexec ${findTmux()} "$@"`);
  const result = await box.run(["notify-session", "app", "once", "--as-user"]);
  process.kill(pid, "SIGCONT");
  assert.deepEqual([result.code, /unconfirmed/.test(result.stdout), box.read("stalled")], [0, true, ""]);
  await untilEmpty(box);
  assert.deepEqual([messagesIn(box, id), await fates(box)], [["once"], ["once delivered"]]);
});

test("a message that its user denied stays denied, through a retry and a restore", async () => {
  await using box = await sandbox();
  box.addSettings({ skipDangerousModePermissionPrompt: true });
  const { id, pane } = await box.converse("app", "--", "--dangerously-skip-permissions");
  assert.match(await send(box, "app", "no", "--key", "k"), /^held/);
  await send(box, "app", "yes");
  // The dialog takes no key in its first moments.
  const answer = (text, choice) =>
    until(`"${text}" is answered`, async () => {
      const screen = await box.screen(pane);
      if (screen.includes(`│ from:shell ${text}`)) {
        await box.tmux("send-keys", "-t", pane, screen.includes(`❯ ${choice}`) ? "Enter" : "Down");
      }
      return !(await pending(box)).some((message) => message.text === text);
    }, 500);
  await answer("no", "Deny");
  await answer("yes", "Deliver");
  await untilEmpty(box);
  await box.killServer();
  await box.ok(["claude-restore"]);
  assert.match(await box.fails(["notify-session", "app", "no", "--key", "k"]), /denied/);
  assert.deepEqual([messagesIn(box, id), await fates(box)], [["yes"], ["no denied", "yes delivered"]]);
});

test("--start launches the project, and the Claude that sent a message is told when it expires", async () => {
  await using box = await sandbox();
  const boss = await box.launch("boss", ...RUNS_BASH);
  box.mkdir("app");
  assert.match(await send(box, "app", "MOCK_HOLD", "--start"), /^(delivered|queued)/);
  const app = await box.row({ project: "app", state: "running", pending: 0 });
  await box.say(boss, "MOCK_BASH notify-session app later --after-turn");
  await box.kill(app.pid);
  const name = await until("one is pending", () => readdirSync(box.path(MAIL)).find((file) => file.endsWith(".json")));
  box.write(`${MAIL}/${name}`, { ...JSON.parse(box.read(`${MAIL}/${name}`)), at: Date.now() - MAIL_LIFETIME_MS - 1 });
  await pending(box);
  await until("boss is told", () => box.api.count('Your message "later" never reached app: it expired after 7 days'));
  assert.ok((await fates(box)).includes("later expired"));
});

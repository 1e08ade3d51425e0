/** A sandbox, a hook or the user stands between a message and its conversation. */
import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import process from "node:process";
import { test } from "node:test";
import { findTmux } from "../../lib/adapters/tmux/tmux.ts";
import { MAIL_LIFETIME_MS } from "../../lib/rules/mail.ts";
import { fates, MAIL, messagesIn, pending, send, untilEmpty } from "../support/mail.ts";
import { BWRAP } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

test("a Claude with pids of its own gets each message once, through a turn and a crash (Linux only)", {
  skip: process.platform !== "linux" && "only Linux has namespaces",
}, async () => {
  await using box = await sandbox();
  box.configure({ command: [...BWRAP, "claude"] });
  const { id, pane } = await box.converse("app");
  await box.type(pane, "MOCK_HOLD");
  await box.row({ state: "running" });
  await send(box, "app", "one", "--after-turn");
  await send(box, "app", "two", "--after-turn");
  box.api.release();
  await untilEmpty(box);
  await box.row({ id, outcome: "done" });
  await box.killServer();
  await box.ok(["claude-restore"]);
  await send(box, "app", "three");
  await untilEmpty(box);
  assert.deepEqual(messagesIn(box, id), ["one", "two", "three"]);
});

test("a message that a hook blocks fails at once, and one that waited for its turn raises an alert", async () => {
  await using box = await sandbox();
  box.configure({ alerts: { command: 'echo "$1" >> ~/alerts' } });
  const hook = { type: "command", command: "if grep -q forbidden; then echo no >&2; exit 2; fi" };
  box.write("app/.claude/settings.json", { hooks: { UserPromptSubmit: [{ hooks: [hook] }] } });
  const { id, pane } = await box.converse("app");
  assert.match(await box.fails(["notify-session", "app", "forbidden now"]), /hook (has )?blocked it/);

  await box.type(pane, "MOCK_HOLD");
  await box.row({ state: "running" });
  await send(box, "app", "forbidden later", "--after-turn");
  await send(box, "app", "allowed", "--after-turn");
  box.api.release();
  await untilEmpty(box);
  assert.deepEqual(messagesIn(box, id), ["allowed"]);
  assert.deepEqual((await fates(box)).slice(1), ["forbidden later dropped", "allowed delivered"]);
  await until("there is an alert", () => box.read("alerts")?.includes("a message from shell was not delivered"));
});

test("a message from a shell that expires raises an alert", async () => {
  await using box = await sandbox();
  box.configure({ alerts: { command: 'echo "$*" >> ~/alerts' } });
  const { pane, pid } = await box.converse("app");
  await box.type(pane, "MOCK_HOLD");
  await box.row({ state: "running" });
  await send(box, "app", "later", "--after-turn");
  await box.kill(pid);
  const file = `${MAIL}/${readdirSync(box.path(MAIL)).find((name) => name.endsWith(".json"))}`;
  box.write(file, { ...JSON.parse(box.read(file)), at: Date.now() - MAIL_LIFETIME_MS - 1 });
  assert.deepEqual(await pending(box), []);
  await until("there is an alert", () => box.read("alerts")?.includes('"later" never reached app: it expired'));
});

test("the setting does not post a cancelled note again, and a note does not outlive /clear", async () => {
  await using box = await sandbox();
  box.configure({ continue: true });
  const row = await box.converse("app");
  await box.type(row.pane, "MOCK_ERROR 500");
  await box.row({ outcome: "error", pending: 1 });
  const [{ messageId }] = await pending(box);
  await send(box, "--cancel", messageId);
  await box.ok(["claude-tmux", "update"]);
  assert.deepEqual(await pending(box), []);

  await box.type(row.pane, "again MOCK_ERROR 500");
  await box.row({ outcome: "error", pending: 1 });
  const cleared = await box.replace(row, "/clear");
  await untilEmpty(box);
  assert.deepEqual((await fates(box)).map((line) => line.split(" ").at(-1)), ["cancelled", "superseded"]);
  assert.deepEqual([messagesIn(box, row.id), messagesIn(box, cleared.id)], [[], []]);
});

/** The flags that tell tmux's write of a text from that of a key. */
const WRITES = { text: " -p -b ", key: " -[rS] -b " };

/** Claude outlives a killed tmux by a moment. This stretches the moment: after the first such write, tmux seems gone. */
function loseTmuxAfter(box, write) {
  box.fake(
    "tmux",
    `if [ -e ~/gone ]; then touch ~/refused; echo "no server running on nowhere" >&2; exit 1; fi
    ${findTmux()} "$@" || exit
    if [ ! -e ~/refused ] && echo "$*" | grep -q "paste-buffer.*${write}"; then touch ~/gone; fi`,
  );
  return async () => {
    await until("the kit has missed tmux", () => box.read("refused") !== undefined);
    rmSync(box.path("gone"));
  };
}

test("a typed message does not count as failed if tmux dies just after its Enter", async () => {
  await using box = await sandbox();
  const { id } = await box.converse("app");
  const bringBack = loseTmuxAfter(box, WRITES.key);
  await send(box, "app", "once", "--as-user");
  await bringBack();
  await untilEmpty(box);
  assert.deepEqual([messagesIn(box, id), await fates(box)], [["once"], ["once delivered"]]);
});

test("an accepted message is typed again if tmux dies before its Enter", async () => {
  await using box = await sandbox();
  const { id } = await box.converse("app");
  const bringBack = loseTmuxAfter(box, WRITES.text);
  await box.type((await box.row({ id })).pane, "MOCK_HOLD");
  await box.row({ state: "running" });
  await send(box, "app", "once", "--as-user", "--after-turn");
  box.api.release();
  await bringBack();
  await box.killServer();
  await box.ok(["claude-restore"]);
  await untilEmpty(box);
  assert.deepEqual([messagesIn(box, id), await fates(box)], [["once"], ["once delivered"]]);
});

test("a message that waits to be typed while its Claude starts is typed once Claude is up", async () => {
  await using box = await sandbox();
  await box.ok(["claude-launch", box.mkdir("../untrusted"), "--detach"]);
  const { id, pane } = await box.row({ state: "waiting" });
  const sending = send(box, pane, "once", "--as-user", "--key", "k");
  await until("the message waits", async () => /its Claude is not up/.test(await send(box, "--pending")));
  await box.trustFolder(pane);
  assert.match(await sending, /^delivered/);
  assert.deepEqual(messagesIn(box, id), ["once"]);
});

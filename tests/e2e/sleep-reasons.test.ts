import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { isAlive, sandbox, until } from "../support/sandbox.ts";

/** Waits until a sleep gives that reason, and then sees that a sleep, a restart and a close all leave the Claude. */
async function staysAwake(box, { id, pid }, reason) {
  const gives = async () => reason.test((await box.run(["claude-tmux", "sleep", id, "--dry-run"])).stdout);
  await until(`a sleep says ${reason}`, gives, 200);
  for (const command of ["sleep", "restart", "close"]) {
    const { code, stdout } = await box.run(["claude-tmux", command, id]);
    assert.equal(code, 1, stdout);
    assert.match(stdout, command === "close" ? /left open: it / : reason);
  }
  assert.ok(isAlive(pid));
}

async function maySleep(box, { id }) {
  await until("it may sleep", async () => (await box.run(["claude-tmux", "sleep", id, "--dry-run"])).code === 0, 200);
}

test("a turn, a dialog, a subagent and a background command each keep a Claude awake, until close --force", async () => {
  await using box = await sandbox();
  box.addSettings({ permissions: { allow: ["Agent", "Bash(sleep:*)"] } });
  const app = await box.converse("app", "--", "--permission-mode", "default");
  await box.type(app.pane, "MOCK_HOLD");
  await staysAwake(box, app, /it is busy/);
  box.api.release();
  await maySleep(box, app);

  await box.type(app.pane, "MOCK_BASH touch file");
  await staysAwake(box, app, /it is waiting for an answer/);
  await box.tmux("send-keys", "-t", app.pane, "Escape");
  await maySleep(box, app);

  await box.type(app.pane, 'MOCK_TOOL Agent {"description":"d","prompt":"MOCK_\\u0048OLD","run_in_background":true}');
  await until(
    "the subagent works, and the turn is over",
    () => /Async agent launched[^]*Noted/.test(box.transcript(app.id)),
  );
  await staysAwake(box, app, /it (is busy|has a subagent)/);
  box.api.release();
  await maySleep(box, app);

  await box.type(app.pane, 'MOCK_TOOL Bash {"command":"sleep 600","run_in_background":true}');
  await staysAwake(box, app, /it has a command running in the background/);
  assert.match(await box.ok(["claude-tmux", "close", "app", "--force"]), /closed\n$/);
  assert.deepEqual([isAlive(app.pid), await box.list()], [false, []]);
});

for (const install of [true, false]) {
  test(`a wake-up or a loop keeps a Claude awake until it is cancelled, ${install ? "with" : "without"} the hooks`, async () => {
    await using box = await sandbox();
    if (!install) rmSync(box.path(".claude/settings.json"));
    box.addSettings({ permissions: { allow: ["CronCreate", "CronDelete"] } });
    let app = await box.converse("app", "--", "--permission-mode", "default");
    await box.say(app, 'MOCK_TOOL ScheduleWakeup {"delaySeconds":600,"reason":"x","prompt":"again","noop":false}');
    await staysAwake(box, app, /it has a wake-up or a loop pending/);
    await box.say(app, 'MOCK_TOOL ScheduleWakeup {"stop":true}');
    await maySleep(box, app);

    await box.say(app, 'MOCK_TOOL CronCreate {"cron":"7 3 * * *","prompt":"tick"}');
    const [, job] = box.transcript(app.id).match(/Scheduled recurring job (\w+)/)!;
    if (install) {
      await until("the hook has it", () => box.record(app.id)?.schedule?.endsAt[job]);
      app = await box.replace(app, "/clear");
    }
    await staysAwake(box, app, /it has a wake-up or a loop pending/);
    await box.say(app, `MOCK_TOOL CronDelete {"id":"${job}"}`);
    await maySleep(box, app);
  });
}

test("a wait for a limit, and a pending message, keep a Claude awake", async () => {
  await using box = await sandbox();
  const failed = await box.converse("failed");
  await box.type(failed.pane, "MOCK_ERROR 400");
  await box.row({ id: failed.id, outcome: "error" });
  await box.ok(["notify-session", "failed", "--after-turn", "later"]);
  await staysAwake(box, failed, /it has 1 message pending/);

  box.subscribe();
  const limited = await box.converse("limited");
  await box.type(limited.pane, "MOCK_LIMIT 3600");
  await staysAwake(box, limited, /it is waiting for a usage limit to reset/);
});

test("a draft that cannot be read whole keeps a Claude awake", async () => {
  await using box = await sandbox();
  const app = await box.converse("app");
  const keys = (...words) => box.tmux("send-keys", "-t", app.pane, ...words);
  const paste = async (text) => {
    await box.ok(["tmux", "load-buffer", "-"], { input: text });
    await box.tmux("paste-buffer", "-p", "-t", app.pane);
  };
  const empty = async () => {
    await keys("C-c");
    await maySleep(box, app);
    await until("a second Ctrl-C would not end Claude", async () => !/again to exit/.test(await box.screen(app.pane)));
  };
  await paste("one\ntwo\nthree\nfour\nfive\n");
  await staysAwake(box, app, /cannot be read whole: it has a paste or an image/);
  await empty();

  await box.draft(app.pane, "hidden by the history");
  await until("the history shows", async () => (await keys("Up"), /History \d/.test(await box.screen(app.pane))), 300);
  await staysAwake(box, app, /cannot be read whole: an earlier prompt is shown in its place/);
  await empty();

  const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
  await paste(box.write("shot.png", Uint8Array.from(atob(pixel), (letter) => letter.charCodeAt(0))));
  await box.sees(app.pane, /\[Image #/);
  await staysAwake(box, app, /cannot be read whole: it has a paste or an image/);
  await empty();

  await box.draft(app.pane, ...Array.from({ length: 25 }, (_, number) => `line ${number}.`));
  await staysAwake(box, app, /cannot be read whole: it may be longer than its input box/);
  await keys("C-s");
  await staysAwake(box, app, /it has a draft that Ctrl-S has stashed/);
  await box.draft(app.pane, "beside the stash");
  await staysAwake(box, app, /it has a draft that Ctrl-S has stashed/);
});

test("a Claude that could not be started again as it is stays awake", async () => {
  await using box = await sandbox();
  const settings = box.write("limits.json", {});
  const app = await box.converse("app", "--", "--settings", settings);
  rmSync(settings);
  const { code, stdout } = await box.run(["claude-tmux", "sleep", "app"]);
  assert.match(stdout, /left awake: it could not be woken: its --settings file .* is gone/);
  assert.deepEqual([code, isAlive(app.pid)], [1, true]);
});

test("--idle spares a Claude that was used lately, is on a screen, or has Remote Control on", async () => {
  await using box = await sandbox();
  const unused = await box.converse("unused");
  const watched = await box.converse("watched");
  await box.converse("remote", "--", "--remote-control");
  await (await box.terminal("tmux attach -t claude-watched")).sees(/Noted/);
  assert.equal(
    (await box.ok(["claude-tmux", "sleep", "--idle", "1h"])).match(/has been idle for only \d+s/g)!.length,
    3,
  );
  const output = await box.ok(["claude-tmux", "sleep", "--idle", "0"]);
  assert.match(output, /^unused .* asleep$/m);
  assert.match(output, /^watched .* left awake: it is on someone's screen$/m);
  assert.match(output, /^remote .* left awake: it has Remote Control on$/m);
  assert.deepEqual([isAlive(unused.pid), isAlive(watched.pid)], [false, true]);
});

test("sleepAfter puts idle Claudes to sleep with no command run, for the projects that have it", async () => {
  await using box = await sandbox();
  box.configure({ sleepAfter: "4s", projects: { awake: { sleepAfter: "Off" } } });
  box.mkdir("awake", "silent", "busy");
  await box.ok(["ensure-session", "awake", "silent"]);
  await box.ok(["ensure-session", "busy", "--prompt", "MOCK_HOLD"]);
  await box.sees("claude-silent", /asleep: press Enter/);
  assert.equal(box.registered().length, 2);
  box.api.release();
  await box.sees("claude-busy", /Noted\.\s+asleep: press Enter/);
  await until("only one is left", () => box.registered().length === 1);
  assert.equal(box.registered()[0].cwd, box.path("awake"));

  box.configure({ sleepAfter: "4 hrs or so" });
  assert.match(await box.fails(["claude-launch", "awake"]), /"sleepAfter" must be a duration such as "4h", or "off"/);
});

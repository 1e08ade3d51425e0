import assert from "node:assert/strict";
import { readlinkSync, renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { hooksIn } from "../../lib/adapters/claude/settings.ts";
import { JOINED_PROGRAMS } from "../../lib/basics/manifest.ts";
import { ROOT } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

const INSTALL = [join(ROOT, "dist/claude-kit.js"), "install", "--yes"];
const settingsOf = (box) => JSON.parse(box.read(".claude/settings.json"));
const entriesOf = (box) =>
  hooksIn(settingsOf(box)).map(({ event, command }) => `${event} ${command.replace(/^\S*\//, "")}`).sort();
const isExported = async (box, text) => (await box.run(["grep", "-rq", text, ".claude/History"])).code === 0;
const markOf = (box, { pane }) => box.tmux("display", "-pt", pane, "#{@claude-unseen}");

/** Puts a script in front of claude-tmux that notes each background task. */
function spyOnTasks(box) {
  renameSync(box.path(".local/bin/claude-tmux"), box.path("claude-tmux"));
  const spy = '#!/bin/sh\n[ "$1" != --task ] || echo "$2" >> ~/tasks\nexec ~/claude-tmux "$@"\n';
  box.write(".local/bin/claude-tmux", spy, 0o755);
}

async function assertTurnIsFollowed(box, row, text) {
  await box.say(row, text);
  await until("it is exported", () => isExported(box, text));
  await until("it is marked", async () => await markOf(box, row) === "•");
  assert.match(box.read(`.claude-tmux/sessions/${row.id}.state`), /STATE=finished/);
  assert.ok(box.record(row.id).tracked && box.record(row.id).prompted);
}

test("one hook records, reports and exports a turn, and starts a second script only for an alert", async () => {
  await using box = await sandbox();
  const events =
    "Notification PermissionRequest PostToolUse PreCompact SessionEnd SessionStart Stop StopFailure UserPromptSubmit";
  assert.deepEqual(entriesOf(box), events.split(" ").map((event) => `${event} session-events`));
  box.configure({ alerts: { longTurnSeconds: 3600 }, colour: "blue" });
  spyOnTasks(box);
  const app = await box.launch("app");
  // On an overloaded machine the registry can lag, and then a turn rightly gets a follow-up.
  let turns = 0;
  await until("a turn needs no second script", async () => {
    box.write("tasks", "");
    await box.ok(["claude-tmux", "seen", "--all"]);
    await assertTurnIsFollowed(box, app, `ordinary turn ${++turns}`);
    return box.read("tasks") === "";
  });
  // A process warns once, under the name of whichever part reads the settings first.
  assert.match(
    box.read(".claude-tmux/hook.log"),
    /(session-track|claude-tmux on-stop): .*ignoring the unknown key "colour"/,
  );

  box.configure({ alerts: { longTurnSeconds: 0, command: "env > ~/variables; echo sent >> ~/alerts" } });
  await box.say(app, "a long turn");
  await until("the alert is sent", () => box.read("alerts") === "sent\n");
  assert.equal(box.read("tasks"), "follow-up\n");
  assert.doesNotMatch(box.read("variables"), /BUN_JSC_/);

  // Settings that cannot be read stop the export, and nothing else.
  await box.ok(["claude-tmux", "seen", "app"]);
  box.write(".config/claude-tmux/config.jsonc", "{ broken");
  await box.say(app, "a private turn");
  await until(
    "the export has failed",
    () => /specstory-sync: Error: Cannot read/.test(box.read(".claude-tmux/hook.log")),
  );
  await until("it is marked", async () => await markOf(box, app) === "•");
  assert.equal(await isExported(box, "a private turn"), false);
});

test("a run of claude -p is exported, though it exits before the hook of its reply has ended", async () => {
  await using box = await sandbox();
  const settings = settingsOf(box);
  settings.hooks.Stop[0].hooks[0].command = `sleep 600; ${settings.hooks.Stop[0].hooks[0].command}`;
  box.write(".claude/settings.json", settings);
  await box.ok(["claude", "-p", "a one-off"], { cwd: box.mkdir("app") });
  await until("it is exported", () => isExported(box, "a one-off"));
});

test("a turn that another Stop hook holds open is marked once it ends", async () => {
  await using box = await sandbox();
  const settings = settingsOf(box);
  settings.hooks.Stop.push({ hooks: [{ type: "command", command: "until [ -e ~/tasks ]; do sleep 0.1; done" }] });
  box.write(".claude/settings.json", settings);
  spyOnTasks(box);
  await assertTurnIsFollowed(box, await box.launch("app"), "a held turn");
  assert.equal(box.read("tasks"), "follow-up\n");
});

test("separate entries work, an upgrade joins them under a running Claude, and an edited one stays", async () => {
  await using box = await sandbox({ install: false });
  await box.ok([...INSTALL, "--only", "claude-launch", ...JOINED_PROGRAMS]);
  assert.equal(entriesOf(box).length, 15);
  box.configure({ colour: "blue" });
  const app = await box.launch("app");
  await assertTurnIsFollowed(box, app, "before the upgrade");
  await until(
    "session-track has read the settings",
    () => /session-track: .*"colour"/.test(box.read(".claude-tmux/hook.log")),
  );

  const settings = settingsOf(box);
  const isEdited = ({ event, command }) => event === "Stop" && command.endsWith("on-stop");
  hooksIn(settings).find(isEdited).hook.timeout = 99;
  box.write(".claude/settings.json", settings);
  assert.match(await box.ok(INSTALL), /join our entries in ~\/.claude\/settings.json/);
  assert.deepEqual(entriesOf(box).filter((entry) => !entry.endsWith("session-events")), [
    "Stop claude-tmux hook on-stop",
  ]);
  assert.match(await box.ok(INSTALL), /up to date/);
  await box.ok([...INSTALL, "--only", "session-track"]);
  assert.equal(entriesOf(box).length, 10);
  assert.doesNotMatch((await box.run(["claude-kit", "doctor"])).stdout, /twice|not wired/);

  await box.ok(["claude-tmux", "seen", "app"]);
  await assertTurnIsFollowed(box, app, "after the upgrade");
  const next = await box.launch("next");
  await assertTurnIsFollowed(box, next, "in a new Claude");
  const stops = () => box.read(".claude-tmux/hook.log").split(`on-stop: Stop ${next.id}`).length - 1;
  await until("the hook has logged the turn", stops);
  assert.equal(stops(), 1);

  await box.ok(["claude-kit", "uninstall", "--yes"]);
  assert.equal(box.read(".claude/settings.json")?.includes("session-events") ?? false, false);
  assert.equal(box.read(".claude/hooks/session-events"), undefined);
});

test("among links the joint hook is a link too, so that a pull upgrades it", async () => {
  await using box = await sandbox({ install: false });
  const fromSource = [join(ROOT, "scripts/claude-kit.ts"), "install", "--yes", "--link", "--only"];
  await box.ok([...fromSource, "claude-kit", ...JOINED_PROGRAMS]);
  await box.ok(["claude-kit", "install", "--yes"]);
  assert.equal(readlinkSync(box.path(".claude/hooks/session-events")), join(ROOT, "hooks/session-events.ts"));
  assert.equal(entriesOf(box).length, 9);
});

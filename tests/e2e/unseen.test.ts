import assert from "node:assert/strict";
import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

test("a turn that nobody watched is marked until a visit, also in sleep, and a watched one is not", async () => {
  await using box = await sandbox();
  box.configure({ alerts: { tmux: false } });
  const [app, nap] = [await box.converse("app"), await box.converse("nap")];
  const mark = ({ pane }) => box.tmux("display", "-p", "-t", pane, "#{@claude-unseen}");
  const shown = (pane) => until("it is shown", async () => await box.tmux("lsc", "-F", "#{pane_id}") === pane);
  const count = () => box.ok(["claude-tmux", "count"]);
  await until("the hook has marked the window", async () => await mark(nap) === "•");
  await box.sleep(nap);
  assert.equal(await count(), "•2\n");
  // With every mark right, a count sets none.
  box.write("spy/tmux", `#!/bin/sh\necho "$2" >> ~/calls\nexec ${box.path("../bin/tmux")} "$@"\n`, 0o755);
  // A count also reads the draft of a pane that has just been redrawn, and an idle Claude may redraw at any time.
  await until("a count only lists the panes", async () => {
    rmSync(box.path(".local/state/claude-tmux/count.sh"), { force: true });
    box.write("calls", "");
    await box.ok(["claude-tmux", "count"], { env: { PATH: `${box.path("spy")}:${box.env.PATH}` } });
    assert.doesNotMatch(box.read("calls"), /set-option/);
    return /^(list-panes\n)+$/.test(box.read("calls"));
  });
  assert.match(await box.ok(["claude-tmux", "list"]), /^✓ finished +app .* • A mock title\n☾ asleep +nap .* • /);

  const shell = await box.shell("", "new-window", "-t", "claude-app:", "-n", "sh");
  await box.tmux("rename-window", "-t", app.pane, "app", ";", "select-window", "-t", shell);
  const conf = `set -g window-status-format '<#W>'\nset -g status-left ''\nrun '${join(ROOT, "claude.tmux")}'\n`;
  await box.tmux("source", box.write("conf", conf));
  const terminal = await box.terminal("tmux -u attach -t claude-app", 80, 24);
  await terminal.sees(/<app>•/);
  // No command of ours runs during this visit.
  await terminal.keys("C-b", "n");
  await shown(app.pane);
  await terminal.keys("C-b", "n");
  await terminal.sees(/<app> /);
  await shown(shell);
  assert.deepEqual((await box.list()).map(({ unseen }) => unseen), [false, true]);

  await terminal.keys("C-b", "W");
  await shown(nap.pane);
  await box.row({ id: nap.id, state: "asleep", unseen: false });
  assert.deepEqual([await mark(nap), await count()], ["", "\n"]);

  await box.say(app, "once more");
  await until("the next turn is marked", async () => await mark(app) === "•");
  assert.equal(await box.ok(["claude-tmux", "seen", "app"]), "Marked 1 conversation as seen\n");
  assert.equal(await mark(app), "");

  await box.tmux("select-window", "-t", app.pane, ";", "switch-client", "-t", "claude-app");
  await box.type(app.pane, "MOCK_HOLD");
  await box.row({ id: app.id, state: "running" });
  const usedAt = Number(await box.tmux("display", "-p", "-t", app.pane, "#{session_activity}"));
  await until("the arrival is in an earlier second", () => Date.now() > (usedAt + 1) * 1000);
  box.api.release();
  await box.row({ id: app.id, outcome: "done", unseen: false });

  // With two panes in the window, the mark goes when the pane itself gets the keyboard.
  await box.tmux("split-window", "-t", app.pane);
  await box.say(app, "beside a shell");
  await until("the pane is marked", async () => await mark(app) === "•");
  await terminal.keys("C-b", "o");
  await until("the mark has gone", async () => await mark(app) === "");
});

test("seen fails, and the mark stays, if the note cannot be written", async () => {
  await using box = await sandbox();
  const { id } = await box.converse("app");
  await box.row({ id, unseen: true });
  const notes = box.path(".local/state/claude-tmux/notes");
  chmodSync(notes, 0o500);
  const { code, stdout, stderr } = await box.run(["claude-tmux", "seen", "app"]);
  chmodSync(notes, 0o700);
  assert.deepEqual([code, stdout], [1, "Marked 0 conversations as seen\n"]);
  assert.match(stderr, /Cannot note that app was seen/);
  assert.equal((await box.row({ id })).unseen, true);
});

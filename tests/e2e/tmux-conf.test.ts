/** Whatever is in tmux.conf, a prompt reaches Claude, or the command names the setting and can be run again. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { sandbox, until } from "../support/sandbox.ts";

/** Settings that get in nobody's way share a run. With -q, a version ignores an option that it lacks. */
const CONFIGS = {
  "a line that tmux rejects": ["set -g mode-mouse on", "run-shell 'echo a plugin speaks'"],
  "options for keys and the screen": [
    "set -gq extended-keys always",
    "set -gq extended-keys-format csi-u",
    "set -g escape-time 2000",
    "set -g backspace C-h",
    "set -g mode-keys vi",
    "set -g mouse on",
    "set -g key-table off",
    "bind -n Enter kill-pane",
    "bind -n C-l select-pane -R",
    "set -g default-terminal screen",
    "set -g alternate-screen off",
    "set -g history-limit 0",
    "set -g buffer-limit 1",
    "set -g pane-border-status top",
    "set -gq pane-scrollbars on",
    "set -g status 3",
    "set -g window-size smallest",
    "set -g aggressive-resize on",
    "set -g default-size 20x5",
  ],
  "options for numbers, names and endings": [
    "set -g base-index 1",
    "set -g pane-base-index 1",
    "set -g renumber-windows on",
    "set -g allow-rename on",
    "set -g automatic-rename-format '#{b:pane_current_path}'",
    "set -g remain-on-exit on",
    "set -g exit-empty off",
    "set -g destroy-unattached on",
    "set -g detach-on-destroy off",
    "set -g default-command false",
    "set -g default-shell /bin/sh",
    "set -g update-environment ''",
  ],
  "hooks that split, rename, print and fail, and synchronized panes": [
    `set-hook -g after-new-session 'split-window -h -l 20 "cat > ~/neighbour"'`,
    "set-hook -ga after-new-session 'rename-window mine'",
    "set-hook -ga after-new-session 'select-pane -t :.9'",
    "set-hook -g after-capture-pane 'set -g @looked yes'",
    "set -g synchronize-panes on",
    "set -s command-alias[100] display=kill-server",
  ],
};

async function sendPrompt(box, text) {
  await box.ok(["notify-session", "app", text, "--as-user"]);
  await until(`"${text}" is answered`, () => box.api.count(`[from:shell] ${text}`) === 1);
  return await box.row({ state: "finished" });
}

for (const [name, lines] of Object.entries(CONFIGS)) {
  test(`with ${name}, a prompt arrives before and after a restore`, async () => {
    await using box = await sandbox();
    box.write(".tmux.conf", `${lines.join("\n")}\n`);
    await box.ok(["ensure-session", box.mkdir("app")]);
    const { id } = await sendPrompt(box, "first\nof two lines");
    await box.killServer();
    await box.ok(["claude-restore"]);
    assert.equal((await sendPrompt(box, "second")).id, id);
    assert.equal(box.read("neighbour") ?? "", "");
  });
}

test("an option or an alias that leaves no pane is named, and the launch works once it is gone", async () => {
  await using box = await sandbox();
  box.mkdir("app");
  const launch = ["claude-launch", "app", "--detach"];
  box.write(".tmux.conf", "set -g exit-unattached on\n");
  assert.match(await box.fails(launch), /exit-unattached is on \(in your tmux.conf: set -g exit-unattached off\)/);

  box.write(".tmux.conf", "");
  await box.shell("", "new-session");
  await box.tmux("set-option", "-s", "command-alias[100]", "new-session=start-server");
  assert.match(await box.fails(launch), /command-alias in your tmux.conf replaces new-session/);
  await box.tmux("set-option", "-su", "command-alias[100]");
  await box.launch("app");
});

test("exit-unattached is named even if a plugin's call of tmux keeps the server up a moment longer", async () => {
  await using box = await sandbox();
  box.mkdir("app");
  const plugin = `run-shell "tmux run-shell 'sleep 0.5' >/dev/null 2>&1 & sleep 0.1"`;
  box.write(".tmux.conf", `set -g exit-unattached on\n${plugin}\n`);
  assert.match(await box.fails(["claude-launch", "app", "--detach"]), /because exit-unattached is on/);
});

test("exit-unattached does no harm while exit-empty is off, or a client is attached", async () => {
  await using box = await sandbox();
  box.write(".tmux.conf", "set -g exit-unattached on\nset -g exit-empty off\n");
  await box.launch("app");
  await box.terminal("tmux attach -t claude-app");
  await until("it is attached", () => box.tmux("list-clients"));
  await box.tmux("set-option", "-g", "exit-empty", "on");
  await box.launch("api");
  assert.equal(box.liveIds().length, 2);
});

test("doctor names destroy-unattached, which still ends the user's own sessions", async () => {
  await using box = await sandbox();
  box.write(".tmux.conf", "set -g destroy-unattached on\n");
  await box.launch("app");
  const { code, stdout } = await box.run(["claude-kit", "doctor"]);
  assert.match(stdout, /set -g destroy-unattached off/);
  assert.equal(code, 1);
});

test("a pane whose input is off, or that is in a mode, is named, and takes the prompt afterwards", async () => {
  await using box = await sandbox();
  const { pane } = await box.launch("app");
  const cases = [
    [["select-pane", "-d"], /input of its pane is off/, ["select-pane", "-e"]],
    [["copy-mode"], /copy mode/, ["copy-mode", "-q"]],
    [["clock-mode"], /tmux's .*mode/, ["copy-mode", "-q"]],
  ];
  for (const [block, reason, unblock] of cases) {
    await box.tmux(...block, "-t", pane);
    assert.match(await box.fails(["notify-session", "app", "hello", "--as-user", "--timeout", "0.5"]), reason);
    await box.tmux(...unblock, "-t", pane);
  }
  await sendPrompt(box, "hello");
});

test("a snapshot does not add again the pane that a hook adds to each session", async () => {
  await using box = await sandbox();
  box.write(".tmux.conf", "set-hook -g after-new-session 'split-window -d -h'\n");
  await box.launch("app");
  await box.ok(["claude-snapshot", "save"]);
  await box.killServer();
  const { stderr } = await box.run(["claude-snapshot", "restore"]);
  assert.equal(stderr, "");
  assert.deepEqual(await box.panes(), ["claude-app:0.0", "claude-app:0.1"]);
});

test("a hook that renames each new session does not have a restore make panes for ever", async () => {
  await using box = await sandbox();
  const first = await box.shell("", "new-session", "-s", "work");
  const row = await box.byHand(await box.shell("app", "split-window", "-t", first));
  await box.say(row, "hello");
  await box.killServer();
  box.write(".tmux.conf", `set-hook -g session-created 'rename-session "mine#{pid}#{s/.//:pane_id}x#{pane_pid}"'\n`);
  await box.ok(["claude-restore"]);
  await box.row({ id: row.id, state: "finished" });
  assert.ok((await box.panes()).length <= 3);
});

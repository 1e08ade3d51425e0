import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

const LOAD = `run '${join(ROOT, "claude.tmux")}'\n`;
const LAST = ".local/share/tmux/resurrect/last";
const LOG = ".local/state/claude-tmux/plugin.log";
const RESURRECT = `set -g @resurrect-save-script-path /somewhere/save.sh
set -g @resurrect-processes 'ssh "~rails server"'
set -g @resurrect-hook-post-save-layout 'echo >> ~/theirs saved'
set -g @resurrect-hook-pre-restore-pane-processes 'echo restoring >> ~/theirs'
bind C-s run /somewhere/save.sh
`;
/** A stand-in for tmux-resurrect: it evaluates a hook with its arguments appended, and types saved commands. */
const STAND_IN = `
restore_pane_process() { tmux send-keys -t "=$2:$3.$4" "$1" Enter; }
if [ "$1" = save ]; then shift; eval "$(tmux show -gv @resurrect-hook-post-save-layout) $1"; exit; fi
tmux new-session -d -s claude-app -x 160 -y 48 -c ~/app \\; split-window -t =claude-app:0
eval "$(tmux show -gv @resurrect-hook-pre-restore-pane-processes) "
while IFS=$'\\t' read -r _ session window _ _ pane _ _ _ _ command; do
  restore_pane_process "\${command#:}" "$session" "$window" "$pane"
done < ~/${LAST}
`;

const options = (box) => box.tmux("show", "-g", ";", "show-hooks", "-g", ";", "list-keys", "-T", "prefix");

async function saveWithResurrect(box, program = "claude") {
  const lines = [
    `pane\tclaude-app\t0\t1\t:*\t0\tx\t:${box.home}/app\t1\t${program}\t:`,
    `pane\tclaude-app\t0\t1\t:*\t1\tx\t:${box.home}\t0\techo\t:echo typed >> ~/theirs`,
  ];
  await box.ok(["bash", box.write("resurrect", STAND_IN), "save", box.write(LAST, `${lines.join("\n")}\n`)]);
}

for (const [order, conf] of [["first", LOAD + RESURRECT], ["last", RESURRECT + LOAD]]) {
  test(`loaded ${order}, it keeps the user's hooks, and with snapshot and keeper starts Claude once`, async () => {
    await using box = await sandbox();
    box.write(".tmux.conf", conf);
    const { id } = await box.converse("app");
    assert.equal(await box.tmux("show", "-gv", "@resurrect-processes"), 'ssh "~rails server" claude');
    const loaded = await options(box);
    assert.doesNotMatch(loaded, /@claude-plugin\} (save|restore)/);
    await box.tmux("source-file", box.path(".tmux.conf"));
    assert.equal(await options(box), loaded);

    await saveWithResurrect(box);
    assert.match(box.read(LAST), new RegExp(`:claude --resume ${id}`));
    assert.equal(JSON.parse(box.read(".cache/tmux-claude-resurrect/snapshots/latest")).sessions[0].session_id, id);
    await box.ok(["claude-keep", "add", "app"]);
    await box.killServer();
    await box.shell("", "new-session", "-s", "0");
    await box.ok(["bash", "resurrect", "restore"]);
    await Promise.all([box.ok(["claude-keep", "restore"]), box.ok(["claude-snapshot", "restore"])]);
    await until("the plugin has finished", () => /1 conversation up/.test(box.read(LOG)));
    await until("the other pane's command has run", () => box.read("theirs").includes("typed"));
    assert.equal(box.read("theirs"), `saved ${box.path(LAST)}\nrestoring\ntyped\n`);
    assert.deepEqual(box.liveIds(), [id]);
    assert.deepEqual(await box.panes(), ["0:0.0", "claude-app:0.0", "claude-app:0.1"]);
    await box.sees((await box.row({ id, address: "claude-app:0.0" })).pane, /hello there/);
  });
}

test("a sleeping conversation is asleep in its pane after tmux-resurrect's restore, with one placeholder", async () => {
  await using box = await sandbox();
  box.write(".tmux.conf", LOAD);
  const app = await box.converse("app");
  await box.sleep(app);
  await saveWithResurrect(box, "sh");
  assert.match(box.read(LAST), new RegExp(`\t:/bin/sh \\S+/asleep/${app.id}\\.sh$`, "m"));
  await box.killServer();
  await box.shell("", "new-session", "-s", "0");
  await box.ok(["bash", "resurrect", "restore"]);
  await until("the plugin has finished", () => /0 conversations up, 1 asleep/.test(box.read(LOG)));
  const screen = await box.sees("=claude-app:0.0", /asleep: press Enter\s*$/);
  assert.deepEqual([screen.match(/asleep: press/g).length, box.registered()], [1, []]);
  await box.tmux("send-keys", "-t", "=claude-app:0.0", "Enter");
  await box.row({ id: app.id, address: "claude-app:0.0", state: "finished" });
});

test("with auto-restore off, tmux-resurrect's restore starts no Claude; the log level is honoured", async () => {
  await using box = await sandbox();
  box.write(".tmux.conf", `set -g @claude-resurrect-auto-restore off\nset -g @claude-log-level ERROR\n${LOAD}`);
  await box.converse("app");
  await saveWithResurrect(box);
  assert.equal(box.read(LOG), undefined);
  await box.killServer();
  await box.shell("", "new-session", "-s", "0");
  await box.tmux("set", "-g", "@claude-log-level", "debug");
  await box.ok(["bash", "resurrect", "restore"]);
  await until("the other pane's command has run", () => box.read("theirs"));
  assert.match(box.read(LOG), /auto-restore is off\n$/);
  assert.doesNotMatch(await box.screen("=claude-app:0.0"), /claude/i);
});

test("the delay is the longest wait for a slow shell, not a sleep", async () => {
  await using box = await sandbox();
  box.write(".tmux.conf", `set -g @claude-resurrect-restore-delay 600\n${LOAD}`);
  const { id } = await box.converse("app");
  await saveWithResurrect(box);
  await box.killServer();
  await box.shell("", "new-session", "-s", "0");
  box.write(".bash_profile", `until [ -e ~/go ]; do sleep 0.05; done\n${box.read(".bash_profile")}`);
  await box.ok(["bash", "resurrect", "restore"]);
  await until("the plugin is restoring", () => fs.existsSync(box.path(".local/state/claude-tmux/locks/restore")));
  box.write("go", "");
  await box.row({ id, address: "claude-app:0.0", state: "finished" });
});

test("without tmux-resurrect, its keys save, restore the layout and open the picker, from any path", async () => {
  await using box = await sandbox();
  const dir = box.mkdir("my plugin's #1");
  for (const name of ["claude.tmux", "lib", "scripts", "package.json", "deno.json", "deno.lock"]) {
    fs.cpSync(join(ROOT, name), join(dir, name), { recursive: true });
  }
  fs.symlinkSync(join(ROOT, "node_modules"), join(dir, "node_modules"));
  box.write(".tmux.conf", `run '~/my*/claude.tmux'\nset -g @claude-save-key S\n`);
  const { id, pane } = await box.converse("app");
  await box.shell("logs", "split-window", "-h", "-t", pane);
  assert.doesNotMatch(await box.tmux("list-keys", "-T", "prefix"), /C-s /);
  const attach = async (session) => {
    const terminal = await box.terminal(`tmux attach -t ${session}`);
    await until("it is attached", () => box.tmux("list-clients"));
    return terminal;
  };
  const before = await attach("claude-app");
  await before.keys("C-b", "S");
  await before.sees(/Claude: Saved 1 conversation/);

  await box.killServer();
  await box.shell("", "new-session", "-s", "0");
  const after = await attach("0");
  await after.keys("C-b", "R");
  await after.sees(/1 conversation +claude-app \(1\)/);
  await box.tmux("display-popup", "-C");
  await after.keys("C-b", "C-r");
  await after.sees(/Claude: 1 conversation up/);
  assert.deepEqual(box.liveIds(), [id]);
  assert.deepEqual((await box.panes("#S #{b:pane_current_path} #{pane_top}")).slice(1), [
    "claude-app app 0",
    "claude-app logs 0",
  ]);
});

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { shortHash } from "../../lib/rules/text.ts";
import { ROOT } from "../support/programs.ts";
import { repository } from "../support/repo.ts";
import { sandbox } from "../support/sandbox.ts";

const kit = (...words) => [join(ROOT, "dist/claude-kit.js"), ...words];
const hook = (command) => [{ hooks: [{ type: "command", command }] }];
const settingsOf = (box) => JSON.parse(box.read(".claude/settings.json"));

/** Every file in the home, but for caches, our records, backups and the stand-ins' logs. */
function files(box) {
  return Object.fromEntries(
    fs.readdirSync(box.home, { recursive: true }).sort()
      .filter((name) =>
        !/^\.cache|^\.bun|^\.local\/state|\.backup-|\.calls$/.test(name) && !fs.statSync(box.path(name)).isDirectory()
      )
      .map((name) => [name, box.read(name)]),
  );
}

test("uninstall leaves every file as it was before the install, whatever was installed", async () => {
  for (
    const theirs of [
      undefined,
      '\ufeff{"statusLine": {"command": "mine"},\r\n  "hooks": {"Stop": [{"hooks": [{"command": "say"}]}]}}',
    ]
  ) {
    await using box = await sandbox({ install: false });
    if (theirs) box.write(".claude/settings.json", theirs);
    if (theirs) box.write(".claude/CLAUDE.md", "# Mine");
    box.write(".claude/agents/backlog-coder.md", "my own");
    for (const name of ["systemctl", "loginctl", "lcm", "icm", "rtk"]) box.fake(name);
    const before = files(box);
    const install = kit("install", "--yes", "--profile", "server", "--status-line", "--worktrees", "--recall");
    await box.ok(install);
    assert.match(box.read("loginctl.calls"), /enable-linger/);
    assert.match(box.read("systemctl.calls"), /enable claude-keep-restore.timer/);
    assert.match(box.read(".config/claude-tmux/config.jsonc"), /warm-up lcm/);
    for (const name of ["icm", "rtk"]) await box.ok(["claude-kit", "wire", name, "--yes"]);
    const installed = files(box);
    assert.match(await box.ok(install), /up to date/);
    assert.match(await box.fails(["claude-kit", "uninstall"]), /add "--yes"/);
    assert.deepEqual(files(box), installed);
    await box.ok(["claude-kit", "uninstall", "--yes"]);
    assert.deepEqual(files(box), before);
    assert.match(await box.ok(kit("uninstall")), /not installed/);
  }
});

test("uninstall keeps what the user has added since, their data, and the commands that another account uses", async () => {
  await using box = await sandbox();
  const work = { env: { CLAUDE_CONFIG_DIR: box.mkdir(".claude-work") } };
  await box.ok(kit("install", "--yes"), work);
  const { hooks } = settingsOf(box);
  hooks.Stop[0].hooks.push(hook("say done")[0].hooks[0]);
  box.addSettings({ hooks, cleanupPeriodDays: 90 });
  const { id } = await box.converse("app");
  await box.killServer();
  await box.ok(["claude-kit", "uninstall", "--yes"], work);
  assert.deepEqual([box.read(".claude-work/settings.json"), !!box.read(".local/bin/claude-tmux")], [undefined, true]);
  await box.ok(["claude-kit", "uninstall", "--yes"]);
  assert.deepEqual([settingsOf(box), fs.readdirSync(box.path(".local/bin"))], [{
    hooks: { Stop: hook("say done") },
    cleanupPeriodDays: 90,
  }, []]);
  await box.ok(kit("install", "--yes"));
  assert.match(await box.ok(["claude-restore"]), new RegExp(`${id.slice(0, 8)} +restored`));
});

test("--only and --link install just that; a newer version replaces an older; the laptop has no timer", async () => {
  await using box = await sandbox({ install: false });
  assert.match(
    await box.fails(kit("install", "--only", "notify-sesion"), { code: 2 }),
    /did you mean "notify-session"/,
  );
  await box.ok([
    join(ROOT, "scripts/claude-kit.ts"),
    "install",
    "--yes",
    "--link",
    "--only",
    "notify-session",
    "session-track",
  ]);
  assert.deepEqual(fs.readdirSync(box.path(".local/bin")), ["notify-session"]);
  assert.equal(fs.readlinkSync(box.path(".claude/hooks/session-track")), join(ROOT, "hooks/session-track.ts"));
  assert.doesNotMatch(box.read(".claude/settings.json"), /claude-tmux hook|specstory/);

  const calls = [box.fake("systemctl"), box.fake("loginctl")];
  await box.ok(kit("install", "--yes", "--profile", "laptop"));
  assert.deepEqual(calls.map((list) => list().filter((line) => /enable/.test(line))), [[
    "--user enable claude-restore.service",
  ], []]);
  box.write(
    ".local/bin/claude-keep",
    box.read(".local/bin/claude-keep").replace(/VERSION = "[^"]*"/, 'VERSION = "0.0.1"'),
  );
  assert.equal(
    await box.ok(kit("install", "--yes")),
    "Installing claude-tmux-kit will:\n  update ~/.local/bin/claude-keep\nInstalled\n",
  );
  assert.doesNotMatch(await box.ok(["claude-keep", "--version"]), /0\.0\.1/);
});

test("an event that the installed Claude Code does not know is not registered", async () => {
  await using box = await sandbox({ install: false });
  box.replaceClaude('echo "2.1.49 (Claude Code)"');
  assert.match(
    (await box.run(kit("install", "--yes", "--worktrees"))).stderr,
    /does not know StopFailure, WorktreeCreate/,
  );
  assert.deepEqual(Object.keys(settingsOf(box).hooks).filter((event) => /^(Stop|Perm|Work)/.test(event)), [
    "Stop",
    "PermissionRequest",
  ]);
});

test("what the five predecessors left is offered for replacement, and comes back at an uninstall", async () => {
  await using box = await sandbox({ install: false });
  box.addSettings({
    hooks: {
      SessionStart: hook("~/.tmux/plugins/tmux-claude-resurrect/hooks/session-start-hook.sh"),
      Stop: [...hook("bash ~/.claude/hooks/specstory-sync.sh"), ...hook("claude-tmux hook on-stop")],
      WorktreeRemove: hook("~/.claude/hooks/worktree-remove.sh"),
    },
    enabledPlugins: { "claude-session-keeper@claude-session-keeper": true },
  });
  box.write(".local/bin/claude-tmux", "\x7fELF\0 on-session-end", 0o755);
  box.write(".claude/commands/backlog.md", "Call ScheduleWakeup");
  box.write("Library/LaunchAgents/com.user.claude-session.plist", "<string>/x/ensure-claude-session.sh</string>");
  box.write(
    ".tmux.conf",
    "# set -g @plugin 'floatas/tmux-claude'\nset -g @plugin 'floatas/tmux-claude'\r\nset -g @plugin 'tmux-plugins/tmux-resurrect'\nset -g @plugin 'napter/tmux-claude-resurrect'",
  );
  box.fake("crontab", "echo '@reboot bash ~/claude.sh main'");
  box.fake("systemctl");
  const before = files(box);
  for (const kind of ["service", "timer"]) box.write(`.config/systemd/user/claude-keep-restore.${kind}`, "[Unit]");

  const terminal = await box.terminal(kit("install").join(" "), 200, 80);
  await terminal.sees(/You still have the cron line.*takes the place of:\n( {2}[^\n]*\n){11}Replace them/s);
  await terminal.keys("n", "Enter", "y", "Enter");
  await terminal.sees(/ten years\?/);
  await terminal.keys("Enter");
  await terminal.sees(/Add the keys/);
  await terminal.keys("n", "Enter", "n", "Enter", "n", "Enter");
  await terminal.sees(/Three things to try.*exit status 0/s);
  assert.deepEqual(settingsOf(box).hooks.Stop.map(({ hooks }) => hooks[0].command.replace(/.*\//, "")), [
    "specstory-sync.sh",
    "claude-tmux hook on-stop",
    "session-track",
  ]);

  await box.ok(kit("install", "--yes"));
  assert.doesNotMatch(box.read(".claude/settings.json"), /\.sh"|"claude-tmux hook|keeper": true/);
  assert.match(settingsOf(box).hooks.WorktreeRemove[0].hooks[0].command, /bin\/worktree-remove$/);
  assert.match(await box.ok(["claude-tmux", "--version"]), /^claude-tmux /);
  assert.match(await box.ok(kit("install", "--yes")), /up to date/);
  assert.match(box.read("systemctl.calls"), /enable claude-keep-restore.timer/);
  await box.shell("", "new-session");
  assert.match(await box.tmux("show", "-gv", "@claude-plugin"), /claude\.tmux/);
  assert.match(await box.tmux("show", "-gv", "@plugin"), /tmux-resurrect/);

  await box.ok(kit("uninstall", "--yes"));
  const sorted = (all) => ({
    ...all,
    ".claude/settings.json": all[".claude/settings.json"].match(/"[^"]*"|true/g).sort(),
  });
  assert.deepEqual(sorted(files(box)), sorted(before));
});

test("an old script gets a stand-in wherever a line of the user's runs it, and comes back at an uninstall", async () => {
  await using box = await sandbox({ install: false });
  const repo = await repository(box, "app");
  const old = (name, does) => box.write(name, `#!/bin/bash\n# ${does}\necho old\n`, 0o750);
  fs.symlinkSync(box.mkdir("dotfiles/hooks"), join(box.mkdir(".claude"), "hooks"));
  const create = old(".claude/hooks/worktree-create.sh", "git worktree add ${REPO}__worktrees/x");
  old(".claude/hooks/worktree-remove.sh", "git worktree remove of .worktree_path");
  old("my tools/claude.sh", "tmux new-session -s claude-$PROJECT");
  fs.symlinkSync(
    old("clone/notify-session.sh", "tmux send-keys [from:x]"),
    join(box.mkdir("bin"), "notify-session.sh"),
  );
  old("bin/claude.sh", "another script of that name");
  box.write(".claude/CLAUDE.md", "Run `bash ~/clone/notify-session.sh app hello`.\n");
  box.fake("crontab", `echo '@reboot bash "$HOME/my tools/claude.sh" app'`);
  const before = files(box);
  const predecessors = async () => (await box.run(kit("doctor"))).stdout.match(/^. predecessors .*/gm);

  await box.ok(kit("install", "--yes", "--keep-old"));
  assert.equal((await predecessors()).filter((line) => /^!.* the script /.test(line)).length, 5);
  const { stdout, stderr } = await box.run(kit("install", "--yes"));
  assert.match(stdout, /have the script ~\/my tools\/claude.sh run claude-launch/);
  assert.doesNotMatch(stderr, /cron/);
  assert.deepEqual(await predecessors(), ["✓ predecessors none"]);
  assert.equal(settingsOf(box).hooks.WorktreeCreate, undefined, "a script that was no hook does not become one");
  assert.match(await box.ok(kit("install", "--yes")), /up to date/);

  const line = `echo '{"name":"fix"}' | CLAUDE_PROJECT_DIR=$(pwd) bash ~/.claude/hooks/worktree-create.sh`;
  assert.equal(await repo.sh(line), repo.tree("fix"));
  await repo.sh(`echo '{"worktree_path":"${repo.tree("fix")}"}' | ~/.claude/hooks/worktree-remove.sh`);
  assert.ok(!fs.existsSync(repo.tree("fix")));
  assert.match(await box.ok(["bash", "my tools/claude.sh", "app", "--dry-run"]), /claude-app/);
  assert.match(await box.fails(["bin/notify-session.sh", "app", "--help"]), /"app"/);
  assert.equal(await box.ok(["bin/claude.sh"]), "old\n");

  // A new copy of the old script must not overwrite the first, which may have the user's changes.
  const standIn = box.read(".claude/hooks/worktree-create.sh");
  fs.writeFileSync(create, "git worktree add a__worktrees/new");
  assert.match((await box.run(kit("install", "--yes"))).stderr, /move .*worktree-create.sh.replaced away/);
  fs.writeFileSync(create, standIn);

  await box.ok(kit("uninstall", "--yes"));
  const withoutRepository = (all) => Object.entries(all).filter(([name]) => !/^app|^\.claude-tmux/.test(name));
  assert.deepEqual(withoutRepository(files(box)), withoutRepository(before));
  assert.ok(fs.lstatSync(box.path("bin/notify-session.sh")).isSymbolicLink());
  assert.equal(fs.statSync(create).mode & 0o777, 0o750);
});

test("the installed copy upgrades from where it came; changed skills, and entries written with ~, are told apart", async () => {
  await using box = await sandbox({ install: false });
  fs.cpSync(join(ROOT, "dist"), box.path("dist"), { recursive: true });
  box.addSettings({ hooks: { SessionEnd: hook("claude-tmux remove-dead") } });
  await box.ok(["dist/claude-kit.js", "install", "--yes"]);
  assert.match(box.read(".claude/settings.json"), /"SessionEnd".*hooks\/session-events/s);
  const skill = ".claude/skills/backlog/SKILL.md";
  box.write(skill, `${box.read(skill)}Mine\n`);
  box.write(".claude/settings.json", box.read(".claude/settings.json").replaceAll(box.home, "~"));
  for (const name of ["claude-keep", "claude-kit"]) {
    box.write(
      `dist/${name}.js`,
      box.read(`dist/${name}.js`).replace(/VERSION = "[^"]*"/, 'VERSION = "9.0.0"').replaceAll(
        "Answer PASS",
        "Say PASS",
      ),
    );
  }
  assert.match(
    await box.ok(["claude-kit", "install", "--yes"]),
    /:\n.*bin\/claude-keep\n.*bin\/claude-kit\n.*backlog-tester.md\nInstalled/,
  );
  box.fake("qmd", '[ "$2" != show ]');
  await box.ok(["claude-kit", "wire", "qmd", "--yes"]);
  box.fake("qmd", "exit 1");
  await box.ok(["claude-kit", "uninstall", "--yes"]);
  assert.deepEqual([settingsOf(box), box.read(skill).endsWith("Mine\n")], [{
    hooks: { SessionEnd: hook("claude-tmux remove-dead") },
  }, true]);
});

test("a damaged or newer ledger is reported and kept, and nothing that needs it is changed", async () => {
  await using box = await sandbox();
  box.fake("rtk");
  const ledger = `.local/state/claude-tmux/edits/${shortHash(box.path(".claude"))}.json`;
  const unusable = [
    ['{"version":1,"edits":{"rtk":[{"kind":"it', /edits\/\w+\.json: it is damaged/],
    ['{"version":1,"edits":{"rtk":[{"kind":"value","file":7}]}}', /edits\/\w+\.json: it is damaged/],
    ['{"version":2,"edits":{}}', /edits\/\w+\.json: a newer claude-tmux-kit wrote it/],
  ];
  // A refused install must not put this back either.
  fs.rmSync(box.path(".local/bin/claude-keep"));
  const before = files(box);
  for (const [text, problem] of unusable) {
    box.write(ledger, text);
    for (const words of ["install --status-line", "install --recall", "wire rtk", "unwire rtk", "uninstall"]) {
      assert.match(await box.fails(kit(...words.split(" "), "--yes")), problem, words);
    }
    assert.match((await box.run(kit("doctor"))).stdout, problem);
    assert.deepEqual([files(box), box.read(ledger)], [before, text]);
  }

  const [text, problem] = unusable.at(-1);
  const upgrade = await box.run(kit("install", "--yes"));
  assert.match(upgrade.stderr, problem);
  assert.deepEqual([upgrade.code, !!box.read(".local/bin/claude-keep"), box.read(ledger)], [0, true, text]);

  fs.rmSync(box.path(ledger));
  box.write(".local/state/claude-tmux/jobs/claude-restore.json", "{");
  assert.match(await box.fails(kit("uninstall", "--yes")), /claude-restore\.json: it is damaged/);
  assert.ok(box.read(".local/bin/claude-restore"));
});

test("a permission rule or another hook that mentions session-tracker does not count as our hook", async () => {
  await using box = await sandbox({ install: false });
  const theirs = {
    permissions: { allow: ["Bash(session-tracker:*)", "Bash(~/.claude/hooks/session-track)"] },
    hooks: { SessionStart: hook("true session-tracker") },
  };
  box.addSettings(theirs);
  await box.ok(kit("install", "--yes", "--only", "claude-launch"));
  const launch = async (name) => {
    box.mkdir(name);
    const { code, stderr } = await box.run(["claude-launch", name, "--detach"]);
    assert.equal(code, 0, stderr);
    return stderr;
  };
  assert.match(await launch("before"), /The session-track hook is not installed/);
  assert.match((await box.run(kit("doctor"))).stdout, /session-track is not wired to SessionStart/);

  await box.ok(kit("install", "--yes"));
  assert.equal(settingsOf(box).hooks.SessionStart[1].hooks[0].command, box.path(".claude/hooks/session-events"));
  assert.doesNotMatch(await launch("after"), /hook is not installed/);
  await box.killServer();
  await box.ok(kit("uninstall", "--yes"));
  const { permissions, hooks } = settingsOf(box);
  assert.deepEqual({ permissions, hooks }, theirs);
});

test("the user's files keep their mode of 0664 through install, wire, unwire and uninstall", async () => {
  await using box = await sandbox({ install: false });
  const theirs = {
    ".claude/settings.json": '{"model": "opus"}\n',
    ".claude/CLAUDE.md": "# Mine\n",
    ".config/claude-tmux/config.jsonc": '{\n  "warmUp": ["true"]\n}\n',
    ".tmux.conf": "set -g @plugin 'floatas/tmux-claude'\n",
  };
  for (const [name, text] of Object.entries(theirs)) fs.chmodSync(box.write(name, text), 0o664);
  box.fake("lcm");
  const changed = new Set();
  for (const words of ["install --status-line --recall", "wire lcm", "unwire lcm", "uninstall"]) {
    await box.ok(kit(...words.split(" "), "--yes"));
    for (const [name, text] of Object.entries(theirs)) {
      assert.equal(fs.statSync(box.path(name)).mode & 0o777, 0o664, `${name} after ${words}`);
      if (box.read(name) !== text) changed.add(name);
    }
  }
  assert.deepEqual([...changed].sort(), Object.keys(theirs).sort());
});

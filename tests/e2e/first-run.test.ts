import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { findTmux } from "../../lib/adapters/tmux/tmux.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { program, ROOT } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

const start = ["sh", join(ROOT, "tools/run.sh"), "start"];
const USUAL_DIRS = "/opt/homebrew/bin:/usr/local/bin:/opt/local/bin:/home/linuxbrew/.linuxbrew/bin";

/** A PATH with the sandbox's own programs and a few of the system's, and so without its tmux, npm or package manager. */
function barePath(box) {
  const dir = box.mkdir("../bare");
  for (const name of "sh env dirname uname grep mkdir mktemp cp chmod mv rm ln readlink".split(" ")) {
    fs.symlinkSync(findProgram(name), join(dir, name));
  }
  return `${box.path("../bin")}:${dir}`;
}

test("the first run makes its four offers, ends with three things to try, and is undone by an uninstall", async () => {
  await using box = await sandbox({ install: false });
  box.fake("systemctl");
  box.mkdir("code/api/.git", "code/api/src", "code/web");
  const known = ["code/web", "code/api/src", "gone/old", "../bin"].map((name) => [box.path(name), {}]);
  const state = box.onboarded();
  box.write(".claude.json", { ...state, projects: { ...state.projects, ...Object.fromEntries(known) } });
  const tmuxConfig = "bind R display-message mine\nset -g status-right 'my clock'";
  box.write(".tmux.conf", tmuxConfig);

  const terminal = await box.terminal(`npm_config_prefix=/x ${start.map(quoteShell).join(" ")}`, 100, 50);
  const questions = [
    /will: *\n {2}add \d+ commands in ~\/.local\/bin *\n( {2}[^\n]*\n){4}Install\? \[Y\/n\]/,
    /Add the keys \(prefix \+ C, W, C-s, C-r\) .* Your own R will stay/,
    /status line\? \[Y\/n\]/,
    /at login/,
    /by name in ~\/code \(2 projects\)\?/,
    /Three things to try: *\n {2}1. claude-launch api *\n.*2. prefix \+ C.*3. .*Press Enter/s,
  ];
  for (const question of questions) {
    await terminal.sees(question);
    await terminal.keys("Enter");
  }
  await terminal.sees(/Claude Code v.*~\/main.*^❯/ms);
  await terminal.keys("every key arrives");
  await terminal.sees(/❯.every key arrives/);
  const { id } = await box.row({ address: "claude-main:0.0" });
  await until("the hook has run", () => box.record(id).tracked);

  assert.match(await box.tmux("list-keys", "-T", "prefix"), / C +run-shell.* switch .* R +display-message mine/s);
  assert.match(await box.tmux("show", "-gv", "status-right"), /@claude-status.*my clock$/);
  assert.doesNotMatch(await box.tmux("show-environment", "-g"), /npm_/);
  assert.match(box.read(".claude/settings.json"), /hooks\/status-line/);
  assert.match(box.read("systemctl.calls"), /enable claude-restore.service/);
  assert.match(await box.ok(["claude-launch", "api", "--dry-run"]), /code\/api/);
  assert.equal((await box.ok(["claude-kit", "setup", "--yes"])).match(/ already$/gm).length, 4);

  const sleeper = await box.converse("nap");
  await box.sleep(sleeper);
  const { code, stderr } = await box.run(["claude-kit", "uninstall", "--yes"]);
  assert.equal(code, 0, stderr);
  assert.match(stderr, /does not wake your 1 sleeping conversation .*tmux server keeps the kit's keys/s);
  await box.tmux("send-keys", "-t", sleeper.pane, "Enter");
  await box.sees(sleeper.pane, new RegExp(`claude --resume ${sleeper.id}`));
  const changed = [".tmux.conf", ".claude/settings.json", ".config/claude-tmux/config.jsonc"];
  assert.deepEqual(changed.map((name) => box.read(name)), [tmuxConfig, undefined, undefined]);
});

test("start --yes takes no offer, and setup needs a terminal or a --yes of its own", async () => {
  await using box = await sandbox({ install: false });
  box.write(".claude.json", {
    ...box.onboarded(),
    projects: { ...box.onboarded().projects, [box.mkdir("code/my app")]: {} },
  });
  const output = await box.ok([...start, "--yes", "--detach"], { env: { PATH: box.env.PATH.replace(/.*?:/, "") } });
  assert.match(output, /^This shell needs: export PATH=.*1\. claude-launch ~\/'code\/my app'$/ms);
  assert.match(output, /Three things to try.*"claude-kit setup" offers.*started in claude-main/s);
  assert.match(await box.fails(["claude-kit", "setup"]), /add "--yes"/);
  assert.match(await box.fails(["claude-kit", "setup", "tmxu", "--yes"], { code: 2 }), /did you mean "tmux"/);
  const planned = await box.ok(["claude-kit", "setup", "--dry-run"]);
  assert.deepEqual(planned.match(/^\S+(?=: would)/gm), ["tmux", "tmux", "status-line", "restore", "roots"]);
  if (!findProgram("launchctl")) {
    box.fake("systemctl", "exit 1");
    assert.match(await box.ok(["claude-kit", "setup", "restore", "--yes"]), /^@reboot .*claude-restore/m);
  }
  assert.deepEqual([box.read(".tmux.conf"), /statusLine/.test(box.read(".claude/settings.json"))], [undefined, false]);
});

test("without tmux, start installs it only when told to", { skip: !!findProgram("tmux", USUAL_DIRS) }, async () => {
  await using box = await sandbox({ install: false });
  const link = box.path("../bin/tmux");
  fs.unlinkSync(link);
  box.fake("sudo", 'exec "$@"');
  const calls = box.fake("apt-get", `[ "$1" = update ] || ln -s ${quoteShell(findTmux())} ${link}`);
  const env = { PATH: barePath(box) };
  assert.match(await box.fails([...start, "--yes"], { env }), /Cannot find tmux \(run "sudo apt-get update.* tmux"/);
  assert.deepEqual(calls(), []);
  assert.match(await box.fails([...start, "--install-missing"], { env }), /Cannot ask without a terminal/);
  assert.deepEqual([calls(), fs.existsSync(link)], [["update -qq", "install -y -qq tmux"], true]);
});

const hasUsualRuntime = ["bun", "deno"].some((name) => findProgram(name, USUAL_DIRS));

test(
  "with npm and too old a Bun, start fetches one, which the scripts then find",
  { skip: hasUsualRuntime },
  async () => {
    await using box = await sandbox({ install: false });
    box.fake("bun", "echo 1.2.23");
    fs.rmSync(box.path("../bin/deno"), { force: true });
    const env = { PATH: barePath(box), CLAUDE_TMUX_RUNTIME: undefined };
    const fetched = ".local/share/claude-tmux";

    box.fake("npm", "echo no network >&2; exit 1");
    assert.match(await box.fails([...start, "--help"], { env }), /no network\nstart: Cannot fetch @oven\/bun-/);
    assert.deepEqual(fs.readdirSync(box.path(fetched)), []);

    const calls = box.fake(
      "npm",
      `mkdir -p node_modules/program/bin; ln -s ${program("bun")} node_modules/program/bin`,
    );
    for (const _ of [1, 2]) assert.match(await box.ok([...start, "--help"], { env }), /^Usage: npm start/);
    assert.deepEqual([calls().length, fs.readdirSync(box.path(fetched))], [2, ["bun"]]);
    assert.match(await box.ok([join(ROOT, "scripts/claude-kit.ts"), "help"], { env }), /^Start +claude-launch/);
  },
);

test("a key that one command takes from another is named on screen and by doctor, and the user's own comes back", async () => {
  await using box = await sandbox();
  const lines = ["bind W display-message 'my $own'", "set -g @claude-restore-key R", `run '${ROOT}/claude.tmux'`];
  box.write(".tmux.conf", `${lines.join("\n")}\n`);
  const terminal = await box.terminal("tmux new-session", 160);
  await terminal.sees(/Claude: the snapshot picker loses R to @claude-restore-key: set /);
  const warnings = async () => (await box.run(["claude-kit", "doctor"])).stdout.match(/(?<=^! tmux +)\S.*/gm) ?? [];
  await box.tmux("set", "-g", "focus-events", "on");
  assert.match(
    (await warnings()).join("\n"),
    /^the snapshot picker loses R.*\ngo-to-waiting has taken your prefix \+ W.*$/,
  );

  await box.tmux("set", "-g", "@claude-resurrect-picker-key", "P");
  await box.tmux("set", "-g", "@claude-waiting-key", "off");
  assert.match(await box.tmux("list-keys", "-T", "prefix", "W"), /display-message "my \\+\$own"/);
  await box.tmux("bind", "C", "new-window");
  assert.deepEqual(await warnings(), ["the switcher loses C to another binding"]);
});

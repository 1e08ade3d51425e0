import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { COMMANDS } from "../../lib/basics/manifest.ts";
import { ROOT, RUNTIME, runtimeCommand } from "../support/programs.ts";
import { sandbox } from "../support/sandbox.ts";

const install = [join(ROOT, "dist/claude-kit.js"), "install"];
const backups = (box) => fs.readdirSync(box.path(".claude")).filter((name) => name.includes("backup-"));

test("install keeps the user's settings, their link and a backup, and a second run changes nothing", async () => {
  await using box = await sandbox({ install: false });
  const theirs = { model: "opus", hooks: { Stop: [{ hooks: [{ type: "command", command: "say done" }] }] }, z: [1] };
  const original = `\ufeff${JSON.stringify(theirs, null, "\t").replaceAll("\n", "\r\n")}\r\n`;
  fs.symlinkSync(box.write("dotfiles/settings.json", original, 0o644), join(box.mkdir(".claude"), "settings.json"));
  box.write(".local/bin/claude-tmux", "another program");

  assert.match(await box.fails(install), /nothing was changed \(add "--yes"\)/);
  assert.match(await box.ok([...install, "--dry-run"]), /add ~\/.claude\/hooks\/session-track/);
  assert.deepEqual(fs.readdirSync(box.path(".claude")), ["settings.json"]);

  const { code, stderr } = await box.run([...install, "--yes"]);
  assert.deepEqual([code, /Leaving ~\/.local\/bin\/claude-tmux alone/.test(stderr)], [0, true]);
  assert.equal(box.read(".local/bin/claude-tmux"), "another program");
  assert.deepEqual(fs.readdirSync(box.path(".local/bin")).sort(), COMMANDS.toSorted());
  const text = box.read("dotfiles/settings.json");
  const { hooks, ...rest } = JSON.parse(text.slice(1));
  assert.deepEqual([rest, hooks.Stop[0]], [{ model: "opus", z: [1] }, theirs.hooks.Stop[0]]);
  assert.equal(hooks.Stop[1].hooks[0].command, box.path(".claude/hooks/session-track"));
  assert.doesNotMatch(text, /[^\r]\n|\n /);
  assert.deepEqual(backups(box).map((name) => box.read(`.claude/${name}`)), [original]);

  assert.match(await box.ok([...install, "--yes"]), /up to date/);
  assert.deepEqual([box.read(".claude/settings.json"), backups(box).length], [text, 1]);
});

test("settings that Claude Code could not read are refused before anything is installed", async () => {
  await using box = await sandbox({ install: false });
  for (
    const [text, error] of [["{\n// note\n}", /line 2: invalid comment/], ['{"hooks": []}', /must be/], [
      '{"hooks": {"Stop": 1}}',
      /hooks.Stop/,
    ]]
  ) {
    box.write(".claude/settings.json", text);
    assert.match(await box.fails([...install, "--yes"]), error);
    assert.equal(box.read(".claude/settings.json"), text);
  }
  assert.ok(!fs.existsSync(box.path(".local/bin")));
});

test("a built file works when copied alone, and a source file when linked", async () => {
  await using box = await sandbox({ install: false });
  box.configure({ sessionPrefix: "x-" });
  fs.copyFileSync(join(ROOT, "dist/claude-launch.js"), box.path("copy"));
  fs.symlinkSync(join(ROOT, "scripts/claude-launch.ts"), box.path("link"));
  for (const name of ["./copy", "./link"]) {
    assert.match(
      await box.ok([name, "--dry-run", "--", "--verbose"], { env: { CLAUDE_TMUX_RUNTIME: undefined } }),
      /x-main.* --verbose/,
    );
  }
});

if (RUNTIME === "bun") {
  test("with Bun alone, a checkout builds and installs itself", async () => {
    await using box = await sandbox({ install: false });
    const folders = ["lib", "scripts", "hooks", "launchd", "systemd", "skills", "agents", "templates"];
    for (const name of [...folders, "package.json", "config.schema.json"]) {
      fs.cpSync(join(ROOT, name), box.path(`kit/${name}`), { recursive: true });
    }
    fs.symlinkSync(join(ROOT, "node_modules"), box.path("kit/node_modules"));
    await box.ok(["kit/scripts/claude-kit.ts", "install", "--yes"]);
    fs.rmSync(box.path("kit"), { recursive: true });
    box.configure({ sessionPrefix: "x-" });
    const terminal = await box.terminal("claude-launch --pick");
    await terminal.sees(/> main/);
    await terminal.keys("Enter");
    await terminal.sees(/Claude Code v.*\[x-main\]/s);
  });
}

test("without Claude Code, start shows the demo, which restores its three conversations and leaves nothing", async () => {
  await using box = await sandbox({ install: false });
  fs.unlinkSync(box.path("../bin/claude"));
  // A Claude Code in one of the machine's usual places cannot be hidden.
  const isHidden = !["/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"].some((dir) => fs.existsSync(`${dir}/claude`));
  const start = ["sh", join(ROOT, "tools/run.sh"), "start"];
  if (isHidden) assert.match(await box.fails([...start, "--detach"]), /"npm install -g @anthropic-ai\/claude-code"/);
  const output = await box.ok(isHidden ? start : runtimeCommand(process.execPath, join(ROOT, "tests/demo.ts")));
  assert.match(output, /delivered to web/);
  assert.deepEqual(output.match(/^\$ claude-restore.*?^\$/ms)[0].match(/(?<= )(restored|asleep)\b/g).sort(), [
    "asleep",
    "restored",
    "restored",
  ]);
  assert.match(output, /interrupted in Bash \.\/migrate; continued.*Your last turn was cut off/s);
  assert.deepEqual([output.match(/\/\S*ctk-\w+/)[0], box.path(".local/bin")].filter(fs.existsSync), []);
});

test("a word after -- is an argument: service uninstall -- keep removes only that job", async () => {
  await using box = await sandbox();
  for (const name of ["systemctl", "loginctl"]) box.fake(name);
  await box.ok(["claude-kit", "service", "install", "--manager", "systemd"]);
  await box.ok(["claude-kit", "service", "uninstall", "--", "keep"]);
  assert.deepEqual(fs.readdirSync(box.path(".local/state/claude-tmux/jobs")).sort(), [
    "claude-ensure-session.json",
    "claude-restore.json",
    "claude-snapshot.json",
  ]);
  for (const words of [["uninstall", "--yes", "--", "keep"], ["install", "--yes", "--", "claude-keep"]]) {
    assert.match(await box.fails(["claude-kit", ...words], { code: 2 }), /Too many arguments/);
  }
  assert.match(await box.fails(["claude-kit", "service", "uninstall", "--", "--dry-run"], { code: 2 }), /no job/);
});

test("claude-kit config --schema prints the schema that the checkout ships", async () => {
  await using box = await sandbox();
  const shipped = fs.readFileSync(join(ROOT, "config.schema.json"), "utf8");
  assert.equal(await box.ok(["claude-kit", "config", "--schema"]), shipped);
});

import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { findProgram } from "../../lib/basics/programs.ts";
import { ROOT } from "../support/programs.ts";
import { sandbox } from "../support/sandbox.ts";

test("doctor passes a sound installation, and names each fault with its cure", async () => {
  await using box = await sandbox();
  const { id } = await box.converse("app");
  await box.tmux("set", "-g", "focus-events", "on");
  const troubles = async (code) => {
    const run = await box.run(["claude-kit", "doctor", "--json"]);
    assert.equal(run.code, code, run.stdout + run.stderr);
    const found = JSON.parse(run.stdout).filter(({ level, message }) => level !== "ok" && !message.startsWith("fzf"));
    assert.ok(found.every(({ cure }) => cure));
    return found.map(({ check, level, message }) => `${check} ${level}: ${message}`);
  };
  const own = (command) => ({ hooks: [{ type: "command", command }] });
  const { hooks } = JSON.parse(box.read(".claude/settings.json"));
  hooks.Stop.push(own("notify-session main done; touch ~/ran"), own("notify-session app done"));
  box.addSettings({ hooks });
  assert.deepEqual(await troubles(0), ["tmux warning: claude.tmux, which has the keys, is not loaded"]);
  await box.ok(["claude-kit", "setup", "tmux", "--yes"]);
  assert.deepEqual([await troubles(0), box.read("ran")], [[], undefined]);
  assert.match(await box.ok(["claude-kit", "doctor"]), /✓ hooks +session-events runs.*✓ inbox +open for 1 Claude/s);

  box.fake("systemctl");
  await box.ok(["claude-kit", "service", "install", "restore", "--no-linger"]);
  box.write(
    ".config/claude-tmux/config.jsonc",
    '{\n"rots": [],\n"claudeOptions": ["--dangerously-skip-permissions"], "history": {"exporter": "specstory"}}',
  );
  hooks.Stop.push(hooks.Stop[0], { hooks: [{ type: "command", command: "bash ~/.claude/hooks/specstory-sync.sh" }] });
  box.addSettings({ hooks: { ...hooks, SessionEnd: [], Stopp: [] }, disableAllHooks: true });
  box.write(".local/bin/claude-tmux", box.read(".local/bin/claude-tmux").slice(0, 5000) + "(");
  await box.tmux("set", "-g", "focus-events", "off");
  rmSync(box.registered()[0].messagingSocketPath);
  box.write(".local/state/claude-tmux/conversations/broken.json", "{");
  box.write(".claude/History/app/huge.md", "x".repeat(3e6));
  box.mkdir("Sync/.stfolder", ".cache");
  rmSync(box.path(".cache/claude-tmux"), { recursive: true, force: true });
  symlinkSync(box.path("Sync"), box.path(".cache/claude-tmux"));
  const wanted = [
    /^settings fault: disableAllHooks/,
    /^settings fault: .* does not know Stopp/,
    /^config warning: .*line 2: .*"rots"; did you mean "roots"/,
    /^hooks fault: session-track is not wired to SessionEnd/,
    /^hooks warning: claude-tmux is not wired to SessionEnd/,
    /^hooks fault: session-events runs twice at Stop/,
    /^hooks fault: claude-tmux does not run/,
    /^predecessors warning: .*specstory-sync.sh/,
    /^tmux warning: without focus-events/,
    /^timers fault: claude-restore will not run/,
    /^inbox fault: .*has been deleted/,
    /^stores fault: .*broken.json/,
    /^companions fault: specstory is wired, but specstory is missing/,
    /^companions warning: bypass mode with no guard/,
    /^index fault: .* is inside ~\/Sync/,
    /^history warning: 1 file over 2 MB/,
  ];
  const found = await troubles(1);
  assert.equal(found.length, wanted.length, found.join("\n"));
  for (const [index, pattern] of wanted.entries()) assert.match(found[index], pattern);
  assert.ok(!box.record(id).ended);
});

test("doctor names every stored file that is damaged or from a newer release, and leaves each as it is", async () => {
  await using box = await sandbox();
  const state = ".local/state/claude-tmux";
  const levels = {
    "conversations/one.json": "fault",
    "edits/one.json": "fault",
    "edits/another-account.json": "fault",
    "jobs/claude-restore.json": "fault",
    "worktrees/one.json": "fault",
    "backlogs/one/backlog.json": "fault",
    "backlogs/one/claims/one.json": "fault",
    "backlogs/one/outcomes.jsonl": "warning",
    "messages.jsonl": "warning",
    "messages.jsonl.1": "warning",
    "keep/one.json": "warning",
    "notes/one.json": "warning",
    "backoff/one.json": "warning",
    "rates/one.json": "warning",
    "containers.json": "warning",
  };
  const listState = () => readdirSync(box.path(state), { recursive: true }).sort();
  for (const [text, problem] of [['{"cut', /damaged/], ['["wrong shape"]', /damaged/], ['{"version": 99}', /newer/]]) {
    for (const name of Object.keys(levels)) box.write(`${state}/${name}`, text);
    const before = listState();
    const { code, stdout } = await box.run(["claude-kit", "doctor", "--json"]);
    assert.equal(code, 1);
    for (const [name, level] of Object.entries(levels)) {
      const findings = JSON.parse(stdout).filter(({ message }) => message.includes(`${state}/${name}:`));
      assert.deepEqual(findings.map((one) => `${name} ${one.check} ${one.level}`), [`${name} stores ${level}`]);
      assert.match(findings[0].message, problem);
      assert.equal(box.read(`${state}/${name}`), text);
    }
    assert.deepEqual(listState(), before);
  }

  const snapshots = ".cache/tmux-claude-resurrect/snapshots";
  box.write(`${snapshots}/snapshot-20260101-000000.json`, '{"cut');
  box.write(`${snapshots}/snapshot-20260102-000000.json`, '{"version": 99}');
  const sample = readFileSync(join(ROOT, "tests/samples/stored/export-1.md"), "utf8");
  box.write(".claude/History/app/sound.md", sample);
  box.write(".claude/History/app/mine.md", "# My own notes");
  box.write(".claude/History/app/cut.md", sample.slice(0, 80));
  box.write(".claude/History/app/later.md", sample.replace('"version":1', '"version":99'));
  const { stdout } = await box.run(["claude-kit", "doctor"]);
  assert.match(stdout, /^! stores .*20260101-000000\.json: .*damaged/m);
  assert.match(stdout, /^! stores .*20260102-000000\.json: .*version 99/m);
  assert.match(stdout, /^! history .*cut\.md: it is damaged/m);
  assert.match(stdout, /^! history .*later\.md: a newer/m);
  assert.doesNotMatch(stdout, /sound\.md|mine\.md/);
});

test("config gives each setting's line, or says that it is the default", async () => {
  await using box = await sandbox();
  box.write(
    ".config/claude-tmux/config.jsonc",
    '{\r\n"Alerts": {"tmux": false},\r\n"projects": {"a.b": {\r\n"backlog": {"Test": "make"}}}}',
  );
  const items = JSON.parse(await box.ok(["claude-kit", "config", "--json"]));
  const of = (wanted) =>
    items.filter(({ key }) => key === wanted).map(({ value, from }) => `${value} ${from.replace(/.*\//, "")}`).join();
  assert.deepEqual(["alerts.tmux", "alerts.desktop", "projects.a.b.backlog.test", "CLAUDE_TMUX_DOCKER"].map(of), [
    "false config.jsonc:2",
    "true default",
    "make config.jsonc:4",
    "0 environment",
  ]);
});

for (const shell of ["bash", "zsh", "fish"]) {
  test(`${shell} completes projects, commands and flags`, { skip: !findProgram(shell) }, async () => {
    await using box = await sandbox();
    box.mkdir("my $(touch ran) app");
    const load = shell === "fish"
      ? "claude-kit completions fish | source"
      : `eval "$(claude-kit completions ${shell})"`;
    const terminal = await box.terminal(
      `env PS1='ready> ' ${{ bash: "bash --norc", zsh: "zsh -f", fish: "fish -N" }[shell]}`,
    );
    await terminal.sees(/>/);
    await terminal.keys(`${load}; echo load''ed`, "Enter");
    await terminal.sees(/^loaded/m);
    await terminal.keys("claude-launch --dry", "Tab");
    await terminal.sees(/--dry-run/);
    await terminal.keys("my", "Tab");
    await terminal.sees(/touch.* app/);
    await terminal.keys("Enter");
    await terminal.sees(/^my \$\(touch ran\) app: would run/m);
    await terminal.keys("claude-kit unw", "Tab");
    await terminal.sees(/claude-kit unwire/);
    await terminal.keys("claw", "Tab");
    await terminal.sees(/claude-kit unwire clawband/);
    assert.equal(box.read("ran"), undefined);
  });
}

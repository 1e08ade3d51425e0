import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { test } from "node:test";
import { findProgram } from "../../lib/basics/programs.ts";
import { MANUAL } from "../support/events.ts";
import { sandbox, until } from "../support/sandbox.ts";

const wire = (box, ...words) => box.ok(["claude-kit", "wire", ...words, "--yes"]);
const unwire = (box, ...words) => box.ok(["claude-kit", "unwire", ...words, "--yes"]);

test("launches take turns at LCM and do not wait for it; the config keeps its comments and spelling", async () => {
  await using box = await sandbox();
  assert.match(await box.fails(["claude-kit", "wire", "lcm"]), /not downloaded for you \(npm install/);
  const config = '{\n  // Mine\n  "warm_up": [\n    "true"\n  ]\n}\n';
  box.write(".config/claude-tmux/config.jsonc", config);
  const calls = box.fake(
    "lcm",
    "mkdir ~/busy || touch ~/overlap; until [ -e ~/go ]; do sleep 0.05; done; rmdir ~/busy",
  );
  box.fake("specstory");
  for (const name of ["lcm", "specstory"]) await wire(box, name);
  assert.match(await wire(box, "lcm"), /wired already/);
  assert.match(await box.ok(["claude-kit", "config"]), /^history.exporter +\S+:\d +"specstory"/m);
  for (const name of ["a", "b"]) await box.launch(name);
  box.write("go", "");
  await until("both have caught up", () => calls().length === 2);
  assert.deepEqual([calls(), box.read("overlap")], [["import", "import"], undefined]);
  for (const name of ["lcm", "specstory"]) await unwire(box, name);
  assert.equal(box.read(".config/claude-tmux/config.jsonc"), config);
});

test("Claude Code runs the hooks of RTK and clawband, in either order of wiring", async () => {
  await using box = await sandbox();
  const before = box.read(".claude/settings.json");
  box.fake("rtk", "exit 1");
  assert.match(await box.fails(["claude-kit", "wire", "rtk", "--yes"]), /not Rust Token Killer/);
  const rtk = box.fake("rtk");
  box.write(".claude/hooks/clawband", '#!/bin/sh\necho "$RTK_ENABLED" > ~/guarded\n', 0o755);
  await wire(box, "clawband");
  assert.match((await box.run(["claude-kit", "wire", "rtk", "--yes"])).stderr, /refuses the git commands/);
  await box.say(await box.launch("app", ...MANUAL), "MOCK_BASH echo hi");
  assert.deepEqual([box.read("guarded"), rtk().at(-1)], ["1\n", "hook claude"]);
  for (const name of ["clawband", "rtk"]) await unwire(box, name);
  assert.equal(box.read(".claude/settings.json"), before);
});

test("sqz wraps one MCP server, once, if it has a proxy, and unwraps it", async () => {
  await using box = await sandbox();
  await box.ok(["claude", "mcp", "add", "--scope", "user", "hub", "-e", "A=1", "--", "sh", "-c", "exit"]);
  const server = () => JSON.parse(box.read(".claude.json")).mcpServers.hub;
  const before = server();
  box.fake("sqz-mcp", "exec cat");
  assert.match(await box.fails(["claude-kit", "wire", "sqz", "hub", "--yes"]), /no proxy mode/);
  box.fake("sqz-mcp", 'shift 2; exec "$@"');
  assert.match(await box.fails(["claude-kit", "wire", "sqz", "hubb"]), /did you mean "hub"/);
  for (const _ of [1, 2]) await wire(box, "sqz", "hub");
  assert.match(await box.ok(["claude", "mcp", "get", "hub"]), /Command: sqz-mcp\s+Args: proxy -- sh -c exit\n/);
  box.write(".claude.json", box.read(".claude.json").replace('"A": "1"', '"A": "2"'));
  await unwire(box, "sqz", "hub");
  assert.deepEqual(server(), { ...before, env: { A: "2" } });
});

test("compact-plus is installed by Claude Code, with a cheap backend and no fallback", async () => {
  await using box = await sandbox();
  box.fake("jq");
  box.write("market/.claude-plugin/plugin.json", { name: "compact-plus" });
  box.write("market/.claude-plugin/marketplace.json", {
    name: "compact-plus",
    owner: { name: "x" },
    plugins: [{ name: "compact-plus", source: "./" }],
  });
  const { stderr } = await box.run(["claude-kit", "wire", "compact-plus", box.path("market"), "--yes"]);
  assert.match(stderr, /to OpenAI, through "codex exec"/);
  const { env, enabledPlugins } = JSON.parse(box.read(".claude/settings.json"));
  assert.deepEqual(
    [/haiku/.test(env.COMPACT_PLUS_PRIMARY_BACKEND), env.COMPACT_PLUS_FALLBACK_BACKEND, enabledPlugins],
    [true, "", { "compact-plus@compact-plus": true }],
  );
  assert.match(await wire(box, "compact-plus"), /wired already/);
  await unwire(box, "compact-plus");
  assert.doesNotMatch(box.read(".claude/settings.json") + await box.ok(["claude", "plugin", "list"]), /compact.plus/i);
});

test(
  "the real Starship draws the status line from the starter config",
  { skip: !findProgram("starship") },
  async () => {
    await using box = await sandbox();
    symlinkSync(findProgram("starship"), box.path("../bin/starship"));
    await wire(box, "starship");
    await box.sees((await box.converse("app")).pane, /ctx +\d+% opus [\d.]+ .*app/);
    await unwire(box, "starship");
    assert.deepEqual([box.read(".claude/starship.toml"), JSON.parse(box.read(".claude/settings.json")).statusLine], [
      undefined,
      undefined,
    ]);
  },
);

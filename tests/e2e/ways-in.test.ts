import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { COMMANDS, HOOKS } from "../../lib/basics/manifest.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { checkout } from "../support/checkout.ts";
import { ROOT, runtimeCommand } from "../support/programs.ts";
import { startRegistry } from "../support/registry.ts";
import { sandbox, until } from "../support/sandbox.ts";
import { untilBuilt } from "../support/sandbox/wait.ts";

const sourceOf = (name) => join(ROOT, HOOKS.includes(name) ? "hooks" : "scripts", `${name}.ts`);

/** A repository whose own settings would break a script that read them. */
function hostile(box) {
  box.write("repo/bunfig.toml", 'preload = ["./trap.js"]');
  box.write("repo/trap.js", "process.exit(9)");
  box.write("repo/.env", "XDG_CONFIG_HOME=/nowhere");
  box.write("repo/deno.json", "{ broken");
  box.write("repo/package.json", '{"type": "commonjs"}');
  box.configure({ sessionPrefix: "x-" });
  return { cwd: box.path("repo") };
}

/** The main job, with whatever commands are on the PATH. */
async function restoresAfterCrash(box) {
  const { id } = await box.converse("app");
  await until("the hook has run", () => box.record(id).tracked);
  await box.killServer();
  assert.match(await box.ok(["claude-restore"]), new RegExp(`${id.slice(0, 8)} +restored`));
}

test("each script answers --help when copied alone or linked, inside any repository", async () => {
  await using box = await sandbox({ install: false });
  const inRepo = hostile(box);
  const hooks = box.mkdir(".claude/hooks");
  for (const name of [...COMMANDS, ...HOOKS]) {
    const path = join(hooks, name);
    for (
      const put of [
        () => fs.copyFileSync(join(ROOT, `dist/${name}.js`), path),
        () => fs.symlinkSync(sourceOf(name), path),
      ]
    ) {
      put();
      assert.match(await box.ok([path, "--help"], inRepo), new RegExp(`^Usage: ${name}`));
      if (name === "claude-launch") assert.match(await box.ok([path, "--dry-run"], inRepo), /x-main/);
      fs.unlinkSync(path);
    }
  }
  assert.match(await box.ok([...runtimeCommand(process.execPath, sourceOf("claude-launch")), "--dry-run"]), /x-main/);
});

test(
  "a package from npm pack, or from a git URL, puts every command on the PATH",
  { skip: !findProgram("npm") },
  async () => {
    using registry = await startRegistry();
    for (const how of ["pack", "git"]) {
      await using box = await sandbox({ install: false });
      const clone = await checkout(box, "../clone");
      const manifest = JSON.parse(fs.readFileSync(join(clone, "package.json"), "utf8"));
      const env = {
        PATH: `${box.env.PATH}:${process.env.PATH}`,
        npm_config_registry: registry.url,
        npm_config_audit: "false",
        npm_config_update_notifier: "false",
      };
      const npm = (...args) => box.ok(["npm", ...args], { env });
      const packed = how === "pack" && (await npm("pack", "--silent", clone)).trim();
      await npm("install", "--global", "--prefix", box.path(".local"), packed ? `./${packed}` : `git+file://${clone}`);
      fs.rmSync(clone, { recursive: true });
      const inRepo = hostile(box);
      for (const name of COMMANDS) {
        assert.equal(
          await box.ok([name, "--version"], inRepo),
          `${name} ${manifest.version}\n`,
        );
      }
      await box.ok(["claude-kit", "install", "--yes"]);
      await restoresAfterCrash(box);
      await box.ok(["claude-kit", "uninstall", "--yes"]);
      assert.equal(fs.readdirSync(box.path(".local/bin")).length, COMMANDS.length);
    }
  },
);

test("loaded as TPM loads it, a fresh clone binds its keys and, if asked to, installs itself", async () => {
  await using box = await sandbox({ install: false });
  const clone = await checkout(box, ".tmux/plugins/claude-tmux-kit");
  box.write(
    ".tmux.conf",
    `set -g @claude-install on\nrun 'for file in ${clone}/*.tmux; do $file >/dev/null 2>&1; done'\n`,
  );
  await box.shell("", "new-session");
  assert.match(await box.tmux("list-keys", "-T", "prefix", "C"), /switch/);
  await untilBuilt(
    "it has installed itself",
    () => /^Installed$/m.test(box.read(".local/state/claude-tmux/plugin.log") ?? ""),
  );
  await restoresAfterCrash(box);
});

test("as a Claude Code plugin it brings hooks, skills, agents and commands, and never fires twice", async () => {
  await using box = await sandbox({ install: false });
  const clone = await checkout(box, "clone");
  for (const name of ["plugin", "marketplace"]) {
    await box.ok(["claude", "plugin", "validate", `${clone}/.claude-plugin/${name}.json`]);
  }
  await box.ok(["claude", "plugin", "marketplace", "add", clone]);
  await box.ok(["claude", "plugin", "install", "tmux-kit@claude-tmux-kit"]);
  box.addSettings({ permissions: { allow: ["Bash"] } });
  const pane = await box.shell("app", "new-session");
  // From here on the test has the commands too, but the pane has not.
  box.env.PATH += `:${clone}/bin`;
  const row = await box.byHand(pane, "claude --permission-mode manual");
  await box.say(row, "MOCK_BASH claude-kit doctor > ~/doctor");
  assert.match(box.read("doctor"), /✓ hooks +from the plugin/);
  for (const name of ["backlog", "claude-recall", "backlog-coder"]) {
    assert.match(box.api.turns[0].history, new RegExp(`tmux-kit:${name}\\b`));
  }
  await until("the hook has run", () => box.record(row.id).tracked);
  const count = (event) => (box.read(".claude-tmux/hook.log") ?? "").split(`: ${event} `).length - 1;
  await until("the turn is logged", () => count("Stop") === 1);

  await box.ok([join(ROOT, "dist/claude-kit.js"), "install", "--yes"]);
  await box.killServer();
  await box.ok(["claude-restore"]);
  await box.say(await box.row({ id: row.id, state: "finished" }), "again");
  await until("the second turn is logged", () => count("Stop") >= 2);
  assert.deepEqual([count("SessionStart"), count("UserPromptSubmit")], [2, 2]);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { findProgram } from "../../lib/basics/programs.ts";
import { IS_OLDER_CLAUDE } from "../support/programs.ts";
import { sandbox } from "../support/sandbox.ts";

for (const name of ["bash", "zsh", "fish"]) {
  const shell = findProgram(name);
  test(`with ${name}, Claude gets its exact arguments and directory`, { skip: !shell }, async () => {
    await using box = await sandbox();
    // Without these, a first start asks questions or begins a long job.
    box.write(".zshrc", "");
    box.mkdir(".local/share/fish/generated_completions", ".cache/fish/generated_completions");
    box.write(".tmux.conf", `set -g default-shell ${shell}\nset -g base-index 1\nset -g pane-base-index 1\n`);
    // Older versions of Claude Code cannot start in a directory with a backslash.
    const dir = `it's $5 "a" #{day} ${IS_OLDER_CLAUDE ? "x" : "\\"}`;
    const pane = await box.shell("", "new-session", "-s", "a $b");
    box.mkdir(dir);
    box.write("run", `cd "$HOME"/it*; exec claude --append-system-prompt 'a "b" $c \\ (d);'`);
    const first = await box.byHand(pane, "sh ~/run");
    await box.say(first, "hello");
    const check = async (...command) => {
      assert.match(await box.ok(command), / restored\n$/);
      const row = await box.row({ id: first.id });
      assert.deepEqual([row.address, box.registered()[0].cwd], ["a $b:1.1", box.path(dir)]);
      assert.deepEqual(box.argv(row.pid).slice(-2), ["--append-system-prompt", 'a "b" $c \\ (d);']);
    };

    // First typed into the shell that survived, then in a new server.
    await box.ok(["claude-snapshot", "save"]);
    await box.kill(first.pid);
    await check("claude-restore");
    await box.ok(["claude-keep", "add", first.id, "--no-rc"]);
    for (const command of [["claude-restore"], ["claude-snapshot", "restore"], ["claude-keep", "restore"]]) {
      await box.killServer();
      await check(...command);
    }
  });
}

import assert from "node:assert/strict";
import { test } from "node:test";
import { findProgram } from "../../lib/basics/programs.ts";
import { IS_OLDER_CLAUDE } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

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

/** Each shell's start-up file, and the line in it that chooses vi's keys. */
const BINDINGS = {
  bash: { file: ".inputrc", vi: "set editing-mode vi" },
  zsh: { file: ".zshrc", vi: "bindkey -v" },
  fish: { file: ".config/fish/config.fish", vi: "fish_vi_key_bindings" },
};

/** A lost conversation whose pane now has a new shell, which has read these lines. */
async function loseToShell(box, name, lines) {
  const row = await box.converse("app");
  box.write(BINDINGS[name].file, `${lines}\n`);
  box.mkdir(".local/share/fish/generated_completions", ".cache/fish/generated_completions");
  await box.kill(row.pid);
  await box.tmux("respawn-pane", "-k", "-t", row.pane, findProgram(name), "-i");
  await box.sees(row.pane, /[$%>#] *$/m);
  return row;
}

for (const [name, { vi }] of Object.entries(BINDINGS)) {
  test(
    `with ${name} in vi's command mode, Claude comes back and nothing else runs`,
    { skip: !findProgram(name) },
    async () => {
      await using box = await sandbox();
      const { id, pane } = await loseToShell(box, name, vi);
      // A search of the history for our command would find this line.
      await box.type(pane, "echo once >> ~/ran; : /bin/sh");
      await until("it has run", () => box.read("ran"));
      await box.tmux("send-keys", "-t", pane, "Escape");
      assert.match(await box.ok(["claude-restore"]), / restored\n$/);
      await box.row({ id, state: "finished" });
      assert.equal(box.read("ran"), "once\n");
    },
  );
}

test("a line that the shell's bindings have changed is never run, and Claude comes back in another pane", async () => {
  await using box = await sandbox();
  const { id, pane } = await loseToShell(box, "bash", '"/": "; touch ran; "');
  await box.ok(["claude-restore"]);
  assert.notEqual((await box.row({ id, state: "finished" })).pane, pane);
  await box.sees(pane, /touch ran.*\^C/s);
  assert.deepEqual([box.read("ran"), box.read("app/ran")], [undefined, undefined]);
});

test("a shell that binds Enter to something else is named, and the next try uses another pane", async () => {
  await using box = await sandbox();
  const { id, pane } = await loseToShell(box, "bash", '"\\C-m": end-of-line');
  const { code, stdout, stderr } = await box.run(["claude-restore"]);
  assert.equal(code, 1);
  assert.match(stdout + stderr, /your shell binds Enter/);
  await box.ok(["claude-restore"]);
  assert.notEqual((await box.row({ id, state: "finished" })).pane, pane);
});

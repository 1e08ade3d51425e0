import assert from "node:assert/strict";
import { test } from "node:test";
import { findTmux } from "../../lib/adapters/tmux/tmux.ts";
import { sandbox, until } from "../support/sandbox.ts";

const ENSURE = ["ensure-session", "app", "--prompt"];

function bindKeys(box, ...blocks) {
  const bindings = blocks.map(([context, bindings]) => ({ context, bindings }));
  box.write(".claude/keybindings.json", { bindings });
}

test("with Enter bound to a new line, a prompt is submitted in vim's normal mode and in screen-reader mode", async () => {
  await using box = await sandbox();
  bindKeys(box, ["Chat", { enter: "chat:newline" }]);
  box.write(".claude/commands/errand.md", "Work through <$ARGUMENTS>");
  const [vim] = await Promise.all([
    box.launch("vim", "--", "--settings", '{"editorMode":"vim"}'),
    box.launch("reader", "--", "--ax-screen-reader"),
  ]);
  await box.sees(vim.pane, /INSERT/);
  await box.tmux("send-keys", "-t", vim.pane, "Escape");
  await until("it is in normal mode", async () => !/INSERT/.test(await box.screen(vim.pane)));
  const output = await box.ok(["ensure-session", "vim", "reader", "--prompt", "/errand the list"]);
  assert.equal(output, "vim: prompt delivered\nreader: prompt delivered\n");
  await until("each has had it once", () => box.api.count("Work through <the list>") === 2);
});

test("a prompt that no key submits fails, names keybindings.json, and is delivered by a retry", async () => {
  await using box = await sandbox();
  const noKeys = ["Chat", { enter: "chat:newline", "ctrl+x enter": null }];
  // This context is not in force, so Enter only seems to submit.
  bindKeys(box, noKeys, ["Task", { enter: "chat:submit" }]);
  await box.launch("app");
  const ensure = [...ENSURE, "my errand"];
  assert.match(await box.fails(ensure), /"enter" did not submit the text, which was taken out.*keybindings\.json/);
  bindKeys(box, noKeys);
  assert.match(await box.fails(ensure), /nothing was typed.*"chat:submit" in ~\/\.claude\/keybindings\.json/);
  assert.equal(box.api.turns.length, 0);

  bindKeys(box, noKeys, ["Chat", { "meta+enter": "chat:submit" }]);
  await until("Claude has read the file", async () => (await box.run(ensure)).stdout === "app: prompt delivered\n");
  await until("the model has it once", () => box.api.count("my errand") === 1);
});

test("a new conversation gets its prompt with no key at all, and neither a restore nor a later run repeats it", async () => {
  await using box = await sandbox();
  bindKeys(box, ["Chat", { enter: "chat:newline", "ctrl+x enter": null }]);
  box.mkdir("app");
  // Without the kit's care, this word would open Claude Code's list of agents.
  const ensure = [...ENSURE, "agents", "--", "--add-dir", box.mkdir("other")];
  assert.match(await box.ok(ensure), /prompt delivered/);
  const { id } = await box.row({ state: "finished" });
  await until("the turn is on disk", () => box.transcript(id).includes("turn_duration"));
  await box.ok(["sh", "-c", "rm .local/state/claude-tmux/prompted/*"]);
  assert.equal(await box.ok(ensure), "");

  await box.killServer();
  await box.ok(["claude-restore"]);
  const { pid } = await box.row({ id, state: "finished" });
  assert.doesNotMatch(box.argv(pid).join(" "), /agents/);
  assert.deepEqual(box.api.turns.map(({ texts }) => texts.includes(" agents")), [true]);
});

test("if tmux stops answering after the paste, the transcript decides, and the prompt is not sent again", async () => {
  await using box = await sandbox();
  await box.launch("app");
  // The call that sends the key takes effect, and then dies without an answer.
  const sendsKey = `*paste-buffer*) ${findTmux()} "$@" && case "$*" in *" -p -b"*) ;; *) kill -9 $$ ;; esac`;
  box.fake("tmux", `case "$*" in ${sendsKey} ;; *) exec ${findTmux()} "$@" ;; esac`);
  const { code, stdout, stderr } = await box.run([...ENSURE, "my errand"]);
  assert.deepEqual([code, stdout], [0, "app: prompt delivered\n"]);
  assert.match(stderr, /After the paste, tmux stopped answering/);
  assert.equal(await box.ok([...ENSURE, "my errand"]), "");
  await until("the model has it once", () => box.api.count("my errand") === 1);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { stillHolds } from "../../lib/adapters/claude/input-box.ts";
import { submitKeysIn } from "../../lib/adapters/claude/key-bindings.ts";
import { endsWithPrompt, promptArguments } from "../../lib/adapters/claude/prompt-argument.ts";
import { parseCommandLine } from "../../lib/rules/claude-args.ts";

const fileOf = (bindings, context = "Chat") => JSON.stringify({ bindings: [{ context, bindings }] });
const NO_DEFAULTS = { enter: "chat:newline", "ctrl+x enter": null };

test("the submit key is Enter, unless keybindings.json gives Enter another use", () => {
  const cases = [
    [undefined, ["enter"]],
    ["{ not JSON", ["enter"]],
    [JSON.stringify({ bindings: [{ context: "Chat", bindings: NO_DEFAULTS }, { other: 1 }] }), ["enter"]],
    [fileOf({ "ctrl+s": "chat:submit" }), ["enter"]],
    [fileOf({ enter: "autocomplete:accept" }, "Autocomplete"), ["enter"]],
    [fileOf({ enter: "chat:newline" }), ["ctrl+x enter"]],
    [fileOf({ enter: "app:toggleTodos" }, "Global"), ["ctrl+x enter"]],
    [fileOf({ "enter enter": "chat:submit" }), ["ctrl+x enter"]],
    [fileOf({ Return: "chat:newline", "Meta+Return": "chat:submit" }), ["ctrl+x enter", "alt+enter"]],
    [fileOf({ ...NO_DEFAULTS, "ctrl+s": "chat:submit", "ctrl+s x": "chat:stash" }), []],
    [fileOf({ ...NO_DEFAULTS, y: "chat:submit", "ctrl+c": "chat:submit", "ctrl+f5": "chat:submit" }), []],
    [fileOf({ ...NO_DEFAULTS, "ctrl+enter": "chat:sendNow" }), []],
  ];
  for (const [file, names] of cases) assert.deepEqual(submitKeysIn(file).map(({ name }) => name), names, file);
});

test("a key is sent in the form that Claude Code reads in any terminal", () => {
  const cases = { "shift+enter": "\x1b[13;2u", "ctrl+j": "\x1b[106;5u", "ctrl+k s": "\x1b[107;5us" };
  for (const [name, bytes] of Object.entries(cases)) {
    assert.deepEqual(submitKeysIn(fileOf({ ...NO_DEFAULTS, [name]: "chat:submit" })), [{ name, bytes }]);
  }
});

test("a box still holds the text after a line break, but not once a stashed draft is back", () => {
  assert.ok(stillHolds("my errand\n", "my errand"));
  assert.ok(stillHolds("two\n  three\n", "one\n  two\n  three"));
  assert.ok(!stillHolds("errand", "my errand"));
  assert.ok(!stillHolds("", "my errand"));
});

test("a prompt as an argument is never an option or a subcommand, and is not kept for a later start", () => {
  for (const prompt of ["update", "--version", "-p x", "--dangerously-skip-permissions"]) {
    assert.deepEqual(promptArguments(prompt), ["--", ` ${prompt}`]);
    const { options, permissionMode, interactive } = parseCommandLine(["--add-dir", "a", ...promptArguments(prompt)]);
    assert.deepEqual([options, permissionMode, interactive], [["--add-dir", "a"], undefined, true]);
  }
  assert.deepEqual(promptArguments("\n/errand now\0"), ["--", "/errand now"]);
  assert.equal(promptArguments("word ".repeat(4000)), undefined);
});

test("a command line shows its prompt, also as ps splits it", () => {
  assert.ok(endsWithPrompt(["claude", "--", " my errand"], "my errand"));
  assert.ok(endsWithPrompt(["claude", "--", "", "my", "errand"], "my errand"));
  assert.ok(!endsWithPrompt(["claude", "--", " my errand"], "errand"));
  assert.ok(!endsWithPrompt(["claude", "-n", "errand"], "errand"));
});

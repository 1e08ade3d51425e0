import assert from "node:assert/strict";
import { test } from "node:test";
import { chooseAccount } from "../../lib/rules/choose-account.ts";
import { startStep } from "../../lib/rules/plan.ts";
import { chooseCommand, planRecipe } from "../../lib/rules/recipe.ts";
import { addedLimits, sandboxNamedIn } from "../../lib/rules/sandboxes.ts";
import { passingArguments, wordsAddedByCommand, wordsAddedByScript } from "../../lib/rules/wrappers.ts";
import { aConversation } from "../support/world.ts";

const BYPASS = "--dangerously-skip-permissions";
const LOST = { ended: { how: "lost", reason: "killed", at: 0 } };
const CLOSED = { ended: { how: "closed", reason: "exited", at: 0 } };
const inMode = (value) => ({ permissionMode: { value, offset: 0 } });

function plan(record, facts = {}, revival = {}) {
  const conversation = aConversation({ ...LOST, ...record });
  const step = startStep({ conversation, ...revival }, { id: "first", fresh: false });
  const variables = { env: {}, inherited: "all", owner: "record", notes: [], expected: [] };
  return planRecipe(step, { runs: ["claude"], path: "", script: "", added: [], missingFiles: [], variables, ...facts });
}

test("a confined conversation starts only in a sandbox or, with --anyway, without bypass mode", () => {
  const confined = { confinedBy: "bwrap", ...inMode("bypassPermissions") };
  assert.match(plan(confined).reason, /sandbox \(bwrap\), and the "command" setting/);
  assert.match(plan(confined, { command: ["direnv", "exec", ".", "claude"] }).reason, /names none/);
  assert.ok(plan(confined, { command: ["bwrap", "claude"] }).args.includes(BYPASS));
  assert.ok(plan(confined, { script: '#!/bin/sh\nexec firejail claude "$@"' }).args.includes(BYPASS));
  assert.deepEqual(plan(confined, {}, { anyway: true }).args, ["--resume", "first", "--permission-mode", "default"]);
});

test("a file that has gone stops the start, and --anyway leaves out its option and bypass mode", () => {
  const record = { options: ["--settings", "/gone.json", "--verbose"], ...inMode("bypassPermissions") };
  const facts = { missingFiles: [{ option: "--settings", path: "/gone.json" }] };
  assert.match(plan(record, facts).reason, /--settings file \/gone.json is gone/);
  assert.deepEqual(plan(record, facts, { anyway: true }).args.slice(2), ["--permission-mode", "default", "--verbose"]);
});

test("an option that ps left in doubt stops the start only if it may be a restriction", () => {
  const restricted = { unreadOptions: ["--append-system-prompt", "--verbose"], ...inMode("bypassPermissions") };
  assert.match(plan(restricted).reason, /may have had --append-system-prompt, which ps/);
  assert.deepEqual(plan(restricted, {}, { anyway: true }).args.slice(2), ["--permission-mode", "default"]);
  assert.deepEqual(plan({ unreadOptions: ["--verbose"] }).recipe.notes, ["without --verbose, which it may have had"]);
  assert.equal(plan({ unreadOptions: ["--permission-mode"] }).kind, "offer");
  assert.equal(plan({ unreadOptions: ["--permission-mode"], ...inMode("plan") }).kind, "start");
});

test("a wrapper's options are not given again, and it may not turn bypass mode back on", () => {
  assert.deepEqual(plan({ options: ["--verbose", "--model", "a"] }, { added: ["--verbose"] }).args.slice(2), [
    "--model",
    "a",
  ]);
  assert.match(plan(inMode("plan"), { added: [BYPASS] }).reason, /wrapper would turn on bypass mode/);
});

test("--anyway says when a wrapper brings bypass mode back, and refuses that where a sandbox is lost", () => {
  const started = plan(inMode("plan"), { added: [BYPASS] }, { anyway: true });
  assert.deepEqual(started.recipe.notes, ["in bypass mode, if its wrapper still turns that on"]);
  const confined = { confinedBy: "bwrap", ...inMode("bypassPermissions") };
  assert.throws(() => plan(confined, { added: [BYPASS] }, { anyway: true }), /without the limits that it had/);
});

test("an alias that added bypass mode to the last process may not turn it back on", () => {
  const shell = { command: ["zsh", "-lic", "claude"] };
  const direnv = { command: ["direnv", "exec", ".", "claude"] };
  const launched = { startedByKit: true, ...inMode("plan") };
  const cases = [
    [{ ...launched, bypassFlags: 1 }, shell, "offer"],
    [{ ...launched, bypassFlags: 2, gaveBypass: true }, shell, "offer"],
    [{ ...launched, bypassFlags: 1, gaveBypass: true }, shell, "start"],
    [{ ...launched, bypassFlags: 1, ...inMode("bypassPermissions") }, shell, "start"],
    [{ ...inMode("plan"), bypassFlags: 1 }, shell, "offer"],
    [{ ...inMode("plan"), bypassFlags: 1 }, direnv, "start"],
    [{ ...inMode("plan"), bypassFlags: 1 }, {}, "start"],
  ];
  for (const [record, facts, kind] of cases) {
    assert.equal(plan(record, facts).kind, kind, JSON.stringify([record, facts]));
  }
});

test("a lost conversation keeps its command, and a closed one is launched with today's", () => {
  const chosen = (record, revival = {}) =>
    chooseCommand({ conversation: aConversation({ command: ["old"], ...record }), ...revival }, ["new"]);
  assert.deepEqual(chosen(LOST, { launchedBy: "person" }), ["old"]);
  assert.deepEqual(chosen(LOST, { anyway: true }), ["new"]);
  assert.deepEqual(chosen({ ...LOST, command: undefined }), ["new"]);
  assert.deepEqual(chosen(CLOSED, { launchedBy: "person" }), ["new"]);
});

test("the options that a wrapper adds are read only where they are certain", () => {
  const cases = [
    ['#!/bin/sh\n# "$@"\nexec /opt/claude --add-dir ~/notes \\\n  "$@" --verbose', "--add-dir /h/notes --verbose"],
    ['cd /x && exec "$REAL" --model "$MODEL" "$@"', "--model opus"],
    ["command claude --verbose $argv", "--verbose"],
    ['if a; then claude --ide "$@"\nelse claude "$@"; fi', ""],
  ];
  for (const [script, words] of cases) {
    assert.equal(wordsAddedByScript(script, { HOME: "/h", MODEL: "opus" }).join(" "), words, script);
  }
  assert.deepEqual(wordsAddedByCommand(["bwrap", "--bind", "/", "/", "claude", "--ide"], {}), ["--ide"]);
  assert.deepEqual(wordsAddedByCommand(["zsh", "-lic", `claude ${BYPASS}`], {}), [BYPASS]);
});

test("a shell in the command passes Claude's arguments on", () => {
  assert.deepEqual(passingArguments(["zsh", "-lic", "claude"]), ["zsh", "-lic", 'claude "$@"', "claude"]);
  assert.deepEqual(passingArguments(["fish", "-c", "claude"]), ["fish", "-c", "claude $argv", "--"]);
  assert.deepEqual(passingArguments(["fish", "--command", "claude"]), ["fish", "--command", "claude $argv", "--"]);
  const scripts = [
    'claude "$@"; exec bash',
    'cd ~/claude && start-it "$@"',
    'nvm use 22 && claude --name "a;b" 2>&1 "$@" || read',
    'start-it "$@";\n',
  ];
  for (const script of scripts) assert.equal(passingArguments(["sh", "-c", script.replace(' "$@"', "")])[2], script);
  assert.deepEqual(passingArguments(["direnv", "exec", ".", "claude"]), ["direnv", "exec", ".", "claude"]);
});

test("a sandbox is known by its program or by its limits, and not by a comment", () => {
  assert.equal(sandboxNamedIn("/usr/bin/bwrap --ro-bind / / claude"), "bwrap");
  assert.equal(sandboxNamedIn("# was: bwrap\nclaude --add-dir my-docker-files"), undefined);
  assert.equal(addedLimits({ mounts: "2", network: "1" }, { mounts: "1", network: "1" }), "its own mounts");
  assert.equal(addedLimits({ mounts: "2" }, { mounts: undefined }), undefined);
});

test("the account is the flag's, the setting's, the shell's or the last one, in that order", () => {
  const names = ["flag", "setting", "variable", "lastUsed"];
  const wishes = (from) => Object.fromEntries(names.slice(from).map((name) => [name, { account: name }]));
  const chosen = [0, 1, 2, 3, 4].map((from) => chooseAccount({ ...wishes(from), isInherited: false }).account);
  assert.deepEqual(chosen, [...names, undefined]);
  assert.equal(chooseAccount({ ...wishes(2), isInherited: true }).account, "lastUsed");
});

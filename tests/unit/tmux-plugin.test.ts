import assert from "node:assert/strict";
import { test } from "node:test";
import { findKeyProblems, isSameKey, KEY_OPTIONS, keysBoundIn, parseBindings } from "../../lib/rules/plugin-keys.ts";
import { planCount } from "../../scripts/tmux-plugin/count.ts";
import { parseRestoreDelayMs } from "../../scripts/tmux-plugin/options.ts";
import { withOurHook } from "../../scripts/tmux-plugin/wiring.ts";

test("our part of a hook is there once, however often it is wired or added to", () => {
  for (const theirs of ["", "a", "a; b", "a;", "a && b # c"]) {
    const once = withOurHook(theirs, "ours");
    assert.equal(withOurHook(once, "ours"), once);
    assert.equal(withOurHook(`${once}; more`, "moved").match(/ours|moved|more/g).join(), "moved,more");
  }
});

test("the restore delay is a duration or a number of seconds, and otherwise 2 s", () => {
  const cases = [["5", 5000], [".5", 500], ["0", 0], ["3s", 3000], ["1m30s", 90_000], ["", 2000], ["-1", 2000]];
  for (const [text, expected] of cases) assert.equal(parseRestoreDelayMs(text), expected, text);
});

test("a command that has lost a key is named, with what took it", () => {
  const ours = (key, command) => `bind-key    -T prefix ${key}   run-shell -b "#{@claude-plugin} ${command} x"`;
  const cases = [
    [{}, [ours("R", "pick")], []],
    [{ "@claude-restore-key": "R" }, [ours("R", "restore")], ["the snapshot picker loses R to @claude-restore-key"]],
    [{ "@claude-restore-key": "R", "@claude-resurrect-picker-key": "off" }, [ours("R", "restore")], []],
    [{ "@claude-switch-key": "x ^R" }, [ours("C-r", "switch")], ["restore loses C-r to @claude-switch-key"]],
    [
      { "@claude-switch-key": "#", "@claude-waiting-key": "#" },
      [ours("\\#", "goto-waiting")],
      ["the switcher loses # to @claude-waiting-key"],
    ],
    [{}, ["bind-key -r -T prefix W   resize-pane"], ["go-to-waiting loses W to another binding"]],
    [{ "@resurrect-save-script-path": "/x" }, ["bind-key -T prefix C-s run-shell /x"], []],
    [
      { "@resurrect-save-script-path": "/x", "@claude-save-key": "S" },
      [],
      ["@claude-save-key does nothing while tmux-resurrect is loaded"],
    ],
  ];
  const unset = Object.fromEntries(KEY_OPTIONS.map((name) => [name, ""]));
  for (const [options, lines, expected] of cases) {
    const problems = findKeyProblems({ ...unset, ...options }, parseBindings(lines.join("\n")));
    assert.deepEqual(problems.map(({ message }) => message), expected);
  }
});

test("a key is the same in each of tmux's spellings, and a letter's case matters", () => {
  const pairs = [["^R", "C-r"], ["c-R", "C-r"], ["f1", "F1"], ["m-x", "M-x"], ["r", "R"], ["M-x", "M-X"]];
  assert.deepEqual(pairs.map(([first, second]) => isSameKey(first, second)), [true, true, true, true, false, false]);
});

test("only the keys that a tmux.conf binds after the prefix count as the user's", () => {
  const config =
    "bind R x\n bind-key -r -N 'a b' \"C\" x\nbind -T prefix ^s x\nbind -n W x\nbind -T root Q x\n# bind Z x";
  assert.deepEqual(keysBoundIn(config), ["R", "C", "^s"]);
});

test("the count joins the status bar once, leaves it as it was, and yields to the user's own", () => {
  const before = { "status-left": "", "status-right": "%H:%M", "status-right-length": "40", "@claude-widened-to": "" };
  const after = { ...before, ...planCount(true, before) };
  assert.match(after["status-right"], /^#\{E:@claude-status\}.*%H:%M$/);
  assert.equal(after["status-right-length"], "60");
  assert.deepEqual([planCount(true, after), planCount(false, before)], [{}, {}]);
  assert.deepEqual({ ...after, ...planCount(false, after) }, before);
  assert.deepEqual(planCount(true, { ...before, "status-right": "#{E:@claude-status} %H:%M" }), {});
});

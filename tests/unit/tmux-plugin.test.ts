import assert from "node:assert/strict";
import { test } from "node:test";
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

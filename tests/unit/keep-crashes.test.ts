import assert from "node:assert/strict";
import { test } from "node:test";
import { crashWaitMs, hasLasted } from "../../scripts/keep/crashes.ts";

const MINUTE = 60_000;

test("the keeper waits 10 minutes after three short starts, and doubles the wait up to 4 hours", () => {
  const waits = [1, 2, 3, 4, 5, 7, 8, 2000].map((count) => crashWaitMs({ starts: { count, at: 0 } }, 0) / MINUTE);
  assert.deepEqual(waits, [0, 0, 10, 20, 40, 160, 240, 240]);
  assert.equal(crashWaitMs({ starts: { count: 3, at: MINUTE } }, 0), 0, "the clock was set back");
});

test("a start is no crash if it ran for 10 minutes, or if the user or a reboot ended it", () => {
  const ended = (reason, minutes) => ({ ended: { reason, at: minutes * MINUTE } });
  const cases = [
    ["killed at once", {}, ended("killed", 1), false],
    ["killed much later", {}, ended("killed", 11), true],
    ["left by /exit", {}, ended("exited", 1), true],
    ["its pane was closed", {}, ended("pane closed", 1), true],
    ["it failed, after an earlier /exit", { error: "no licence" }, ended("exited", 1), false],
    ["still running", {}, {}, true],
    ["never recorded", {}, undefined, false],
    ["started before the reboot", { at: -1 }, undefined, true],
  ];
  for (const [story, starts, record, expected] of cases) {
    assert.equal(hasLasted({ count: 1, at: 0, ...starts }, record, { now: 60 * MINUTE, bootedAt: 0 }), expected, story);
  }
});

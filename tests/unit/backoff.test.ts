import assert from "node:assert/strict";
import { test } from "node:test";
import { backoffLeftMs, backoffMs } from "../../lib/rules/backoff.ts";

const POLICY = { fromCount: 3, firstMs: 1000, maxMs: 5000 };

test("a back-off begins at its count, doubles with each failure, and stops at its maximum", () => {
  const cases = [[0, 0], [2, 0], [3, 1000], [4, 2000], [5, 4000], [6, 5000], [5000, 5000]];
  for (const [count, expected] of cases) assert.equal(backoffMs(count, POLICY), expected, `${count} failures`);
});

test("a back-off runs from the last failure, and ends if the clock is set back", () => {
  const cases = [
    ["just failed", { count: 4, now: 10_000 }, 2000],
    ["part of the way", { count: 4, now: 11_500 }, 500],
    ["at its end", { count: 4, now: 12_000 }, 0],
    ["long after", { count: 4, now: 99_000 }, 0],
    ["too few failures", { count: 2, now: 10_000 }, 0],
    ["the clock was set back", { count: 4, now: 9999 }, 0],
  ];
  for (const [what, { count, now }, expected] of cases) {
    assert.equal(backoffLeftMs({ count, at: 10_000 }, POLICY, now), expected, what);
  }
});

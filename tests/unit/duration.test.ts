import assert from "node:assert/strict";
import { test } from "node:test";
import { parseTimeoutMs } from "../../lib/basics/cli/arguments.ts";
import { UsageError } from "../../lib/basics/cli/errors.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, parseDurationMs } from "../../lib/rules/duration.ts";

test("a duration takes every unit, in short or long form and in any letter case", () => {
  const cases = [
    [["90s", "90 sec", "90secs", "90 seconds", "1.5m", "1m30s"], 90_000],
    [["5m", "5M", "5 min", "5mins", "5 Minutes", " 5m "], 5 * MINUTE_MS],
    [["1.5h", "1h30m", "1 hr 30 min", "1 hour 30 minutes", "30m1h"], 1.5 * HOUR_MS],
    [["2d", "2 days", "48hrs"], 2 * DAY_MS],
    [["1w", "1 week", "7d"], 7 * DAY_MS],
    [["0s", "0.0001s"], 0],
  ];
  for (const [texts, expected] of cases) {
    for (const text of texts) assert.equal(parseDurationMs(text), expected, text);
  }
});

test("text that is only partly a duration is refused", () => {
  const texts = ["", " ", "m", "5x", "5ms", "5 months", "-5m", "+5m", "1,5h", "1.h", "1e3s", "1h30", "5m ago", "in 5m"];
  for (const text of texts) assert.equal(parseDurationMs(text, MINUTE_MS), undefined, text);
});

test("a number with no unit is a duration only where the caller gives the unit", () => {
  const cases = [
    ["5", undefined, undefined],
    ["5", MINUTE_MS, 5 * MINUTE_MS],
    ["0.3", 1000, 300],
    ["0", 1000, 0],
    ["5s", MINUTE_MS, 5000],
  ];
  for (const [text, bareUnitMs, expected] of cases) assert.equal(parseDurationMs(text, bareUnitMs), expected, text);
});

test("--timeout takes seconds or a duration, and names any other value in a usage error", () => {
  const cases = [[undefined, 30_000], ["0", 0], ["0.3", 300], ["600", 600_000], ["5m", 300_000]];
  for (const [text, expected] of cases) assert.equal(parseTimeoutMs(text, 30), expected, text);
  for (const text of ["", "soon", "-1"]) {
    const namesValue = (error) => error instanceof UsageError && error.message.includes(`"${text}"`);
    assert.throws(() => parseTimeoutMs(text, 30), namesValue);
  }
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { failuresOf, rateSkip, readReport } from "../support/report.ts";

test("a report gives each test's title and result", () => {
  const xml = `<testsuite name="a.test.ts">
    <testcase name="a &amp; b" classname="a"></testcase>
    <testcase classname="a" name="it&apos;s skipped"><skipped/></testcase>
    <testcase name="broken"><failure message="no"/></testcase></testsuite>`;
  assert.deepEqual(readReport(xml), { passed: ["a & b"], skipped: ["it's skipped"], failed: ["broken"] });
});

test("each failed test is named, and a file that crashed or has no tests is one failure", () => {
  const empty = { passed: [], failed: [], skipped: [] };
  const cases = [
    [{ passed: ["a"] }, 0, []],
    [{ skipped: ["a"] }, 0, []],
    [{ passed: ["a"], failed: ["b", "c"] }, 1, ["b", "c"]],
    [{ passed: ["a"] }, 134, ["no test failed, but the exit status was 134"]],
    [{}, 0, ["it has no tests"]],
  ];
  for (const [report, exitCode, expected] of cases) {
    assert.deepEqual(failuresOf({ ...empty, ...report }, exitCode), expected);
  }
});

test("a skipped test is named, and fails CI unless the list gives its reason", () => {
  const cases = [
    ["fish completes projects", true, "linux", true],
    ["fish completes projects", false, "linux", false],
    ["the real Starship draws the line", true, "linux", false],
    ["systemd accepts the templates", true, "linux", true],
    ["systemd accepts the templates", true, "darwin", false],
    ["an upgrade from the first release keeps all", true, "linux", false],
  ];
  for (const [title, isCi, platform, expected] of cases) {
    const { fails, line } = rateSkip(title, { isCi, platform });
    assert.equal(fails, expected, `${title}, on ${platform}`);
    assert.ok(line.startsWith(`${title} (`));
  }
});

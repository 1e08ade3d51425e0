import assert from "node:assert/strict";
import { test } from "node:test";
import { HOUR_MS } from "../../lib/rules/duration.ts";
import { boundReached, parseUntil, runFor } from "../../scripts/backlog/run.ts";
import { verdictOnPullRequest } from "../../scripts/backlog/verdict.ts";

const NOW = new Date(2026, 2, 14, 22, 0).getTime();

test("--until takes every form of duration, and refuses what is neither a duration, a time nor a date", () => {
  const hours = { "1w": 168, "2 days": 48, "1h30m": 1.5, "1.5H": 1.5, "1800s": 0.5, "0m": 0 };
  for (const [text, wanted] of Object.entries(hours)) assert.equal(parseUntil(text, NOW), NOW + wanted * HOUR_MS, text);
  for (const text of ["", "-1h", "1y", "24:00", "2026-13-01", "tomorrow", `${"9".repeat(400)}d`]) {
    assert.throws(() => parseUntil(text, NOW), /--until takes/, text);
  }
});

test("a call joins a live run with the same bounds, and otherwise begins another unless it says --continue", () => {
  const live = { given: { maxItems: "2" }, taken: ["a"], dueAt: NOW };
  const lapsed = { ...live, dueAt: NOW - 2 * HOUR_MS };
  const ended = { ...live, ended: "it was stopped" };
  const kept = { project: "/app" };
  const cases = [
    ["no bounds", live, { given: {} }, "joins"],
    ["the same bounds", live, { given: { maxItems: "2" } }, "joins"],
    ["another maximum", live, { given: { maxItems: "3" } }, "begins"],
    ["a new deadline", live, { given: { until: "1h" } }, "begins"],
    ["a lapsed run", lapsed, { given: {} }, "begins"],
    ["a lapsed run that the timer keeps", { ...lapsed, kept }, { given: {} }, "joins"],
    ["an ended run", ended, { given: {} }, "begins"],
    ["an ended run, continued", ended, { given: {}, continues: true }, "joins"],
    ["no run, continued", undefined, { given: {}, continues: true }, "begins"],
  ];
  for (const [name, stored, request, wanted] of cases) {
    assert.equal(runFor(stored, request, NOW) === stored ? "joins" : "begins", wanted, name);
  }
  assert.equal(runFor({ ...live, kept }, { given: { maxItems: "3" } }, NOW).kept, kept);
});

test("a run takes no more items once it has had its maximum, or its time is up", () => {
  const run = { given: {}, taken: ["a", "b"], dueAt: NOW };
  const cases = [
    [{}, undefined],
    [{ given: { maxItems: "3" }, until: NOW + 1 }, undefined],
    [{ given: { maxItems: "2" } }, "it has had its 2 items"],
    [{ until: NOW }, "its time is up"],
  ];
  for (const [changes, wanted] of cases) assert.equal(boundReached({ ...run, ...changes }, NOW), wanted);
});

test("a pull request is ready only when its checks and reviews allow a merge of the commit that was pushed", () => {
  const clean = { state: "OPEN", headRefOid: "ours", mergeStateStatus: "CLEAN", latestReviews: [] };
  const record = { number: 1, url: "pull/1", reviewedAt: "2026-02-01" };
  const request = { state: "CHANGES_REQUESTED", body: "No", submittedAt: "2026-02-02", authorAssociation: "OWNER" };
  const run = (conclusion, day) => ({ name: "unit", workflowName: "CI", conclusion, startedAt: `2026-02-0${day}` });
  const cases = [
    [{}, "ready"],
    [{ state: "MERGED" }, "merged"],
    [{ state: "CLOSED" }, "closed"],
    [{ mergeStateStatus: "DIRTY" }, "failed"],
    [{ mergeStateStatus: "BLOCKED" }, "waiting"],
    [{ reviewDecision: "REVIEW_REQUIRED" }, "waiting"],
    [{ statusCheckRollup: [{ name: "lint", conclusion: "SKIPPED" }] }, "ready"],
    [{ statusCheckRollup: [{ context: "ci", state: "PENDING" }] }, "waiting"],
    [{ statusCheckRollup: [{ context: "ci", state: "ERROR" }] }, "failed"],
    [{ statusCheckRollup: [{ context: "ci", state: "ERROR" }], headRefOid: "theirs" }, "waiting"],
    [{ statusCheckRollup: [run("ACTION_REQUIRED", 1)] }, "failed"],
    [{ statusCheckRollup: [run("CANCELLED", 1)] }, "failed"],
    [{ statusCheckRollup: [run("CANCELLED", 1), run("SUCCESS", 2)] }, "ready"],
    [{ statusCheckRollup: [run("SUCCESS", 2), run("CANCELLED", 1)] }, "ready"],
    [{ statusCheckRollup: [run("FAILURE", 2), run("SUCCESS", 1)] }, "failed"],
    [{ statusCheckRollup: [run("FAILURE", 1), { ...run("SUCCESS", 2), workflowName: "Other" }] }, "failed"],
    [{ statusCheckRollup: [run("CANCELLED", 1), { ...run("", 1), startedAt: "0001-01-01T00:00:00Z" }] }, "waiting"],
    [{ latestReviews: [request] }, "failed"],
    [{ latestReviews: [{ ...request, submittedAt: record.reviewedAt }] }, "waiting"],
    [{ latestReviews: [{ ...request, authorAssociation: "NONE" }] }, "ready"],
  ];
  for (const [changes, wanted] of cases) {
    assert.equal(verdictOnPullRequest({ ...clean, ...changes }, record, "ours").kind, wanted, JSON.stringify(changes));
  }
});

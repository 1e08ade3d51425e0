import assert from "node:assert/strict";
import { test } from "node:test";
import { START_BACKOFF } from "../../lib/adapters/store/failed-starts.ts";
import { backoffMs } from "../../lib/rules/backoff.ts";
import { DAY_MS } from "../../lib/rules/duration.ts";
import { expiredRecords } from "../../lib/rules/expiry.ts";
import { layoutPanes } from "../../lib/rules/layout.ts";
import { planMove } from "../../lib/rules/placement.ts";
import { parallelStarts } from "../../lib/rules/plan.ts";
import { contradictsHook, planUpdate } from "../../lib/rules/reconcile.ts";
import { applyReport, applySighting, decideEnding, endingFor, isAnothersEnd } from "../../lib/rules/record-changes.ts";

const seen = { id: "a", at: 1, dir: "/p", process: { pid: 1, start: "1" }, args: ["--model", "opus"], offset: 0 };

test("only a deliberate end closes a conversation", () => {
  const reasons = ["prompt_input_exit", "logout", "clear", "resume", "other", "something new", undefined];
  assert.deepEqual(reasons.map((reason) => endingFor(reason, { paneClosed: false, at: 0 }).how), [
    "closed",
    "closed",
    "closed",
    "closed",
    "lost",
    "lost",
    "lost",
  ]);
  const paneClosed = endingFor("other", { paneClosed: true, at: 0 });
  assert.equal(decideEnding(paneClosed, { serverLives: true, now: 1000 }).unconfirmed, true);
  assert.deepEqual(decideEnding(paneClosed, { serverLives: true, now: 2000 }), {
    how: "closed",
    reason: "pane closed",
    at: 0,
  });
  assert.equal(decideEnding(paneClosed, { serverLives: false, now: 1000 }).how, "lost");
});

test("an earlier Claude's late end does not end the one that runs now, though a sandbox gives both one pid", () => {
  const plain = { process: { pid: 70, start: "1" } };
  const sandboxed = { process: { pid: 70, start: "1", inner: { space: "pid:[2]", pid: 2 } } };
  const cases = [
    [plain, { pid: 70, space: "pid:[1]" }, false],
    [plain, { pid: 60, space: "pid:[1]" }, true],
    [plain, {}, false],
    [sandboxed, { pid: 2, space: "pid:[2]" }, false],
    [sandboxed, { pid: 70, space: "pid:[2]" }, false],
    [sandboxed, { pid: 2, space: "pid:[3]" }, true],
    [sandboxed, { space: "pid:[3]" }, true],
    [{}, { pid: 60 }, false],
  ];
  for (const [record, sender, expected] of cases) {
    assert.equal(isAnothersEnd(record, sender), expected, JSON.stringify([record, sender]));
  }
});

test("in a sandbox, the hook's word on a Claude's conversation counts for more than the registry's", () => {
  const plain = { pid: 70, start: "1" };
  const process = { ...plain, inner: { space: "pid:[2]", pid: 2 } };
  const record = { id: "a", process, tracked: true };
  const cases = [
    [{ id: "b", process }, [record], true],
    [{ id: "a", process }, [record], false],
    [{ id: "b", process }, [], false],
    [{ id: "b", process }, [{ ...record, tracked: undefined }], false],
    [{ id: "b", process }, [{ ...record, ended: { how: "closed" } }], false],
    [{ id: "b", process: plain }, [{ ...record, process: plain }], false],
  ];
  for (const [claude, records, expected] of cases) {
    assert.equal(contradictsHook(claude, records), expected, JSON.stringify([claude, records]));
  }
});

test("a look that cannot see processes ends nothing, and a Claude that was taken for killed is found again", () => {
  const claude = { id: "a", source: "record", process: seen.process };
  const record = { id: "a", process: seen.process, seenAt: 0 };
  const endedBy = (reason) => ({ ...record, ended: { how: "lost", reason, at: 1 } });
  const kindFor = (one, claudes, isBlind) => planUpdate(one, claudes, { claudes, now: 2, isBlind }).kind;
  assert.equal(kindFor(record, [], false), "vanished");
  assert.equal(kindFor(record, [], true), "unchanged");
  assert.equal(kindFor(endedBy("killed"), [claude], false), "running");
  assert.equal(kindFor(endedBy("stopped"), [claude], false), "unchanged");
});

test("a resume without the bypass flag does not keep bypass mode on the record", () => {
  const first = applySighting(undefined, { ...seen, args: ["--dangerously-skip-permissions"] });
  assert.equal(applySighting(first, seen).permissionMode.value, "bypassPermissions");
  assert.equal(applySighting(first, { ...seen, process: { pid: 1, start: "2" } }).permissionMode.value, undefined);
});

test("--model is dropped once the user has switched models", () => {
  const report = (record, model) => applyReport(record, { at: 2, offset: 0, model, replied: true });
  const record = report(report(applySighting(undefined, seen), "claude-opus-5[1m]"), "claude-opus-5");
  assert.deepEqual(record.options, ["--model", "opus"]);
  assert.deepEqual(report(record, "claude-sonnet-5").options, []);
});

test("old closed records expire, but not a directory's newest, nor a lost one that can come back", () => {
  const record = (id, how, activeAt) => ({ id, dir: "/p", activeAt, ended: { how, at: 0 } });
  const records = [
    record("newest", "closed", 9),
    record("closed", "closed", 1),
    record("lost", "lost", 2),
    record("gone", "lost", 3),
  ];
  const ids = (now) => expiredRecords(records, now, ({ id }) => id !== "gone").map(({ id }) => id);
  assert.deepEqual([ids(29 * DAY_MS), ids(31 * DAY_MS)], [[], ["closed", "gone"]]);
});

test("free memory limits parallel starts, and failures lengthen the back-off", () => {
  assert.deepEqual([0, 900e6, 64e9].map(parallelStarts), [1, 2, 8]);
  assert.deepEqual([1, 2, 3, 99].map((count) => backoffMs(count, START_BACKOFF)), [0, 60_000, 120_000, 3_600_000]);
});

test("a pane is found by id on its own server and by address on another, and a busy one is never taken", () => {
  const layout = "abcd,160x48,0,0{80x48,0,0,4,79x48,81,0[79x24,81,0,12,79x23,81,25,6]}";
  assert.deepEqual(layoutPanes(layout), ["%4", "%12", "%6"]);
  const place = {
    server: "old",
    session: "s",
    sessionId: "$1",
    window: 0,
    windowId: "@1",
    pane: 1,
    paneId: "%12",
    layout,
  };
  const pane = (changes, dead = false) => ({ place: { ...place, ...changes }, dead });
  const move = (panes, reserved = []) => planMove({ session: "s", place }, panes, ({ dead }) => dead, reserved);

  const renamed = pane({ session: "renamed" }, true);
  assert.deepEqual(move([renamed]), { kind: "reuse", pane: renamed });
  assert.equal(move([pane({ server: "new", session: "s2" }, true)]).kind, "session");
  const neighbours = [pane({ paneId: "%4" }), pane({ paneId: "%6" }, true)];
  assert.deepEqual(move(neighbours), { kind: "split", pane: neighbours[1], before: true, filler: false });
  const busy = [pane({ server: "new", paneId: "%0" }), pane({ server: "new", paneId: "%1" })];
  assert.deepEqual(move(busy, [{ session: "s", window: 1 }]), {
    kind: "window",
    sessionId: "$1",
    window: 2,
    filler: false,
  });
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { scheduledInEvent, withToolResult } from "../../lib/adapters/claude/schedule.ts";
import { reasonsToLeaveAsleep } from "../../lib/rules/awake.ts";
import { parseCommandLine } from "../../lib/rules/claude-args.ts";
import { hasWakeUp, nextLookMs, reasonToSpare, reasonToStay, waitsForLimit } from "../../lib/rules/closing.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../lib/rules/duration.ts";
import { expiredRecords } from "../../lib/rules/expiry.ts";
import { readJoinedArguments } from "../../lib/rules/joined-args.ts";
import { planRevival } from "../../lib/rules/plan.ts";
import { asDisplaced } from "../../lib/rules/reconcile.ts";
import { asleepEnding, endingAsAsked } from "../../lib/rules/record-changes.ts";
import { shouldReconnect } from "../../scripts/keep/reconnect.ts";
import { aConversation, aPane, aPlace, aWorld, NOW } from "../support/world.ts";

test("a Claude stays for anything that it has under way or is waiting for, and for a draft that would be lost", () => {
  const idle = { status: "idle", focus: { kind: "empty", busy: false, queued: false } };
  const draft = { kind: "draft", text: "half" };
  const cases = [
    [{ hasBackgroundTasks: true }, /subagent/],
    [{ jobId: "4f" }, /claude stop 4f/],
    [{ hasWakeUp: true }, /wake-up or a loop/],
    [{ waitsForLimit: true }, /usage limit/],
    [{ pendingMessages: 2 }, /2 messages pending/],
    [{ hasStashedDraft: true }, /stashed/],
    [{ focus: draft }, /has a draft in its input box/],
    [{ focus: draft, draftObstacle: "it is long" }, /cannot be read whole: it is long/],
    [{ focus: draft, isDraftKept: true, hasWakeUp: true }, /wake-up/],
  ];
  for (const [change, reason] of cases) assert.match(reasonToStay({ ...idle, ...change }), reason);
  assert.equal(reasonToStay({ ...idle, focus: draft, isDraftKept: true }), undefined);
});

test("only a Claude that is known to be unused counts as idle", () => {
  const unused = { idleMs: 3 * HOUR_MS, isWatched: false, hasRemoteControl: false };
  const reasonFor = (change) => reasonToSpare({ ...unused, ...change }, 2 * HOUR_MS);
  assert.equal(reasonFor({}), undefined);
  assert.match(reasonFor({ idleMs: undefined }), /does not say/);
  assert.match(reasonFor({ idleMs: 90 * MINUTE_MS }), /only 1h/);
  assert.match(reasonFor({ isWatched: true }), /screen/);
  assert.match(reasonFor({ hasRemoteControl: true }), /Remote Control/);
});

test("a wake-up or a limit counts until well after its time, and a loop until it is deleted", () => {
  const loop = { id: "a1", humanSchedule: "Every day", recurring: true, nextFireAt: NOW - DAY_MS };
  const isPending = (...results) => hasWakeUp(results.reduce(withToolResult, {}), NOW);
  assert.deepEqual([NOW + MINUTE_MS, NOW - MINUTE_MS, NOW - HOUR_MS].map((at) => isPending({ scheduledFor: at })), [
    true,
    true,
    false,
  ]);
  assert.equal(isPending({ scheduledFor: NOW }, { scheduledFor: 0, stopped: true }), false);
  assert.equal(isPending(loop, { id: "a1", status: "another tool's result" }, "text", undefined), true);
  assert.equal(isPending(loop, { id: "a1" }), false);
  assert.equal(isPending({ ...loop, recurring: false }), false);

  const reported = scheduledInEvent([{ id: "b2", recurring: false, loop: true, next_fire_at: NOW }]);
  assert.equal(hasWakeUp(reported, NOW), true);
  assert.equal(hasWakeUp(withToolResult(reported, { scheduledFor: 0 }), NOW), false);
  assert.equal(hasWakeUp(scheduledInEvent([{ id: "of an unknown shape" }]), NOW), true);
  assert.equal(scheduledInEvent(undefined), undefined);

  const waits = [NOW + HOUR_MS, NOW - MINUTE_MS, NOW - HOUR_MS, undefined];
  assert.deepEqual(waits.map((resetsAt) => waitsForLimit({ outcome: "limited", resetsAt }, NOW)), [
    true,
    true,
    false,
    true,
  ]);
});

test("the next look comes as the first Claude is due, in steps, and not at once for one that had to stay", () => {
  const minutes = (...clocks) =>
    nextLookMs(clocks.map(([idle, after]) => ({ idleMs: idle * MINUTE_MS, afterMs: after * MINUTE_MS }))) / MINUTE_MS;
  assert.deepEqual([minutes([0, 240]), minutes([0, 240], [238, 240]), minutes([300, 240]), minutes([9, 1])], [
    5,
    2,
    5,
    1,
  ]);
});

test("a sleeping conversation stays so at any age, unless the revival is one that wakes", () => {
  const conversation = aConversation({ place: aPlace(), ended: asleepEnding(NOW - 900 * DAY_MS) });
  const disk = { reachable: true, hasTranscript: true, id: "first" };
  const pane = aPane({ sleeper: "first" });
  const plan = (revival) => planRevival({ conversation, ...revival }, aWorld({ panes: [aPane(), pane] }), disk, 7);
  assert.deepEqual([plan({}).kind, plan({}).pane, plan({ chosen: true }).kind], ["sleep", pane, "sleep"]);
  for (const waker of [{ wakes: true }, { launchedBy: "program" }, { anyway: true }]) {
    assert.equal(plan({ chosen: true, ...waker }).kind, "start");
  }
  assert.equal(asDisplaced(conversation), conversation);
  assert.deepEqual(expiredRecords([conversation], NOW, () => false), []);

  const lostAt = (at) => aConversation({ place: aPlace(), ended: { how: "lost", reason: "killed", at } });
  assert.equal(plan({ conversation: lostAt(NOW), leftAsleep: "" }).kind, "sleep");
  assert.equal(plan({ conversation: lostAt(NOW - 9 * DAY_MS), leftAsleep: "" }).kind, "offer");
});

test("an end long after the kit asked for one is a crash again", () => {
  const record = aConversation({ askedToEnd: asleepEnding(NOW) });
  assert.deepEqual([endingAsAsked(record, NOW + 5000), endingAsAsked(record, NOW + HOUR_MS)], [
    record.askedToEnd,
    undefined,
  ]);
});

test("a restore starts the most recent and those with work, and when memory is short the work comes first", () => {
  const candidates = [{ activeAt: 1, hasWork: true }, { activeAt: 2 }, { activeAt: 4 }, { activeAt: 3 }]
    .map((candidate) => ({ hasWork: false, ...candidate }));
  const started = (limit, freeBytes) => reasonsToLeaveAsleep(candidates, { limit, freeBytes }).map((reason) => !reason);
  assert.deepEqual(started(undefined, 8e9), [true, true, true, true]);
  assert.deepEqual(started(1, 8e9), [true, false, true, false]);
  assert.deepEqual(started(0, 8e9), [true, false, false, false]);
  assert.deepEqual(started(undefined, 1e9), [true, false, true, false]);
  assert.deepEqual(started(undefined, 0), [true, false, false, false]);
});

test("a draft in Claude's arguments is never replayed, or read as options where ps has split it", () => {
  const draft = "--prefill=try --dangerously-skip-permissions -p now";
  const joined = readJoinedArguments(`--verbose ${draft}`.split(" "), { known: [], exists: () => false }).args;
  for (const args of [["--verbose", draft], joined]) {
    const { options, permissionMode, interactive } = parseCommandLine(args);
    assert.deepEqual([options, permissionMode, interactive], [["--verbose"], undefined, true]);
  }
});

test("Remote Control is asked for again only after a drop, in an unused Claude, and ever less often", () => {
  const dropped = { reconnects: { count: 0, at: 0 }, runningMs: HOUR_MS, isUnused: true, isShown: false };
  const asks = (change) => shouldReconnect({ ...dropped, ...change }, NOW);
  assert.equal(asks({}), true);
  for (const change of [{ reconnects: undefined }, { runningMs: 1000 }, { isUnused: false }, { isShown: true }]) {
    assert.equal(asks(change), false);
  }
  assert.deepEqual([1, 2].map((count) => asks({ reconnects: { count, at: NOW - 15 * MINUTE_MS } })), [true, false]);
});

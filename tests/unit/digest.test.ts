import assert from "node:assert/strict";
import { test } from "node:test";
import { isInTurns, readActivity } from "../../scripts/watch/digest/activity.ts";
import { byNeed, needOf } from "../../scripts/watch/digest/needs.ts";
import { makeRow } from "../../scripts/watch/row.ts";

const said = (type, seconds, content, fields = {}) => ({
  entry: { type, timestamp: new Date(seconds * 1000).toISOString(), message: { content }, ...fields },
});

test("the turns of a period leave out the time between them, and the reply is the model's own", () => {
  const lines = [
    said("user", 10, "first"),
    said("assistant", 20, "one"),
    said("user", 50, "second"),
    said("assistant", 55, "two\n\x1blines"),
    said("user", 56, [{ type: "tool_result" }]),
    said("assistant", 57, "a subagent", { isSidechain: true }),
    said("assistant", 60, "API Error", { isApiErrorMessage: true }),
  ].reverse();
  const { turns, reply } = readActivity(lines, { since: 15_000, isInTurn: false });
  assert.deepEqual(turns, [{ from: 50_000, to: 60_000 }, { from: 15_000, to: 20_000 }]);
  assert.match(reply, /^two +lines$/);
  assert.deepEqual([12, 18, 30, 50, 61].map((at) => isInTurns(at * 1000, turns)), [false, true, false, true, false]);
  assert.deepEqual(readActivity(lines, { since: 70_000, isInTurn: false }), { turns: [], reply: null });
  assert.deepEqual(readActivity(lines, { since: 70_000, isInTurn: true }).turns, [{ from: 70_000, to: Infinity }]);
});

test("needs come most urgent first, and the longest first within a kind", () => {
  const rows = {
    quiet: { status: "idle", outcome: "done" },
    gone: { status: "dead", outcome: "interrupted" },
    unread: { status: "asleep", outcome: "done", unseen: true },
    lost: { status: "dead", restorable: true, unseen: true },
    cut: { status: "dead", restorable: true, outcome: "interrupted" },
    limited: { status: "waiting", waitingFor: "dialog open", outcome: "limited" },
    asks: { status: "waiting", why: "plan approval" },
  };
  const items = Object.entries(rows).map(([project, fields], activeAt) => (
    { project, activeAt, needs: needOf(makeRow({ id: "abc", project, ...fields })) }
  ));
  assert.deepEqual(byNeed(items).map(({ project, needs }) => `${project} ${needs?.kind}`), [
    "asks answer",
    "cut continue",
    "limited continue",
    "lost restore",
    "unread read",
    "gone undefined",
    "quiet undefined",
  ]);
});

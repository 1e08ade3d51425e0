import assert from "node:assert/strict";
import { test } from "node:test";
import { hasBeenVisited, isUnseenTurn, planMarks } from "../../lib/rules/unseen.ts";
import { planWindowFormat } from "../../scripts/tmux-plugin/window-list.ts";
import { byUrgency, makeRow } from "../../scripts/watch/row.ts";
import { countLine } from "../../scripts/watch/show.ts";

const NOBODY = { isAttached: false, usedAt: 0, markedTurnAt: 0, seenTurnAt: 0, isWindowMarked: false };
const pane = (viewing = {}, fields = {}) => ({
  place: { paneId: "%1", windowId: "@1" },
  active: true,
  windowActive: true,
  viewing: { ...NOBODY, ...viewing },
  ...fields,
});

test("a turn is unseen unless it was noted as seen, or cancelled", () => {
  const cases = [
    [undefined, undefined, false],
    [{ outcome: "done", at: 50 }, undefined, true],
    [{ outcome: "error", at: 50 }, 40, true],
    [{ outcome: "done", at: 50 }, 50, false],
    [{ outcome: "done", at: 50 }, 60, false],
    [{ outcome: "cancelled", at: 50 }, undefined, false],
    // The clock was set back.
    [{ outcome: "done", at: 50 }, 200, true],
    [{ outcome: "done", at: 200 }, 200, false],
  ];
  for (const [turn, seenUpTo, expected] of cases) {
    assert.equal(isUnseenTurn(turn, seenUpTo, 100), expected, JSON.stringify([turn, seenUpTo]));
  }
});

test("a visit takes a key or an arrival after the turn's end, at the pane itself", () => {
  const cases = [
    [[], false],
    [[pane({ isAttached: true, usedAt: 4000 })], false],
    [[pane({ usedAt: 5000 })], true],
    [[pane({ usedAt: 9000 }, { active: false })], false],
    [[pane({ usedAt: 9000 }, { windowActive: false })], false],
    [[pane(), pane({ usedAt: 9000 }, { mirror: true })], true],
    [[pane({ seenTurnAt: 5500 }, { windowActive: false })], true],
    [[pane({ seenTurnAt: 3000 })], false],
  ];
  for (const [listings, expected] of cases) {
    assert.equal(hasBeenVisited(listings, 5500), expected, JSON.stringify(listings));
  }
});

test("only a wrong mark is changed", () => {
  const marked = pane({ markedTurnAt: 7, isWindowMarked: true });
  const neighbour = pane({ isWindowMarked: true }, { place: { paneId: "%2", windowId: "@1" } });
  const plan = (panes, at) => planMarks(panes, new Map(at ? [["%1", at]] : [])).map(Object.values);
  assert.deepEqual(plan([pane()]), []);
  assert.deepEqual(plan([marked, neighbour], 7), []);
  assert.deepEqual(plan([pane(), pane({}, { mirror: true })], 7), [["%1", 7]]);
  assert.deepEqual(plan([marked], 9), [["%1", 9]]);
  assert.deepEqual(plan([marked]), [["%1", 0]]);
  assert.deepEqual(plan([neighbour]), [["%2", 0]]);
});

test("the unseen come after those that wait or have stopped, and each row is counted once", () => {
  const row = (project, status, fields = {}) => makeRow({ project, status, ...fields });
  const rows = [
    row("busy", "busy"),
    row("seen", "idle"),
    row("newer", "idle", { unseen: true, since: 2 }),
    row("older", "asleep", { unseen: true, since: 1 }),
    row("dead", "dead", { unseen: true, restorable: true }),
    row("stopped", "idle", { unseen: true, outcome: "error" }),
    row("waits", "waiting"),
  ];
  assert.equal(byUrgency(rows).map(({ project }) => project).join(" "), "waits stopped older newer busy seen dead");
  assert.equal(countLine(rows), "⏸1 !1 •2 ▶1 ✗1");
});

test("the window list gets the mark once, and gives it back", () => {
  const added = planWindowFormat(true, "#I:#W");
  assert.match(added, /^#I:#W#\{@claude-unseen\}/);
  assert.equal(planWindowFormat(true, added), added);
  assert.equal(planWindowFormat(false, added), "#I:#W");
  for (const own of ["#W#{@claude-unseen}", ""]) assert.equal(planWindowFormat(true, own), own);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { changesToNote } from "../../scripts/watch/note-changes.ts";

const NOW = 100_000;
/** PostToolUse has no kind. */
const TOOL_END = undefined;
const DIALOG = { status: "waiting", at: 1000, why: "permission: Bash touch x" };

test("a noted wait outlasts a late hook and its own notification, and nothing else", () => {
  const cases = [
    ["prompt", "busy", 1100, "waiting", true],
    [TOOL_END, "busy", 1100, "waiting", true],
    ["notice", "waiting", 7000, "waiting", true],
    [TOOL_END, "busy", 1100, "busy", false],
    [TOOL_END, "busy", 1100, undefined, false],
    ["notice", "waiting", 20_000, "waiting", false],
    ["dialog", "waiting", 1100, "waiting", false],
    ["failure", "idle", 1100, "waiting", false],
  ];
  for (const [kind, status, at, inRegistry, outlasts] of cases) {
    const event = { kind, turn: { status, at }, entry: inRegistry && { status: inRegistry } };
    assert.deepEqual(changesToNote({ turn: DIALOG }, event, NOW).turn, outlasts ? DIALOG : event.turn, `${kind} ${at}`);
  }
});

test("a late prompt still starts the turn's clock", () => {
  const event = { kind: "prompt", turn: { status: "busy", at: 1100 }, entry: { status: "waiting" } };
  assert.equal(changesToNote({ turn: DIALOG }, event, NOW).busyAt, 1100);
});

test("an earlier event changes nothing, unless the clock has been set back", () => {
  const event = { kind: "stop", turn: { status: "idle", at: 500 } };
  assert.equal(changesToNote({ turn: DIALOG }, event, NOW), undefined);
  assert.deepEqual(changesToNote({ turn: DIALOG }, event, 600), { turn: event.turn });
});

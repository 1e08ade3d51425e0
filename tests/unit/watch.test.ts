import assert from "node:assert/strict";
import { test } from "node:test";
import { parseTurnEvent } from "../../lib/adapters/claude/turn-events.ts";
import { correctByScreen, guessStatus } from "../../scripts/watch/guess-status.ts";
import { fromListRow, toListRow } from "../../scripts/watch/list-json.ts";
import { byUrgency, makeRow } from "../../scripts/watch/row.ts";

const BOX = { kind: "empty", busy: false, queued: false };
const SPINNER = { ...BOX, busy: true };
const DIALOG = { kind: "dialog", name: "trust dialog" };

test("each hook event gives the status that Claude has after it", () => {
  const cases = [
    [{ hook_event_name: "SessionStart", source: "startup" }, "start", "idle"],
    [{ hook_event_name: "SessionStart", source: "compact" }, "start", undefined],
    [{ hook_event_name: "UserPromptSubmit" }, "prompt", "busy"],
    [{ hook_event_name: "PermissionRequest" }, "dialog", "waiting"],
    [{ hook_event_name: "Notification", notification_type: "permission_prompt" }, "notice", "waiting"],
    [{ hook_event_name: "Notification", notification_type: "idle_prompt" }, "notice", undefined],
    [{ hook_event_name: "Notification" }, "notice", "waiting"],
    [{ hook_event_name: "StopFailure" }, "failure", "idle"],
    [{ hook_event_name: "SessionEnd" }, "end", undefined],
    [{ hook_event_name: "PostToolUse" }, undefined, "busy"],
    [{}, "stop", "idle"],
  ];
  for (const [fields, ...expected] of cases) {
    const { kind, status } = parseTurnEvent(JSON.stringify({ session_id: "a", cwd: "/", ...fields }), {}, "stop");
    assert.deepEqual([kind, status], expected, JSON.stringify(fields));
  }
});

test("without the registry, the screen decides the status, then the transcript, then the last hook", () => {
  const turn = (status) => ({ status, at: 10_000 });
  const message = (at, stop_reason) => ({
    type: "assistant",
    timestamp: new Date(at).toISOString(),
    message: { stop_reason },
  });
  const cases = [
    [{}, "idle"],
    [{ focus: DIALOG, turn: turn("idle") }, "waiting"],
    [{ focus: SPINNER, turn: turn("waiting") }, "busy"],
    [{ turn: turn("busy"), last: message(11_000, "end_turn") }, "idle"],
    [{ turn: turn("busy"), last: message(5000, "end_turn") }, "busy"],
    [{ turn: turn("waiting"), last: message(9000, "tool_use") }, "waiting"],
    [{ turn: turn("waiting"), last: message(11_000, "tool_use") }, "busy"],
    [{ turn: turn("waiting"), focus: BOX }, "busy"],
  ];
  for (const [evidence, expected] of cases) {
    assert.equal(guessStatus(evidence).status, expected, JSON.stringify(evidence));
  }
});

test("a container's pane corrects the last scan only where the screen is clear", () => {
  const cases = [
    ["idle", DIALOG, "waiting"],
    ["idle", SPINNER, "busy"],
    ["waiting", BOX, "idle"],
    ["busy", BOX, "busy"],
    ["waiting", { kind: "other", name: "a shell" }, "waiting"],
    ["waiting", undefined, "waiting"],
  ];
  for (const [status, focus, expected] of cases) {
    assert.equal(correctByScreen(makeRow({ project: "p", status }), focus).status, expected);
  }
});

test("JSON has the released word for each status, and reads back", () => {
  for (
    const [status, word] of Object.entries({ busy: "running", waiting: "waiting", idle: "finished", dead: "dead" })
  ) {
    const row = makeRow({ id: "a", project: "p", status, since: 5 });
    assert.deepEqual(Object.entries(toListRow(row))[3], ["state", word]);
    assert.deepEqual(fromListRow(toListRow(row)), row);
  }
});

test("another host's item needs a known state, and its other wrong fields are ignored", () => {
  assert.deepEqual([null, [], { state: "busy" }, { state: "down" }].map(fromListRow), Array(4).fill(undefined));
  const item = { state: "dead", id: "../x", project: 7, pid: "1", container: [], host: "other" };
  assert.deepEqual(fromListRow(item), makeRow({ project: "", status: "dead" }));
});

test("the longest wait is the most urgent, and of the other rows the latest", () => {
  const given = [["dead", 9], ["idle", 1], ["waiting", 5], ["idle", 2], ["busy", 3], ["waiting", 4]];
  const rows = given.map(([status, since]) => makeRow({ project: "p", status, since }));
  assert.deepEqual(byUrgency(rows).map(({ since }) => since), [4, 5, 3, 2, 1, 9]);
});

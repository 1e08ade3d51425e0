import assert from "node:assert/strict";
import { test } from "node:test";
import { describeResult, isFailure, isUp } from "../../lib/rules/revival-result.ts";

const ID = "f36f52d2-fa80-4b7a-b491-5b79109b0b71";
const OLD = { session: "api", window: 0, pane: 0 };
const MOVED = { ...OLD, window: 1 };
const STEP = { kind: "start", revival: { conversation: { id: ID, place: OLD } } };

test("only a running Claude is up, and only a start that went wrong is a failure", () => {
  const kinds = ["up", "running", "at-dialog", "not-up-yet", "would-start", "offered", "skipped", "deferred", "failed"];
  assert.deepEqual(kinds.filter((kind) => isUp({ kind })), ["up", "running"]);
  assert.deepEqual(kinds.filter((kind) => isFailure({ kind })), ["not-up-yet", "failed"]);
});

test("each result has its released words", () => {
  const cases = [
    [{ kind: "up", place: OLD }, "restored"],
    [{ kind: "at-dialog", place: OLD, dialog: "trust dialog" }, "waiting at the trust dialog, for you to answer"],
    [{ kind: "not-up-yet", place: OLD }, "failed: Claude was started, but is not up yet"],
    [{ kind: "running", claude: { id: ID } }, "already running"],
    [
      { kind: "running", claude: { id: ID, background: true, jobId: "j1" } },
      'already running in the background ("claude attach j1" shows it)',
    ],
    [{ kind: "would-start", notes: [], words: ["claude", "--name", "a b"] }, "would run: claude --name 'a b'"],
    [{ kind: "offered", reason: "it is old" }, 'not started: it is old ("claude-restore f36f52d2" starts it)'],
    [{ kind: "skipped", reason: "it is away" }, "skipped: it is away"],
    [{ kind: "deferred", reason: "memory is low" }, "deferred: memory is low"],
    [{ kind: "failed", reason: "it exited" }, "failed: it exited"],
  ];
  for (const [result, expected] of cases) assert.equal(describeResult(result, STEP), expected);
  const fresh = describeResult({ kind: "up", place: OLD }, { ...STEP, fresh: true });
  assert.equal(fresh, "started fresh: it never had a prompt");
});

test("a result names its pane if that is a new one, or if the caller asks", () => {
  const neverPlaced = { ...STEP, revival: { conversation: { id: ID } } };
  const running = { kind: "running", claude: { id: ID, pane: { place: MOVED } } };
  const cases = [
    [{ kind: "up", place: MOVED }, STEP, {}, "restored in api:1.0"],
    [{ kind: "up", place: OLD }, neverPlaced, {}, "restored in api:0.0"],
    [{ kind: "up", place: OLD }, STEP, { alwaysSayWhere: true }, "restored in api:0.0"],
    [running, STEP, {}, "already running"],
    [running, STEP, { alwaysSayWhere: true }, "already running in api:1.0"],
    [{ kind: "running", claude: { id: ID } }, STEP, { alwaysSayWhere: true }, "already running"],
  ];
  for (const [result, step, options, expected] of cases) assert.equal(describeResult(result, step, options), expected);
});

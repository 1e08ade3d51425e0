import assert from "node:assert/strict";
import { test } from "node:test";
import { MINUTE_MS } from "../../lib/rules/duration.ts";
import { HOOK_GRACE_MS, needsWriting, planUpdate } from "../../lib/rules/reconcile.ts";
import { aClaude, aConversation, NOW } from "../support/world.ts";

const PROCESS = { pid: 100, start: "1", boot: "a" };
/** The recorded process, another process with the same conversation, and the recorded process after a /clear. */
const own = aClaude({ process: PROCESS });
const other = aClaude({ process: { ...PROCESS, pid: 200 } });
const cleared = aClaude({ process: PROCESS, id: "second" });

const EXITED = { how: "closed", reason: "exited", at: NOW };
const PANE_CLOSED = { how: "closed", reason: "pane closed", at: NOW, unconfirmed: true };
const JUST_REPORTED = { tracked: true, seenAt: NOW - HOOK_GRACE_MS + 1 };

const UNCHANGED = { kind: "unchanged" };
const VANISHED = { kind: "vanished" };
const REPLACED = { kind: "replaced", by: "second" };
const running = (claude) => ({ kind: "running", claude });

/** Each case has the record's unusual fields, every running Claude, and the update. */
const CASES = [
  ["follows the recorded process", {}, [own], running(own)],
  ["prefers the recorded process to a second one", {}, [other, own], running(own)],
  ["follows a conversation into another process", {}, [other], running(other)],
  ["follows a conversation that moved while its old process took another", {}, [cleared, other], running(other)],
  ["finds a conversation gone when no Claude runs", {}, [], VANISHED],
  ["finds a conversation gone even just after a hook", JUST_REPORTED, [], VANISHED],
  ["is not misled by a reused pid", {}, [{ ...cleared, process: { ...PROCESS, start: "2" } }], VANISHED],
  ["is not misled by the same pid after a reboot", {}, [{ ...cleared, process: { ...PROCESS, boot: "b" } }], VANISHED],
  ["finds a conversation gone if its record has no process", { process: undefined }, [cleared], VANISHED],
  ["sees a /clear that no hook reported", {}, [cleared], REPLACED],
  ["believes a recent hook over a registry that lags", JUST_REPORTED, [cleared], UNCHANGED],
  ["gives no grace to a record that no hook wrote", { ...JUST_REPORTED, tracked: undefined }, [cleared], REPLACED],

  ["leaves an ended conversation ended", { ended: EXITED }, [], UNCHANGED],
  ["reopens an ended conversation in a new process", { ...JUST_REPORTED, ended: EXITED }, [own, other], running(other)],
  ["reopens an ended conversation that the registry still has later", { ended: EXITED }, [own], running(own)],
  ["does not reopen a conversation that has just ended", { ...JUST_REPORTED, ended: EXITED }, [own], UNCHANGED],
  ["does not reopen a conversation on its record's word", { ended: EXITED }, [{ ...own, source: "record" }], UNCHANGED],
  ["asks to confirm a closed pane", { ended: PANE_CLOSED }, [], { kind: "confirm-ending", ending: PANE_CLOSED }],
];

for (const [behaviour, fields, claudes, expected] of CASES) {
  test(`planUpdate ${behaviour}`, () => {
    const record = aConversation({ process: PROCESS, tracked: true, seenAt: NOW - HOOK_GRACE_MS, ...fields });
    const withItsId = claudes.filter(({ id }) => id === record.id);
    assert.deepEqual(planUpdate(record, withItsId, { claudes, now: NOW }), expected);
  });
}

test("a record is written when it is new or has changed, and every ten minutes while its Claude runs", () => {
  const record = aConversation();
  const seenAfter = (minutes) => ({ ...record, seenAt: NOW + minutes * MINUTE_MS });
  assert.equal(needsWriting(undefined, record), true);
  assert.equal(needsWriting(record, { ...record, ended: EXITED }), true);
  assert.equal(needsWriting(record, record), false);
  assert.equal(needsWriting(record, seenAfter(9)), false);
  assert.equal(needsWriting(record, seenAfter(11)), true);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { readOwnContinue } from "../../lib/adapters/claude/own-continue.ts";
import { readTurnEnd } from "../../lib/adapters/claude/turn-end.ts";
import { noteText, planContinuation } from "../../lib/rules/continuation.ts";
import { outcomeOf } from "../../lib/rules/outcome.ts";
import { byUrgency, makeRow } from "../../scripts/watch/row.ts";
import { countLine } from "../../scripts/watch/show.ts";
import { judgeWait, parseWanted } from "../../scripts/watch/wait-rule.ts";

const user = (content, more) => ({ type: "user", message: { content }, ...more });
const assistant = (content, stop_reason, more) => ({
  type: "assistant",
  message: { content, stop_reason, model: more?.model },
  ...more,
});
const call = (id) => assistant([{ type: "tool_use", id, name: "Bash", input: { command: id } }], "tool_use");
const result = (id, content = "ok", more) => user([{ type: "tool_result", tool_use_id: id, content }], more);
const reply = assistant([{ type: "text", text: "Noted." }], "end_turn");
const madeUp = assistant([{ type: "text", text: "No response requested." }], "stop_sequence", { model: "<synthetic>" });
const failure = (text, more) =>
  assistant(text, "stop_sequence", { model: "<synthetic>", isApiErrorMessage: true, ...more });
const limit = failure("limit", { error: "rate_limit", apiError: "usage_limit_reached", quotaLimits: { resetsAt: 9 } });
const backwards = (entries) => entries.toReversed().map((entry) => ({ entry }));

test("the end of a turn is read from its last lines, past what a resume or a local command adds", () => {
  const prompt = user("go");
  const cases = [
    [[prompt, reply, user("<command-name>/model</command-name>"), user("summary", { isCompactSummary: true })], {
      kind: "done",
    }],
    [[prompt, call("a"), result("a"), { type: "system", subtype: "turn_duration" }], { kind: "done" }],
    [[reply, prompt, madeUp], { kind: "unanswered" }],
    [[prompt, call("a"), result("a"), call("b"), call("c"), result("b")], { kind: "open", cutCalls: ["Bash c"] }],
    [[prompt, call("a"), result("a", "", { toolCallEnded: "end_unknown" }), madeUp], {
      kind: "open",
      cutCalls: ["Bash a"],
    }],
    [[prompt, call("a"), result("a", "Exit code 137\n\nThis command was cut off")], {
      kind: "open",
      cutCalls: ["Bash a"],
    }],
    [[prompt, call("a"), result("a"), { ...reply, isSidechain: true }], { kind: "open", cutCalls: [] }],
    [[prompt, call("a"), result("a"), user("[Request interrupted by user for tool use]")], { kind: "cancelled" }],
    [[prompt, limit], { kind: "limited", resetsAt: 9000 }],
    [[prompt, failure("500", { error: "server_error", apiErrorStatus: 500 })], { kind: "error", isPassing: true }],
    [[prompt, failure("Connection error.", { error: "unknown" })], { kind: "error", isPassing: true }],
    [[prompt, failure("bad network field", { error: "unknown", apiErrorStatus: 400 })], {
      kind: "error",
      isPassing: false,
    }],
  ];
  for (const [entries, expected] of cases) {
    const end = readTurnEnd(backwards(entries));
    assert.deepEqual({ ...end, ...expected }, end, JSON.stringify(entries));
  }
  assert.equal(readTurnEnd(backwards([user("<command-name>/clear</command-name>")])), undefined);
});

test("a turn with no end is interrupted only if its own Claude has gone", () => {
  const claude = (status, startedAt, activeAt = 0) => ({ status, startedAt, activeAt });
  const cases = [
    ["open", undefined, "interrupted"],
    ["unanswered", claude("idle", 2000), "interrupted"],
    ["open", claude("waiting", 2000), "interrupted"],
    ["open", claude("waiting", 0), undefined],
    ["open", claude("idle", 0, 59_000), undefined],
    ["unanswered", claude("idle", 0, 59_000), undefined],
    ["unanswered", claude("idle", 0, 50_000), "cancelled"],
    ["done", claude("busy", 2000), undefined],
    ["limited", claude("waiting", 0), "limited"],
  ];
  for (const [kind, taker, expected] of cases) {
    assert.equal(outcomeOf({ kind, key: "k", at: 1000 }, taker, 60_000), expected, `${kind} ${JSON.stringify(taker)}`);
  }
});

test("Claude Code's own continue is armed only in the process that announced it", () => {
  const notice = (content, at) => ({ type: "system", content, timestamp: new Date(at).toISOString() });
  const armed = notice("Usage limit reached · set to continue automatically at 3:43am", 2000);
  const read = (entries, startedAt) => readOwnContinue(backwards(entries), { startedAt, stoppedAt: 2000 });
  assert.equal(read([limit, armed, user("more"), limit], 1000), "armed");
  assert.equal(read([limit, armed], 3000), undefined);
  assert.equal(read([armed, reply, user("more"), limit], 1000), undefined);
  assert.equal(read([limit, armed, notice("Automatic continue cancelled", 2500)], 3000), "cancelled");
});

test("a stop gets a note when it is due, and the setting gives up where a command does not", () => {
  const none = { crashes: 0, failures: 0 };
  const passing = { outcome: "error", isPassing: true };
  const cases = [
    [{ outcome: "cancelled" }, "by-name", none, "leave"],
    [{ outcome: "done" }, "all", none, "leave"],
    [{ outcome: "interrupted" }, "setting", none, 5000],
    [{ outcome: "interrupted" }, "all", { ...none, crashes: 1 }, "leave"],
    [{ outcome: "interrupted" }, "by-name", { ...none, crashes: 1 }, 5000],
    [{ outcome: "limited", resetsAt: 90_000 }, "by-name", none, 93_000],
    [{ outcome: "limited", resetsAt: 1 }, "setting", { ...none, failures: 1 }, 41_000],
    [passing, "setting", none, 21_000],
    [passing, "setting", { ...none, failures: 2 }, 81_000],
    [passing, "setting", { ...none, failures: 6 }, "leave"],
    [{ outcome: "error" }, "setting", none, "leave"],
    [{ outcome: "error" }, "all", none, 5000],
    [passing, "setting", { ...none, fate: "cancelled" }, "leave"],
    [passing, "setting", { ...none, fate: "dropped" }, "leave"],
    [passing, "setting", { ...none, fate: "superseded" }, 21_000],
    [passing, "by-name", { ...none, fate: "cancelled" }, 5000],
    [{ outcome: "limited", resetsAt: 90_000 }, "setting", { ...none, isWaitCancelled: true }, "leave"],
    [{ outcome: "limited", resetsAt: 90_000 }, "all", { ...none, isWaitCancelled: true }, 93_000],
  ];
  for (const [turn, asked, earlier, expected] of cases) {
    const plan = planContinuation({ key: "k", at: 1000, ...turn }, asked, earlier, 5000);
    assert.equal(plan.dueAt ?? plan.kind, expected, JSON.stringify([turn, asked, earlier]));
  }
  assert.match(
    noteText({ outcome: "error", error: "server error: 500" }),
    /an error \(server error: 500\)\. No tool call/,
  );
});

const row = (status, outcome, more) => makeRow({ project: `${status} ${outcome}`, status, outcome, ...more });
const atLimitMenu = row("waiting", "limited", { waitingFor: "dialog open" });

test("a wait for a turn's end fails on any outcome but done, unless it names that outcome", () => {
  const cases = [
    [row("idle", "done"), "finished", "reached finished"],
    [row("idle", null), "finished", "reached finished"],
    [row("idle", null), "done", undefined],
    [row("idle", "error"), undefined, "unfinished error"],
    [row("idle", "cancelled"), "done", "unfinished cancelled"],
    [row("idle", "error"), "finished, Error", "reached error"],
    [row("idle", "error"), "running", undefined],
    [atLimitMenu, "finished", "unfinished limited"],
    [row("waiting", "error", { waitingFor: "permission prompt" }), undefined, "reached waiting"],
    [row("dead", "done", {}), "finished", "dead undefined"],
    [row("dead", "interrupted"), "interrupted", "reached interrupted"],
  ];
  for (const [current, state, expected] of cases) {
    const result = judgeWait(current, parseWanted(state));
    assert.equal(result && `${result.kind} ${result.word}`, expected, `${current.project} for ${state}`);
  }
});

test("stopped conversations are counted apart, and sort after those that wait", () => {
  const rows = [
    row("idle", "done"),
    row("busy"),
    row("idle", "cancelled"),
    row("idle", "error"),
    atLimitMenu,
    row("waiting"),
  ];
  assert.equal(countLine(rows), "⏸1 !2 ▶1");
  assert.deepEqual(byUrgency(rows).slice(0, 4), [rows[5], rows[3], rows[4], rows[1]]);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { signIn } from "../../lib/adapters/claude/receipts.ts";
import { isReceiver, judgeHandover } from "../../lib/rules/handover.ts";
import { inTurn, isSuperseded, whyHeldBack } from "../../lib/rules/mail.ts";

const NOW = 100_000;
let position = 0;
const mail = (fields) => ({ position: position++, at: 50_000, from: "a", ...fields });
const process = { pid: 2, start: "2" };
const handed = (stage, at = 0, receiver = process) => mail({ handed: { stage, at, receiver } });
const after = (outcome, at = 60_000) => ({
  process,
  status: "idle",
  hasHadTurn: true,
  lastTurn: { outcome, at, key: "k" },
});
const BUSY = { process, status: "busy", hasHadTurn: true };
const note = (dueAt, isUnasked) => mail({ note: { stop: "k", dueAt, isUnasked } });

test("a message waits for its sender's earlier ones, for room, and with --after-turn for a finished turn", () => {
  const cases = [
    [[], {}, BUSY, undefined],
    [[], {}, {}, /not up/],
    [[mail({ obstacle: "a draft" })], {}, BUSY, /a draft/],
    [[mail({ obstacle: "a draft" })], { from: "b" }, BUSY, undefined],
    [[mail({ afterTurn: true })], {}, BUSY, undefined],
    [[handed("writing")], {}, BUSY, /comes first/],
    [[handed("sent", NOW - 1)], { from: "b" }, BUSY, /comes first/],
    [[handed("sent")], { from: "b" }, BUSY, undefined],
    [[handed("sent")], {}, BUSY, /comes first/],
    [[handed("queued", 0, { pid: 1, start: "1" })], {}, BUSY, /comes first/],
    [[handed("held")], {}, BUSY, /approval/],
    [Array(39).fill(handed("queued")), {}, BUSY, undefined],
    [Array(40).fill(handed("queued")), {}, BUSY, /full/],
    [[], { afterTurn: true }, after("done"), undefined],
    [[], { afterTurn: true }, { status: "idle", hasHadTurn: false }, undefined],
    [[], { afterTurn: true }, { status: "idle", hasHadTurn: true }, /under way/],
    [[], { afterTurn: true }, { ...after("done"), status: "waiting" }, /dialog/],
    [[handed("queued")], { afterTurn: true }, after("done"), /comes first/],
    [[], { afterTurn: true }, after("cancelled", 40_000), undefined],
    ...["error", "limited", "interrupted", "cancelled"].map((
      word,
    ) => [[], { afterTurn: true }, after(word), RegExp(word)]),
  ];
  for (const [index, [earlier, fields, claude, expected]] of cases.entries()) {
    const last = mail(fields);
    assert.match(whyHeldBack(last, [...earlier, last], claude, NOW) ?? "free", expected ?? /^free$/, `case ${index}`);
  }
});

test("a note goes first, once it is due and nothing else will continue the turn", () => {
  const why = (one, claude, now = NOW) => whyHeldBack(one, [one], claude, now);
  const armed = { ...after("limited"), ownContinue: "armed" };
  assert.equal(why(note(NOW), after("limited")), undefined);
  assert.match(why(note(NOW + 1), after("limited")), /not yet due/);
  assert.match(why(note(NOW), armed), /by itself/);
  assert.equal(why(note(NOW), armed, NOW + 600_000), undefined);
  const mailbox = [mail(), note(0)];
  assert.deepEqual(inTurn(mailbox), mailbox.toReversed());

  const cancelled = { ...after("limited"), ownContinue: "cancelled" };
  const claudes = [after("error"), BUSY, { lastTurn: { key: "later" } }, cancelled];
  assert.deepEqual(claudes.map((claude) => isSuperseded(note(0, true), claude)), [false, false, true, true]);
  assert.equal(isSuperseded(note(0, false), cancelled), false);
});

test("a message is sent again only when no Claude can have it", () => {
  const live = (status, activeAt = 0, hasStopped = false) => ({ status, activeAt, hasStopped });
  const cases = [
    ["queued", ["queued", "delivered"], "ended", "delivered"],
    ["queued", ["queued"], "ended", "unsent"],
    ["queued", ["queued"], "unknown", "same"],
    ["sent", ["queued"], live("busy"), "queued"],
    // A Claude that has stalled still shows the status that it had before.
    ["sent", [], live("idle"), "same"],
    ["queued", ["queued"], live("idle", 2000), "dropped"],
    ["queued", ["queued"], live("idle", 2000, true), "same"],
    ["queued", ["queued", "overflow"], live("busy"), "same"],
    ["queued", ["queued", "blocked"], live("idle", 2000, true), "dropped"],
    ["sent", ["blocked"], "ended", "dropped"],
    ["sent", ["overflow"], live("busy"), "unsent"],
    ["writing", [], live("busy"), "unsent"],
    ["sent", ["held"], live("idle"), "held"],
    ["held", ["held"], live("idle"), "same"],
    ["held", ["held"], live("idle", 2000), "answered"],
    ["answered", ["held"], live("waiting", 2000), "held"],
    ["answered", ["held"], live("idle", 2000), "denied"],
    ["answered", ["held"], "ended", "denied"],
    ["answered", ["held", "queued"], "ended", "unsent"],
    ["held", ["held"], "ended", "unsent"],
  ];
  for (const [stage, signs, receiver, expected] of cases) {
    const next = judgeHandover({ stage, at: 1000, stageAt: 1000 }, { signs, receiver, isWriterAlive: false, now: NOW });
    assert.equal(next.fate ?? next.stage ?? next.kind, expected, JSON.stringify([stage, signs, receiver]));
  }
  const moved = { signs: ["queued"], receiver: live("busy"), isLeftBehind: true, now: NOW };
  assert.equal(judgeHandover({ stage: "queued", at: 0 }, moved).kind, "unsent");
  assert.equal(
    judgeHandover({ stage: "queued", at: 0 }, { ...moved, signs: ["queued", "delivered"] }).fate,
    "delivered",
  );
  const whileWriting = { signs: [], receiver: live("busy"), isWriterAlive: true, now: NOW };
  assert.equal(judgeHandover({ stage: "writing", at: 0 }, whileWriting).kind, "same");
});

test("a hook's refusal counts for the message that it quotes, and not for one that begins alike", () => {
  const content = "UserPromptSubmit operation blocked by hook:\n[guard]: no\n\n\nOriginal prompt: [from:a] go on";
  const signFor = (text, via) => signIn({ type: "system", subtype: "informational", content }, { text, via });
  for (const via of ["inbox", "paste"]) {
    assert.deepEqual([signFor("[from:a] go on", via), signFor("[from:a] go", via)], ["blocked", undefined]);
  }
});

test("a Claude is the same receiver from inside its sandbox and from outside", () => {
  const outside = { pid: 700, start: "55", boot: "b", inner: { space: "s", pid: 2 } };
  const cases = [
    [{ pid: 2, start: "55", boot: "b" }, true],
    [{ pid: 2, start: "55" }, true],
    [{ pid: 2, start: "99", boot: "b" }, false],
    [{ pid: 2, start: "55", boot: "next" }, false],
  ];
  for (const [inside, expected] of cases) {
    assert.deepEqual([isReceiver(outside, inside), isReceiver(inside, outside)], [expected, expected]);
  }
  const start = "Mon Mar  2 10:00:00 2026";
  assert.equal(isReceiver({ pid: 1, start }, { pid: 2, start }), false);
});

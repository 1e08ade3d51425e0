import assert from "node:assert/strict";
import { test } from "node:test";
import { hasStashedDraft, readWholeDraft } from "../../lib/adapters/claude/draft.ts";
import { hasTypedPromptSince } from "../../lib/adapters/claude/turn-end.ts";
import { withTypedKeys } from "../../lib/rules/typed-text.ts";
import { seeded } from "../support/random.ts";

const COLUMNS = 24;
const RULE = "─".repeat(COLUMNS);
const measure = (text) => text.length;

/** A screen of 40 rows whose input box has these rows, with the cursor that far past the end of the last. */
function screenWith(rows, { past = 0, above = "", bottom = RULE } = {}) {
  const box = rows.map((row, index) => (index ? "  " : "❯\u00a0") + row);
  const all = [...Array(36 - rows.length).fill(""), above, RULE, ...box, bottom, "footer", ""];
  return { rows: all, cursorX: 2 + rows.at(-1).length + past, cursorY: 37, inMode: false, alternate: true };
}

test("rows are joined as they were typed: at a line break, a wrapped space, or inside a long word", () => {
  const cases = [
    [["short", "", "  indented"], "short\n\n  indented"],
    [["these words go on to", "the next row"], "these words go on to the next row"],
    [["see abcdefghijklmnop", "qrstuvwxyz now"], "see abcdefghijklmnopqrstuvwxyz now"],
    [["ends with a break", ""], "ends with a break\n"],
  ];
  for (const [rows, text] of cases) assert.deepEqual(readWholeDraft(screenWith(rows), measure), { text });
  assert.equal(readWholeDraft(screenWith(["spaces"], { past: 2 }), measure).text, "spaces  ");
  const hinted = { ...screenWith(["/model \x1b[2m[name]\x1b[22m"]), cursorX: 9 };
  assert.equal(readWholeDraft(hinted, measure).text, "/model ");
});

test("any paragraph comes back whole from the rows that it was wrapped to", () => {
  const { below } = seeded(16);
  for (let round = 0; round < 300; round++) {
    const words = Array.from({ length: 1 + below(12) }, () => "abcdefghij".slice(below(10)));
    const rows = words.join(" ").match(/\S.{0,19}(?= |$)/g);
    assert.equal(readWholeDraft(screenWith(rows), measure).text, words.join(" "));
  }
});

test("a box that hides anything is not read", () => {
  const screens = [
    screenWith(["a [Pasted text #1 +9", "lines]"]),
    screenWith(["[Image #2]"]),
    screenWith(["top"], { bottom: "─── ↓ 3 more ───────────" }),
    screenWith(Array(15).fill("row")),
    { ...screenWith(["x"]), rows: ["$\u00a0 a screen reader's draft"] },
  ];
  for (const screen of screens) assert.match(readWholeDraft(screen, measure).obstacle, /^its? /);
  assert.equal(hasStashedDraft(screenWith([""], { above: "  /effort · draft stashed " })), true);
  assert.equal(hasStashedDraft(screenWith([""])), false);
});

test("keys add their text to a draft, and no key or report of the terminal does anything else", () => {
  const cases = [
    ["more", "draft more"],
    ["\x7f\x7fé\r", "drafé\n"],
    ["\x1b[A\x1bOB\x1b[I\x1b[<35;10;5M\x1b[?1;2c\x1b]11;rgb:0/0/0\x07\x03", "draft "],
    ["\x1b[200~pasted\x1b[201~", "draft pasted"],
  ];
  for (const [keys, text] of cases) assert.equal(withTypedKeys("draft ", keys), text);
});

test("a draft counts as sent once its user has submitted anything, but not after a message or a reply", () => {
  const line = (fields, at = 2000) => ({
    entry: { timestamp: new Date(at).toISOString(), message: { content: "x" }, ...fields },
  });
  const isSent = (...lines) => hasTypedPromptSince(lines, 1000);
  assert.equal(isSent(line({ type: "assistant" }), line({ type: "user", origin: { kind: "human" } })), true);
  assert.equal(isSent(line({ type: "attachment", attachment: { type: "queued_command" } })), true);
  assert.equal(isSent(line({ type: "user", origin: { kind: "peer" } }), line({ type: "user" }, 500)), false);
});

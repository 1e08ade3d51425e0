// deno-lint-ignore-file no-control-regex
import assert from "node:assert/strict";
import { test } from "node:test";
import { oneLine, pastable, quoteShell, splitShell } from "../../lib/rules/quote.ts";
import { seeded } from "../support/random.ts";

const random = seeded(20);
const texts = Array.from({ length: 300 }, () => random.text());

test("no escape survives into a line or a paste", () => {
  for (let round = 0; round < 300; round++) {
    const text = random.text(["\x1b", "[201~", "\x9b", "\r", "\n", "\x07", "\u202e", "a", " "]);
    assert.doesNotMatch(oneLine(text), /[\x00-\x1f\x9b\u202e]/);
    assert.doesNotMatch(pastable(text), /[\x1b\x9b\r\x07]/);
    for (const safe of [oneLine(text), pastable(text)]) assert.equal(safe.split("a").length, text.split("a").length);
  }
});

test("splitShell reads back every quoted word", () => {
  assert.deepEqual(splitShell(texts.map(quoteShell).join(" ")), texts);
});

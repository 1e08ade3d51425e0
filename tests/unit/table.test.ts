import assert from "node:assert/strict";
import { test } from "node:test";
import { fitToColumns, formatTable, measureFor } from "../../lib/basics/cli/table.ts";

test("a table aligns by the columns that a terminal gives to text", async () => {
  const cases = [
    ["ASCII", "api", "api     x"],
    ["CJK", "日本語", "日本語  x"],
    ["Hangul", "한글", "한글    x"],
    ["an emoji", "🚀", "🚀      x"],
    ["an accent", "caf\u00e9", "caf\u00e9    x"],
    ["a combining accent", "cafe\u0301", "cafe\u0301    x"],
    ["the kit's own marks", "▶⏸✓✗", "▶⏸✓✗    x"],
  ];
  for (const [what, cell, expected] of cases) {
    assert.deepEqual(await formatTable([[cell, "x"], ["widest", "y"]]), [expected, "widest  y"], what);
  }
});

test("a row is one line, with no escape and no space at its end", async () => {
  assert.deepEqual(await formatTable([]), []);
  assert.deepEqual(await formatTable([["a", "b", ""], ["long", "c", "d"]]), ["a     b", "long  c  d"]);
  const [line] = await formatTable([["two\nlines", "\x1b[31mred\r"]]);
  assert.match(line, /^two lines +\[31mred$/);
});

test("text that is too wide is cut with an ellipsis, to exactly its columns", async () => {
  const measure = await measureFor(["日本語"]);
  const cases = [
    ["abc", 5, "abc  "],
    ["abcde", 5, "abcde"],
    ["abcdef", 5, "abcd…"],
    ["日本語", 6, "日本語"],
    ["日本語", 5, "日本…"],
    ["日本語", 4, "日… "],
    ["日本語", 1, "…"],
  ];
  for (const [text, columns, expected] of cases) assert.equal(fitToColumns(text, columns, measure), expected);
});

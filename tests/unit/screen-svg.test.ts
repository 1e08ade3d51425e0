import assert from "node:assert/strict";
import { test } from "node:test";
import { framesToSvg } from "../support/screen-svg.ts";

const SIZE = { columns: 20, lines: 2 };

test("a screen's text keeps its columns and colours, and stays text", () => {
  const svg = framesToSvg([{ screen: "日 \x1b[1;38;5;196m<a> & b\n\x1b[22m c\x1b[m  d", seconds: 1 }], SIZE);
  assert.deepEqual(svg.match(/<text.*?<\/text>/g), [
    '<text x="0" y="14" textLength="18">日</text>',
    '<text x="27" y="14" textLength="63" fill="#ff0000" font-weight="bold">&lt;a&gt; &amp; b</text>',
    '<text x="9" y="14" fill="#ff0000">c</text>',
    '<text x="36" y="14">d</text>',
  ]);
});

test("each frame gets its share of the time, and a line that frames share is stored once", () => {
  const svg = framesToSvg([{ screen: "one", seconds: 1 }, { screen: "one\ntwo", seconds: 3 }], SIZE, { still: 1 });
  assert.match(svg, /#film\{transform:translateY\(-60px\);animation:play 4\.0s/);
  assert.match(svg, /play\{0\.0%\{transform:translateY\(0px\)\}25\.0%\{transform:translateY\(-60px\)\}\}/);
  assert.deepEqual([svg.match(/>one</g).length, svg.match(/href="#l0"/g).length], [1, 2]);
});

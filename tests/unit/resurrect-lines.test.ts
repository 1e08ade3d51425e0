import assert from "node:assert/strict";
import { test } from "node:test";
import { formatPaneLine, parsePaneLine, savedIn } from "../../scripts/resurrect/lines.ts";
import { seeded } from "../support/random.ts";

const ID = "f36f52d2-fa80-4b7a-b491-5b79109b0b71";
const random = seeded(3);
const flat = () => random.text().replace(/[\t\n]/g, "");

test("a patched pane line gives back its conversation, and patches to itself", () => {
  const line = parsePaneLine("pane\tapp\t0\t1\t:*\t0\t:/a\t1\tclaude\t233\t:");
  for (let round = 0; round < 500; round++) {
    const wanted = {
      id: ID,
      dir: `/${flat()}`,
      account: `/${flat()}`,
      options: ["--append-system-prompt", `a${flat()}`],
    };
    const text = formatPaneLine(line, wanted, { id: ID, fresh: false });
    const { id, dir, account, options } = savedIn(parsePaneLine(text), "", 0);
    assert.deepEqual({ id, dir, account, options }, wanted);
    assert.equal(formatPaneLine(parsePaneLine(text), wanted, { id: ID, fresh: false }), text);
  }
});

test("a line from 2021 is read, and keeps its form when it is patched", () => {
  const heads = { "ten fields": "pane\tapp\t2\t1\t:*\t3", "a window's name": "pane\tapp\t2\t:edit\t1\t:*\t3" };
  for (const [form, head] of Object.entries(heads)) {
    const line = parsePaneLine(`${head}\t:/a\t1\tclaude\t:claude --model opus`);
    const read = [line.address, line.dir, line.program, line.command];
    assert.deepEqual(read, ["app:2.3", "/a", "claude", "claude --model opus"], form);
    const patched = formatPaneLine(line, { id: ID, dir: "/a", options: [] }, { id: ID, fresh: false });
    assert.equal(patched, `${head}\t:/a\t1\tclaude\t:claude --resume ${ID}`, form);
  }
});

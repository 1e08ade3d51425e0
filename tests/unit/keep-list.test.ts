import assert from "node:assert/strict";
import { test } from "node:test";
import { formatRow, parseLines } from "../../scripts/keep/list-format.ts";
import { seeded } from "../support/random.ts";

const ID = "f36f52d2-fa80-4b7a-b491-5b79109b0b71";
const random = seeded(3);
const flat = () => random.text().replace(/[\t\n]/g, "");

test("every keeper's row is read back as it was written, with any line ending", () => {
  for (let round = 0; round < 500; round++) {
    const row = {
      name: `${random.pick(["a", " ", '"a', "cc—"])}${flat()}z`,
      id: ID,
      dir: `/${flat()}${random.pick(["a", " ", '"'])}`,
      effort: random.pick([undefined, "low", "max"]),
      remoteControl: !random.below(2),
      paused: !random.below(2),
    };
    const text = formatRow(row, random.pick(["\n", "\r\n", "\r", ""]));
    assert.deepEqual(parseLines(text), [{ text, row }]);
  }
});

test("no text of a registry is lost in reading it", () => {
  for (let round = 0; round < 500; round++) {
    const source = random.text([ID, "\t", "\t", "\r", "\n", "/a", "#", '"', "1", " "]);
    assert.equal(parseLines(source).map(({ text }) => text).join(""), source);
  }
});

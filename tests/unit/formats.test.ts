import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parseTimetable } from "../../scripts/jobs/timetable.ts";
import { formatRow, parseLines } from "../../scripts/keep/list-format.ts";
import { formatPaneLine, parsePaneLine, savedIn } from "../../scripts/resurrect/lines.ts";
import { parseSnapshot } from "../../scripts/snapshot/format.ts";
import { withOurHook } from "../../scripts/tmux-plugin/wiring.ts";
import { ROOT } from "../support/programs.ts";
import { seeded } from "../support/random.ts";

const ID = "f36f52d2-fa80-4b7a-b491-5b79109b0b71";
const random = seeded(3);
const flat = () => random.text().replace(/[\t\n]/g, "");
const stored = (name) => readFileSync(join(ROOT, "tests/samples/stored", name), "utf8");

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

test("a patched pane line gives back its conversation, and patches to itself", () => {
  const line = parsePaneLine("pane\tapp\t0\t1\t:*\t0\t:/a\t1\tclaude\t233\t:");
  for (let round = 0; round < 500; round++) {
    const wanted = {
      id: ID,
      dir: `/${flat()}`,
      account: `/${flat()}`,
      options: ["--append-system-prompt", `a${flat()}`],
    };
    const text = formatPaneLine(line, wanted, ID, false);
    const { id, dir, account, options } = savedIn(parsePaneLine(text), "", 0);
    assert.deepEqual({ id, dir, account, options }, wanted);
    assert.equal(formatPaneLine(parsePaneLine(text), wanted, ID, false), text);
  }
});

test("a snapshot that is cut anywhere is refused, not half read", () => {
  const text = stored("snapshot-2.json").trim();
  for (let length = 1; length < text.length; length++) {
    assert.throws(() => parseSnapshot(text.slice(0, length), "", 0), /cut short/);
  }
});

test("our part of a hook is there once, however often it is wired or added to", () => {
  for (const theirs of ["", "a", "a; b", "a;", "a && b # c"]) {
    const once = withOurHook(theirs, "ours");
    assert.equal(withOurHook(once, "ours"), once);
    assert.equal(withOurHook(`${once}; more`, "moved").match(/ours|moved|more/g).join(), "moved,more");
  }
});

test("timetables are read as people type them, and one that does not repeat daily is refused", () => {
  assert.deepEqual(parseTimetable({ at: "07:05, 18:30", on: "Saturday-MON, wed" }), {
    times: [{ hours: [7], minutes: [5] }, { hours: [18], minutes: [30] }],
    days: [0, 1, 3, 6],
  });
  for (let minutes = 0; minutes <= 1500; minutes++) {
    const read = () => parseTimetable({ every: `${minutes}m` }).times[0];
    if (60 % minutes !== 0 && (minutes % 60 || 1440 % minutes !== 0)) assert.throws(read, /--every takes/);
    else assert.equal(read().hours.length * read().minutes.length, 1440 / minutes);
  }
  for (const on of ["s", "mon-", "mon-tue-wed", "someday"]) {
    assert.throws(() => parseTimetable({ at: "9:00", on }), /--on/);
  }
});

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { readText } from "../../lib/basics/files.ts";
import * as stored from "../../lib/basics/stored.ts";
import { isNumber, objectWith } from "../../lib/rules/shapes.ts";
import { collectWarnings, scratchFolder } from "../support/scratch.ts";

const FORMAT = { isValid: objectWith({ count: isNumber }) };
const VALID = '{"count": 1}';
const DAMAGED = '{"count": ';
const NEWER = '{"version": 2, "count": 1}';

test("a stored file is valid, absent, damaged or newer, and never taken for another of those", () => {
  const cases = [
    [VALID, "valid"],
    ['{"version": 1, "count": 1, "added": true}', "valid"],
    [`\ufeff${VALID}`, "valid"],
    [undefined, "absent"],
    ["", "damaged"],
    [DAMAGED, "damaged"],
    ["\0\0\0\0", "damaged"],
    ["null", "damaged"],
    ["[]", "damaged"],
    ['{"count": "1"}', "damaged"],
    [NEWER, "newer"],
    ['{"version": 2, "renamed": 1}', "newer"],
  ];
  for (const [text, kind] of cases) assert.equal(stored.parseStored("/a.json", text, FORMAT).kind, kind, text);
  assert.equal(stored.parseStored("/a.json", NEWER, { ...FORMAT, version: 2 }).kind, "valid");
});

test("the problem with a stored file names the file and the way out", () => {
  const cases = [
    [DAMAGED, FORMAT, "Cannot read /a.json: it is damaged (repair it, or move it away)"],
    [DAMAGED, { ...FORMAT, fix: "delete it" }, "Cannot read /a.json: it is damaged (delete it)"],
    [NEWER, FORMAT, "Cannot read /a.json: a newer claude-tmux-kit wrote it (upgrade this one)"],
  ];
  for (const [text, format, problem] of cases) {
    assert.equal(stored.parseStored("/a.json", text, format).problem, problem);
  }
});

test("a reader that needs its file throws for all but a valid or an absent one", () => {
  using folder = scratchFolder();
  const read = (path) => stored.readStoredOrThrow(path, FORMAT);
  assert.deepEqual(read(folder.write("valid", VALID)), { count: 1 });
  assert.equal(read(folder.path("absent")), undefined);
  assert.throws(() => read(folder.write("a", DAMAGED)), /it is damaged/);
  assert.throws(() => read(folder.write("b", NEWER)), /a newer claude-tmux-kit/);
  assert.throws(() => read(folder.dir), /Cannot read /);
});

test("a damaged file that the kit can do without is reported and kept, beside any earlier one", () => {
  using folder = scratchFolder();
  using warnings = collectWarnings();
  for (const text of ["first", "second"]) {
    assert.equal(stored.readStoredOrSetAside(folder.write("a.json", text), FORMAT), undefined);
  }
  const files = readdirSync(folder.dir).sort().map((name) => [name, readText(folder.path(name))]);
  assert.deepEqual(files, [["a.json.damaged", "first"], ["a.json.damaged-2", "second"]]);
  assert.match(warnings.lines.join("\n"), /^.*a\.json was damaged.*a\.json\.damaged\n.*a\.json\.damaged-2$/);
});

test("a valid, absent or newer file is never set aside", () => {
  using folder = scratchFolder();
  const read = (path) => stored.readStoredOrSetAside(path, FORMAT);
  assert.deepEqual(read(folder.write("valid", VALID)), { count: 1 });
  assert.equal(read(folder.path("absent")), undefined);
  assert.throws(() => read(folder.write("newer", NEWER)), /a newer claude-tmux-kit/);
  assert.deepEqual(readdirSync(folder.dir).sort(), ["newer", "valid"]);
});

test("a bad file is reported, and hides no other", () => {
  using folder = scratchFolder();
  const paths = [folder.write("a", DAMAGED), folder.write("b", NEWER), folder.dir, folder.path("absent")];
  const { values, problems } = stored.readAllStored([...paths, folder.write("c", VALID)], FORMAT);
  assert.deepEqual(values, [{ count: 1 }]);
  assert.equal(problems.length, 3);
});

test("the bad lines of a log are counted, and hide no other", () => {
  using folder = scratchFolder();
  const read = (...lines) => stored.readStoredLines(folder.write("log", lines.join("\n")), FORMAT);
  assert.deepEqual(read(VALID, "", ""), { values: [{ count: 1 }], problems: [] });
  const { values, problems } = read(DAMAGED, VALID, NEWER, '{"count": 2}');
  assert.deepEqual(values, [{ count: 1 }, { count: 2 }]);
  assert.match(problems.join(), /^Cannot read 2 lines of .*log: /);
  assert.deepEqual(stored.readStoredLines(folder.path("absent"), FORMAT), { values: [], problems: [] });
});

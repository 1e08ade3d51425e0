import assert from "node:assert/strict";
import { chmodSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { test } from "node:test";
import { readText, writeAtomic } from "../../lib/basics/files.ts";
import { scratchFolder } from "../support/scratch.ts";

const modeOf = (path) => (statSync(path).mode & 0o777).toString(8);

test("a rewritten file keeps its mode, whatever the umask", () => {
  using folder = scratchFolder();
  for (const mode of ["600", "640", "644", "664", "666", "444", "775"]) {
    const path = folder.write(mode, "old");
    chmodSync(path, parseInt(mode, 8));
    writeAtomic(path, "new");
    assert.deepEqual([modeOf(path), readText(path)], [mode, "new"]);
  }
});

test("a rewritten program gains only its owner's right to run it", () => {
  using folder = scratchFolder();
  const path = folder.write("program", "old");
  chmodSync(path, 0o640);
  writeAtomic(path, "new", 0o755);
  assert.equal(modeOf(path), "740");
});

test("a new file and its new folder are private", () => {
  using folder = scratchFolder();
  writeAtomic(folder.path("new/file"), "text");
  assert.deepEqual([modeOf(folder.path("new")), modeOf(folder.path("new/file"))], ["700", "600"]);
});

test("a write that fails leaves no temporary file", () => {
  using folder = scratchFolder();
  mkdirSync(folder.path("taken"));
  assert.throws(() => writeAtomic(folder.path("taken"), "text"));
  assert.deepEqual(readdirSync(folder.dir), ["taken"]);
});

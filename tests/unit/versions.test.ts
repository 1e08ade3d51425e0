import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { readText } from "../../lib/basics/files.ts";
import { isOlder, OLDEST } from "../../lib/basics/versions.ts";
import { floatingPanes, layoutPanes, tiledLayout } from "../../lib/rules/layout.ts";
import { showsCommand } from "../../lib/rules/shell-prompt.ts";
import { ROOT } from "../support/programs.ts";
import { BUN_ONLY_IN_CI, SETS, variantFor, withoutRepeats } from "../support/variants.ts";

test("versions compare by number, and an unknown version is not an old one", () => {
  const older = [["2.4.0", "2.23"], ["0.29", "0.38"], ["1.2.23", "1.3.3"], ["3.1", "3.2"]];
  const notOlder = [["2.100.0", "2.23"], ["3.2", "3.2"], ["2.33.0", "2.33"], ["", "3.2"], [undefined, "3.2"]];
  for (const [version, than] of older) assert.equal(isOlder(version, than), true, version);
  for (const [version, than] of notOlder) assert.equal(isOlder(version, than), false, version);
});

test("the manual gives the oldest version of each program as the code does", () => {
  const rows = readText(join(ROOT, "docs/installing.md")).matchAll(/^\| (\w+)(?: Code)? +\| (\d[\d.]+) /gm);
  assert.deepEqual(Object.fromEntries([...rows].map(([, name, version]) => [name.toLowerCase(), version])), OLDEST);
});

test("a layout from tmux 3.7 gives its floating panes, and without them is the layout that it was before", () => {
  const cases = [
    ["cbfd,160x48,0,0,0", "ad09,160x48,0,0[160x48,0,0,0,50x10,7,5,1]<50x10,7,5,1>", ["%0"]],
    [
      "8b5f,160x48,0,0{80x48,0,0,0,79x48,81,0,1}",
      "7581,160x48,0,0{80x48,0,0,0,79x48,81,0,1,50x10,7,5,2}<50x10,7,5,2>",
      ["%0", "%1"],
    ],
  ];
  for (const [tiled, withFloating, tiledIds] of cases) {
    assert.equal(tiledLayout(withFloating), tiled);
    assert.equal(tiledLayout(tiled), tiled);
    assert.deepEqual(layoutPanes(withFloating), tiledIds);
    assert.deepEqual(floatingPanes(withFloating).map(({ width, height }) => [width, height]), [[50, 10]]);
  }
});

test("a typed command is seen across rows and in any spelling of its accents, but not once keys have changed it", () => {
  const cases = [
    [["app$  /bin/sh /home/zoë/start"], true],
    [["app$  /bin/sh", "/home/zo<00eb>/st", "\x1b[1mart"], true],
    [["app$  /bin/sh /home/zoë/sta"], false],
    [["app$ n/sh /home/zoë/start"], false],
  ];
  for (const [rows, isShown] of cases) {
    assert.equal(showsCommand({ rows, cursorY: rows.length - 1 }, "/bin/sh /home/zoë/start"), isShown, rows[0]);
  }
});

test("in CI, a file's two runs differ in tmux or in process reader, and need no other tmux", () => {
  const runs = (name, tmuxes) => ["deno", "bun"].map((runtime) => variantFor({ runtime, name }, tmuxes));
  const tmuxes = { oldest: "/old", newest: "/new" };
  for (const name of SETS["@tmux"]) {
    assert.deepEqual(runs(name, tmuxes), [{ TEST_TMUX: "/old" }, { TEST_TMUX: "/new" }]);
    assert.deepEqual(runs(name, {}), [{}, {}]);
  }
  for (const name of SETS["@processes"]) assert.deepEqual(runs(name, tmuxes), [{}, { TEST_PROCESSES: "ps" }]);
  assert.deepEqual(runs("e2e/recall.test.ts", tmuxes), [{}, {}]);
  for (const name of Object.values(SETS).flat()) assert.ok(existsSync(join(ROOT, "tests", name)), name);
});

test("CI leaves out a long file's Deno run only if the file runs on Bun, and never a run that varies", () => {
  const [onDeno, onBun] = ["deno", "bun"].map((runtime) => ({ runtime, name: BUN_ONLY_IN_CI[0] }));
  const other = { runtime: "deno", name: "e2e/recall.test.ts" };
  assert.deepEqual(withoutRepeats([onDeno, onBun, other]), [onBun, other]);
  assert.deepEqual(withoutRepeats([onDeno]), [onDeno]);
  for (const name of BUN_ONLY_IN_CI) {
    assert.ok(existsSync(join(ROOT, "tests", name)), name);
    assert.ok(!Object.values(SETS).flat().includes(name), name);
  }
});

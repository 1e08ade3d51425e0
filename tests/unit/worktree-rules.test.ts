import assert from "node:assert/strict";
import { test } from "node:test";
import { reasonToStay } from "../../lib/rules/closing.ts";
import { rebuiltRule } from "../../scripts/worktree/removal/rebuilt.ts";

test("build output is what the usual patterns or the user's name, and nothing that only resembles it", () => {
  const isRebuilt = rebuiltRule(["/out/", "*.o", "docs/**/gen", " a+b "]);
  const cases = [
    ["node_modules", "directory", true],
    ["web/node_modules", "directory", true],
    ["my_node_modules", "directory", false],
    ["target", "directory", true],
    ["target", "file", false],
    ["build", "directory", false],
    ["out", "directory", true],
    ["src/out", "directory", false],
    ["src/a.o", "file", true],
    ["src/ago", "file", false],
    ["docs/gen", "directory", true],
    ["docs/a/b/gen", "directory", true],
    ["a+b", "file", true],
    ["aab", "file", false],
  ];
  for (const [path, kind, expected] of cases) assert.equal(isRebuilt(path, kind), expected, `${kind} ${path}`);
});

test("a Claude may be closed only if it is known to be idle at an empty input box", () => {
  const idle = { status: "idle", focus: { kind: "empty" } };
  assert.equal(reasonToStay(idle), undefined);
  const cases = [
    [{ status: "busy" }, /is busy/],
    [{ status: "waiting" }, /waiting/],
    [{ status: undefined }, /does not say/],
    [{ hasBackgroundCommand: true }, /background/],
    [{ focus: undefined }, /may hold a draft/],
    [{ focus: { kind: "draft" } }, /has a draft/],
    [{ focus: { kind: "dialog", name: "trust dialog" } }, /trust dialog/],
    [{ focus: { kind: "empty", queued: true } }, /is busy/],
  ];
  for (const [change, reason] of cases) assert.match(reasonToStay({ ...idle, ...change }), reason);
});

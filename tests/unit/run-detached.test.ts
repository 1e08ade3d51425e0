import assert from "node:assert/strict";
import { test } from "node:test";
import { runDetached } from "../../lib/basics/programs.ts";
import { waitFor } from "../../lib/basics/wait.ts";
import { collectWarnings, scratchFolder } from "../support/scratch.ts";

test("a background program that cannot start gives one warning, and no exception", async () => {
  using folder = scratchFolder();
  const cases = [
    ["a missing path", folder.path("missing"), {}],
    ["a name that is not on the PATH", "missing", { env: { PATH: folder.dir } }],
    ["a file that is not executable", folder.write("text", ""), {}],
    ["a folder", folder.dir, {}],
    ["a missing working directory", "/bin/sh", { cwd: folder.path("gone") }],
  ];
  for (const [what, program, options] of cases) {
    using warnings = collectWarnings();
    runDetached([program], { env: {}, ...options });
    await waitFor(() => warnings.lines.length, 5000, 5);
    assert.equal(warnings.lines.length, 1, what);
    assert.ok(warnings.lines[0].startsWith(`Cannot start ${program} in the background: `), what);
  }
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { isSetToExit } from "../../lib/adapters/tmux/ending-options.ts";

test("a server is set to exit only with exit-unattached and exit-empty on, and no client attached", () => {
  const printed = (unattached, empty) => `exit-unattached=${unattached} destroy-unattached=on exit-empty=${empty}\n`;
  assert.equal(isSetToExit(printed(1, 1)), true);
  assert.equal(isSetToExit(printed("on", "on")), true);
  assert.equal(isSetToExit(printed(0, 1)), false);
  assert.equal(isSetToExit(printed(1, 0)), false);
  assert.equal(isSetToExit(`${printed(1, 1)}has-client\n`), false);
});

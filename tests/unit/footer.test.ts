import assert from "node:assert/strict";
import { test } from "node:test";
import { readAccountDialog, readFooter } from "../../lib/adapters/claude/footer.ts";

const withFooter = (footer) => ({ rows: ["an error about /rc active", "────", "❯ ", "────", footer] });

test("only the rows under the input box count as the footer", () => {
  const cases = [
    ["  ? for shortcuts", "absent", []],
    ["  ? for shortcuts   \x1b[32m/rc active\x1b[0m", "active", []],
    ["  /rc connecting · Update available", "connecting", ["Update available"]],
    ["  /rc   Usage limit reached", "shown", ["Usage limit reached"]],
  ];
  for (const [footer, remoteControl, banners] of cases) {
    assert.deepEqual(readFooter(withFooter(footer)), { remoteControl, banners });
  }
});

test("the dialogs about Remote Control and signing in are recognised", () => {
  const texts = ["Enable Remote Control?", "Show QR code", "Select login method:", "Do you want to proceed?"];
  assert.deepEqual(
    texts.map((text) => readAccountDialog({ rows: [text] })),
    ["enable-remote-control", "remote-control-panel", "login", undefined],
  );
});

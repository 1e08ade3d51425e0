import assert from "node:assert/strict";
import { test } from "node:test";
import { ASSUMPTION_NAMES, ASSUMPTIONS, unmetNeed } from "../../scripts/kit/selftest/assumptions.ts";
import { anonymous } from "../../scripts/kit/selftest/report.ts";

test("a detail of the report names no user, machine, folder, address or secret", () => {
  const words = { folders: ["/tmp/claude-selftest-x", "/Users/Ada Byron"], names: ["ada", "", "forge.acme.test"] };
  const cases = {
    "Cannot read /Users/Ada Byron/clients/acme/settings.json": "Cannot read …/settings.json",
    "No file in /opt/acme/bin/claude or ~/secret-plan/notes": "No file in …/claude or …/notes",
    "Ada's licence on forge.acme.test, in ada-laptop, has expired":
      "[name]'s licence on [name], in [name], has expired",
    "Ask it@acme.test, https://sso.acme.test/login or 10.1.2.3": "Ask [address], [address] or [address]",
    "Bad key sk-ant-api03-abcdefghijklmnop\n": "Bad key [masked]",
    "sessions/<pid>.json has no entry after 15 s": "sessions/<pid>.json has no entry after 15 s",
  };
  for (const [text, expected] of Object.entries(cases)) assert.equal(anonymous(text, words), expected);
});

test("an assumption needs only an earlier one, and is tried only if that one held", () => {
  for (const [index, name] of ASSUMPTION_NAMES.entries()) {
    const { needs } = ASSUMPTIONS[name];
    assert.ok(!needs || ASSUMPTION_NAMES.slice(0, index).includes(needs), name);
  }
  const inbox = (result) => [{ name: "inbox", result, detail: "" }];
  const needs = ["held", "broke", "not tried"].map((result) => unmetNeed("message", inbox(result)));
  assert.deepEqual(needs, [undefined, "inbox", "inbox"]);
  assert.equal(unmetNeed("starts", []), undefined);
});

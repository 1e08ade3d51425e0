import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { formatSnapshot } from "../../scripts/snapshot/format.ts";
import { parseSnapshot } from "../../scripts/snapshot/parse.ts";
import { ROOT } from "../support/programs.ts";
import { aConversation, aPlace } from "../support/world.ts";

const stored = (name) => readFileSync(join(ROOT, "tests/samples/stored", name), "utf8");

test("a snapshot that is cut anywhere is refused, not half read", () => {
  const text = stored("snapshot-2.json").trim();
  for (let length = 1; length < text.length; length++) {
    assert.throws(() => parseSnapshot(text.slice(0, length), "", 0), /cut short/);
  }
});

test("a snapshot of a newer version is told from a damaged one, whatever its other fields are", () => {
  const cases = [
    ['{"version":3}', "newer"],
    ['\ufeff{"version":"3","sessions":[]}', "newer"],
    ['{"version":2}', "damaged"],
    ['{"version":2,"sessions":{}}', "damaged"],
    ["\0\0\0", "damaged"],
  ];
  for (const [text, kind] of cases) assert.throws(() => parseSnapshot(text, "", 0), { kind }, text);
});

test("a damaged part of a snapshot is named, and the rest is still read", () => {
  const file = JSON.parse(stored("snapshot-2.json"));
  assert.deepEqual(parseSnapshot(JSON.stringify(file), "", 0).ignored, []);
  file.sessions[0].claude_tmux.options = "--verbose";
  file.windows.unshift({ session: "a", panes: [] });
  const { conversations, windows, ignored } = parseSnapshot(JSON.stringify(file), "", 0);
  assert.deepEqual(ignored, ['the "claude_tmux" field of entry 1 is damaged', "window 1 is damaged"]);
  assert.deepEqual([conversations[0].id, windows.length], [file.sessions[0].session_id, file.windows.length - 1]);
});

test("a snapshot keeps the names of options that ps left in doubt", () => {
  const conversation = aConversation({
    id: "3f2a9c1e-0000-4000-8000-000000000000",
    place: aPlace(),
    unreadOptions: ["--tools"],
  });
  const [{ record }] = parseSnapshot(formatSnapshot([conversation], [], 0), "", 0).conversations;
  assert.deepEqual(record.unreadOptions, ["--tools"]);
});

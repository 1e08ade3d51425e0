import assert from "node:assert/strict";
import { test } from "node:test";
import { hasReachedPrompt } from "../../lib/adapters/claude/utterance.ts";
import { scratchFolder } from "../support/scratch.ts";

test("a transcript that still ends with the turn before has not reached a hook's prompt", () => {
  using folder = scratchFolder();
  const turn = (promptId) => `${JSON.stringify({ type: "user", promptId })}\n{"type":"assistant"}\n`;
  assert.equal(hasReachedPrompt(folder.write("lagging", turn("first")), "second"), false);
  assert.equal(hasReachedPrompt(folder.write("whole", turn("first") + turn("second")), "second"), true);
  assert.equal(hasReachedPrompt(folder.write("no-ids", turn(undefined)), "second"), true);
  assert.equal(hasReachedPrompt(folder.path("lagging"), undefined), true);
});

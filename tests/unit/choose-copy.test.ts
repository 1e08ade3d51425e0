import assert from "node:assert/strict";
import { test } from "node:test";
import { chooseCopy, type Copy } from "../../scripts/history/choose-copy.ts";

test("of a conversation's copies, the recorded one counts, then the longest, then one that can be resumed", () => {
  const cases: [Partial<Copy>, Partial<Copy>, number][] = [
    [{ bytes: 9 }, { isRecorded: true }, 1],
    [{ bytes: 9 }, { isRecorded: true, hasTranscript: false }, 1],
    [{}, { bytes: 9 }, 1],
    [{}, { bytes: 9, hasTranscript: false }, 1],
    [{ hasTranscript: false }, {}, 1],
    [{}, {}, 0],
  ];
  for (const [first, second, winner] of cases) {
    const copies = [first, second].map((copy) => ({ isRecorded: false, bytes: 5, hasTranscript: true, ...copy }));
    assert.equal(chooseCopy(copies), copies[winner], JSON.stringify(copies));
  }
});

/** Exporting, indexing and searching histories of 100 MB and 1 GB, made of a real exchange with other words in it. */
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { findProgram } from "../../lib/basics/programs.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { event } from "../support/events.ts";
import { transcriptAt } from "../support/history.ts";
import { seeded } from "../support/random.ts";
import { Sandbox, sandbox } from "../support/sandbox.ts";
import { compare, peakMegabytes, wallMs } from "./compare.ts";

const random = seeded(1);
/** About as in a language: the word of rank n comes 1/n as often as the first. */
const words = (count: number) =>
  Array.from({ length: count }, () => `w${Math.floor(50_000 ** (random.below(1e6) / 1e6)).toString(36)}`).join(" ");

/** The first exchange of a real transcript, with its large bookkeeping records, and a later one with a tool call. */
async function realLines(box: Sandbox) {
  const row = await box.launch("real", "--", "--permission-mode", "acceptEdits");
  await box.say(row, "MOCK_SAY TEXT");
  const first = box.transcript(row.id);
  await box.say(row, "MOCK_BASH echo TEXT");
  await box.exit(row);
  const later = box.transcript(row.id).slice(first.length);
  const fill = (text: string) =>
    text.replaceAll(row.dir, "/home/user/project").replace(/TEXT|Noted\./g, () => words(120));
  return { first: () => fill(first), later: () => fill(later) };
}

export async function history(runtime: string) {
  const ripgrep = findProgram("rg") ?? assert.fail("The history benchmark needs ripgrep (rg)");
  await using small = await sandbox({ runtime });
  await using large = await sandbox({ runtime });
  const { first, later } = await realLines(small);
  const conversation = (bytes: number) => {
    let text = first();
    while (text.length < bytes) text += later();
    return text;
  };
  for (const [box, count] of [[large, 1000], [small, 100]] as const) {
    for (let n = 0; n < count; n++) transcriptAt(box, `p${n % 20}`, `c${n}`, conversation(1e6));
  }
  let megabytes = 0;
  const firstIndex = (box: Sandbox) => async () => {
    await box.ok(["sh", "-c", "rm -rf .cache/claude-tmux .claude/History; sync"]);
    const began = performance.now();
    megabytes = Math.max(megabytes, await peakMegabytes(box, ["claude-recall", "nothing"]));
    return performance.now() - began;
  };
  const growth = await compare(3, firstIndex(large), firstIndex(small));
  const word = `w${(5000).toString(36)}`;
  assert.equal(JSON.parse(await large.ok(["claude-recall", word, "--json"])).length, 10);
  // With its output thrown away, grep would stop at the first match.
  const search = await compare(
    7,
    wallMs(large, `claude-recall ${word}`),
    wallMs(large, `grep -r ${word} .claude/projects | cat`),
  );
  const againstRipgrep = await compare(
    7,
    wallMs(large, `claude-recall ${word}`),
    wallMs(large, `${quoteShell(ripgrep)} ${word} .claude/projects | cat`),
  );

  const afterTurn = async (id: string, bytes: number) => {
    const path = transcriptAt(small, "hook", id, conversation(bytes));
    writeFileSync(
      small.path(`${id}.json`),
      event("Stop", { session_id: id, transcript_path: path, last_assistant_message: null }),
    );
    await small.ok(["sh", "-c", `specstory-sync < ${id}.json`]);
    small.write("turn", later());
    return wallMs(small, `cat turn >> ${path}; specstory-sync < ${id}.json`);
  };
  const hook = await compare(7, await afterTurn("huge", 100e6), await afterTurn("little", 0));
  return { growth, megabytes, search, againstRipgrep, hook };
}

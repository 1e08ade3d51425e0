/** Shows what a command would change, asks, and does it. */
import { confirm, hasTerminal } from "../../lib/basics/cli/ask.ts";
import { withLock } from "../../lib/basics/lock.ts";
import type { Change } from "../../lib/basics/manifest.ts";
import { oneLine } from "../../lib/rules/quote.ts";

export type Answer = "yes" | "ask" | "dry run";

export interface Wording {
  /** Before the list, as a question, when it is done, and when there is nothing to do. */
  heading: string;
  question: string;
  done: string;
  nothing: string;
}

/** False means that the user said no. */
export async function propose(changes: Change[], answer: Answer, words: Wording): Promise<boolean> {
  const lines = changes.map(({ what }) => `  ${oneLine(what)}`);
  console.log("%s", changes.length ? [words.heading, ...lines].join("\n") : words.nothing);
  if (answer === "dry run" || !changes.length) return true;
  if (answer === "ask") {
    if (!hasTerminal()) throw new Error('Cannot ask without a terminal, so nothing was changed (add "--yes")');
    if (!confirm(words.question, "yes")) return false;
  }
  await withLock("install", async () => {
    for (const change of changes) await change.make();
  }, 300_000);
  console.log("%s", words.done);
  return true;
}

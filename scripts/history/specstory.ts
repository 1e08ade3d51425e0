/** The SpecStory CLI as the exporter. It prints, so that its text can be split and marked like our own. */
import { accountOf } from "../../lib/adapters/claude/claude.ts";
import { findProgram, isReachable, runAsync } from "../../lib/basics/programs.ts";
import { mask } from "../../lib/rules/mask.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import type { Head } from "./export-files.ts";

const OPTIONS = ["--print", "--no-cloud-sync", "--no-usage-analytics", "--no-version-check"];

/** A conversation's Markdown, in pieces of at most that many bytes. */
export async function throughSpecStory({ id, dir }: Head, maxBytes: number): Promise<string[]> {
  const program = findProgram("specstory");
  if (!program) throw new Error("Cannot find specstory");
  if (accountOf()) throw new Error("SpecStory does not look in CLAUDE_CONFIG_DIR");
  // It has no option for the project: it takes the current directory's.
  if (!await isReachable(dir)) throw new Error(`SpecStory needs ${dir}, which cannot be reached`);
  const run = await runAsync([program, "sync", "claude", "-s", id, ...OPTIONS], { cwd: dir, timeoutMs: 120_000 });
  if (!run.ok || !run.stdout.trim()) throw new Error(`SpecStory gave nothing for ${id}: ${oneLine(run.stderr, 200)}`);
  return splitText(mask(run.stdout), Math.floor(maxBytes / 3));
}

/** The text in pieces of at most that length, cut at a paragraph or a line where it can be. */
export function splitText(text: string, most: number): string[] {
  const pieces: string[] = [];
  for (let from = 0; from < text.length;) {
    const window = text.slice(from, from + most);
    const cut = from + most >= text.length
      ? undefined
      : ["\n\n", "\n", " "].map((gap) => window.lastIndexOf(gap) + gap.length).find((at) => at > most / 2);
    pieces.push(cut ? window.slice(0, cut) : window.replace(/(?<=.)[\ud800-\udbff]$/s, ""));
    from += pieces.at(-1)!.length;
  }
  return pieces;
}

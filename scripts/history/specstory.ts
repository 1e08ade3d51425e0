/** The SpecStory CLI as the exporter. SpecStory only prints, so that its text can be split and given heads like ours. */
import { accountOf } from "../../lib/adapters/claude/claude.ts";
import { summarise } from "../../lib/adapters/claude/transcript.ts";
import { branchIn } from "../../lib/adapters/claude/turn.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { removeFile } from "../../lib/basics/files.ts";
import { findProgram, runAsync } from "../../lib/basics/programs.ts";
import { isReachable } from "../../lib/basics/reach.ts";
import { MINUTE_MS } from "../../lib/rules/duration.ts";
import { mask } from "../../lib/rules/mask.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { textOrNone } from "../../lib/rules/shapes.ts";
import type { ExportRun } from "./append.ts";
import { writePart } from "./export-files.ts";
import { type ExportHead, MAX_BODY_BYTES } from "./part.ts";
import { asTitle } from "./render.ts";
import { splitText } from "./split-text.ts";
import { readVisits } from "./visits.ts";

const OPTIONS = ["--print", "--no-cloud-sync", "--no-usage-analytics", "--no-version-check"];
const TIMEOUT_MS = 2 * MINUTE_MS;
/** One unit of a string takes at most three bytes in UTF-8. */
const MAX_BODY_CHARS = Math.floor(MAX_BODY_BYTES / 3);

/** Replaces the parts at `paths` with what SpecStory prints. If SpecStory fails, this warns and returns false. */
export async function exportWithSpecStory(old: ExportHead, paths: string[], run: ExportRun): Promise<boolean> {
  const visits = readVisits(old, run.source.path, run.config);
  // SpecStory cannot leave out the lines from an excluded directory.
  if (!visits.isAllowed) return false;
  let markdown: string;
  try {
    markdown = await runSpecStory(old);
  } catch (error) {
    warn(`${messageOf(error)}; using the built-in exporter`);
    return false;
  }
  const bodies = splitText(mask(markdown), MAX_BODY_CHARS);
  const head = specStoryHead(visits.head, run);
  for (const path of paths.slice(bodies.length).reverse()) removeFile(path);
  for (const [index, body] of bodies.entries()) {
    const isLast = index === bodies.length - 1;
    writePart({ head: { ...head, part: index + 1, stamp: isLast ? run.stamp : "" }, body }, run.folder);
  }
  return true;
}

async function runSpecStory({ id, dir }: ExportHead): Promise<string> {
  const program = findProgram("specstory");
  if (!program) throw new Error("Cannot find specstory");
  if (accountOf()) throw new Error("SpecStory does not look in CLAUDE_CONFIG_DIR");
  // SpecStory has no option for the project: it takes that of the current directory.
  if (!await isReachable(dir)) throw new Error(`SpecStory needs ${dir}, which cannot be reached`);
  const argv = [program, "sync", "claude", "-s", id, ...OPTIONS];
  const { ok, stdout, stderr } = await runAsync(argv, { cwd: dir, timeoutMs: TIMEOUT_MS });
  if (!ok || !stdout.trim()) throw new Error(`SpecStory gave nothing for ${id}: ${oneLine(stderr, 200)}`);
  return stdout;
}

function specStoryHead(old: ExportHead, { source }: ExportRun): ExportHead {
  const { title = "", last } = summarise(source.path);
  const titles = { generated: asTitle(title) || undefined };
  return { ...old, by: "specstory", titles, branch: textOrNone(branchIn(last)), speaker: undefined, offset: 0 };
}

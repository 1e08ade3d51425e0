/** Exports many transcripts. One that fails is reported, and the others go on. */
import process from "node:process";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { exportKey, listExports } from "./export-files.ts";
import { exportSource, isCurrent } from "./export.ts";
import type { TranscriptSource } from "./sources.ts";

/** Tells how far a long job has come, once a second. With `always`, also at its end. */
export function progress(what: string, total: number, always = false): (done: number) => void {
  let shownAt = performance.now();
  let isShown = always;
  return (done) => {
    if (done === total ? !isShown : performance.now() - shownAt < 1000) return;
    [shownAt, isShown] = [performance.now(), true];
    process.stderr.write(`${what} ${done} of ${total}${process.stderr.isTTY && done < total ? "\r" : "\n"}`);
  };
}

export async function exportAll(
  sources: TranscriptSource[],
  config: Config,
  showProgress = false,
): Promise<{ written: number; failed: TranscriptSource[] }> {
  const known = sources.length > 5 ? listExports() : undefined;
  const report = progress("Exporting", sources.length, showProgress);
  const result = { written: 0, failed: [] as TranscriptSource[] };
  for (const [index, source] of sources.entries()) {
    try {
      const parts = known?.get(exportKey(source.id, source.agent));
      const isDone = known && isCurrent(source, parts);
      if (!isDone && await exportSource(source, config, known && !parts)) result.written++;
    } catch (error) {
      warn(`Cannot export ${tilde(source.path)}: ${messageOf(error)}`);
      result.failed.push(source);
    }
    report(index + 1);
  }
  return result;
}

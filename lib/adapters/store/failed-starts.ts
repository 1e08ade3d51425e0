/** Counts a project's failed starts, so that a timer does not retry a broken start every few seconds for ever. */
import { messageOf } from "../../basics/cli/errors.ts";
import { removeFile, writeAtomic } from "../../basics/files.ts";
import { statePath } from "../../basics/paths.ts";
import { readStoredOrSetAside } from "../../basics/stored.ts";
import { backoffLeftMs, type BackoffPolicy } from "../../rules/backoff.ts";
import { HOUR_MS, MINUTE_MS } from "../../rules/duration.ts";
import { isNumber, isText, objectWith } from "../../rules/shapes.ts";
import { shortHash } from "../../rules/text.ts";

interface Failures {
  count: number;
  at: number;
  error: string;
}

/** No wait after one failure; then a minute, doubling up to an hour. */
export const START_BACKOFF: BackoffPolicy = { fromCount: 2, firstMs: MINUTE_MS, maxMs: HOUR_MS };

/** The format of `backoff/` in the state directory. */
export const FAILED_STARTS_FORMAT = { isValid: objectWith<Failures>({ count: isNumber, at: isNumber, error: isText }) };

function fileOf(dir: string): string {
  return statePath("backoff", `${shortHash(dir)}.json`);
}

/** Runs `start`, unless the project is backing off. The caller holds the project's launch lock. */
export async function withBackoff<T>(project: { name: string; dir: string }, start: () => Promise<T>): Promise<T> {
  const last = readStoredOrSetAside(fileOf(project.dir), FAILED_STARTS_FORMAT);
  const leftMs = last ? backoffLeftMs(last, START_BACKOFF, Date.now()) : 0;
  if (last && leftMs > 0) {
    const seconds = Math.ceil(leftMs / 1000);
    const wayOut = `"claude-launch ${project.name}" tries now`;
    throw new Error(`Backing off for ${seconds} s more after ${last.count} failures (${wayOut}). ${last.error}`);
  }
  try {
    const result = await start();
    forgetFailedStarts(project.dir);
    return result;
  } catch (error) {
    const failures: Failures = { count: (last?.count ?? 0) + 1, at: Date.now(), error: messageOf(error) };
    writeAtomic(fileOf(project.dir), JSON.stringify(failures));
    throw error;
  }
}

/** Ends the back-off of the project in that directory. */
export function forgetFailedStarts(dir: string): void {
  removeFile(fileOf(dir));
}

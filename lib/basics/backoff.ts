/** Keeps a timer from retrying, every few seconds for ever, a start that keeps failing. */
import { shortHash } from "../rules/text.ts";
import { messageOf } from "./cli/cli.ts";
import { readText, removeFile, tryJson, writeAtomic } from "./files.ts";
import { statePath } from "./paths.ts";

interface Failures {
  count: number;
  at: number;
  error: string;
}

/** The wait after that many failures in a row: none after one, then a minute, doubling up to an hour. */
export function backoffMs(failures: number): number {
  return failures < 2 ? 0 : Math.min(60_000 * 2 ** (failures - 2), 3_600_000);
}

function fileOf(key: string): string {
  return statePath("backoff", `${shortHash(key)}.json`);
}

/** Runs `attempt`, unless it failed too lately. The caller holds a lock for `key`. */
export async function withBackoff<T>(key: string, wayOut: string, attempt: () => Promise<T>): Promise<T> {
  const last = tryJson<Failures>(readText(fileOf(key)));
  const leftMs = last && last.at <= Date.now() ? last.at + backoffMs(last.count) - Date.now() : 0;
  if (leftMs > 0) {
    const seconds = Math.ceil(leftMs / 1000);
    throw new Error(`Backing off for ${seconds} s more after ${last!.count} failures (${wayOut}). ${last!.error}`);
  }
  try {
    const result = await attempt();
    forgetFailures(key);
    return result;
  } catch (error) {
    const failures: Failures = { count: (last?.count ?? 0) + 1, at: Date.now(), error: messageOf(error) };
    writeAtomic(fileOf(key), JSON.stringify(failures));
    throw error;
  }
}

/** Ends the back-off. */
export function forgetFailures(key: string): void {
  removeFile(fileOf(key));
}

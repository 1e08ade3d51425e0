/** Tells the user on stderr how far a long job has come. */
import process from "node:process";
import { SECOND_MS } from "../../lib/rules/duration.ts";

/**
 * Returns the function to call after each item. It prints at most once a second.
 * A job that took under a second prints nothing, unless `alwaysShowEnd` is set.
 */
export function progressReporter(verb: string, total: number, { alwaysShowEnd = false } = {}): (done: number) => void {
  let shownAt = performance.now();
  let showsEnd = alwaysShowEnd;
  return (done) => {
    const isEnd = done === total;
    const isDue = isEnd ? showsEnd : performance.now() - shownAt >= SECOND_MS;
    if (!isDue) return;
    shownAt = performance.now();
    showsEnd = true;
    const lineEnd = process.stderr.isTTY && !isEnd ? "\r" : "\n";
    process.stderr.write(`${verb} ${done} of ${total}${lineEnd}`);
  };
}

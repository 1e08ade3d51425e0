/** Waiting for a condition, with a deadline. */

/** Resolves after that long. */
export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** The same for code that cannot await. */
export function pauseBlocking(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** The first truthy result of `check`, or `undefined` once the time is up. It is always tried once. */
export async function waitFor<T>(
  check: () => T | false | undefined | Promise<T | false | undefined>,
  timeoutMs: number,
  everyMs = 20,
): Promise<T | undefined> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (performance.now() >= deadline) return undefined;
    await pause(everyMs);
  }
}

/** The one back-off: a wait that doubles with each failure, up to a maximum. */

export interface BackoffPolicy {
  /** The count of failures at which waiting begins. */
  fromCount: number;
  firstMs: number;
  maxMs: number;
}

/** The wait after that many failures in a row. */
export function backoffMs(count: number, { fromCount, firstMs, maxMs }: BackoffPolicy): number {
  if (count < fromCount) return 0;
  return Math.min(firstMs * 2 ** (count - fromCount), maxMs);
}

/** How much of the wait is left, when the last of `count` failures was `at`. A clock that was set back ends the wait. */
export function backoffLeftMs(
  { count, at }: { count: number; at: number },
  policy: BackoffPolicy,
  now: number,
): number {
  if (at > now) return 0;
  return Math.max(0, at + backoffMs(count, policy) - now);
}

/** The hourly limit on messages from one sender to one target, which stops two Claudes from answering each other for ever. */
import { writeAtomic } from "../../basics/files.ts";
import { withLock } from "../../basics/lock.ts";
import { statePath } from "../../basics/paths.ts";
import { readStoredOrSetAside } from "../../basics/stored.ts";
import { HOUR_MS } from "../../rules/duration.ts";
import { arrayOf, isNumber } from "../../rules/shapes.ts";
import { shortHash } from "../../rules/text.ts";

const LOCK_TIMEOUT_MS = 30_000;

/** A file holds the times of the last hour's messages. */
export const MESSAGE_RATES_FORMAT = { isValid: arrayOf(isNumber) };

/** Runs `send` if the sender is within its limit for the target. A send that fails does not count. */
export async function withinLimit<T>(
  { from, to, perHour }: { from: string; to: string; perHour: number },
  send: () => Promise<T>,
): Promise<T> {
  const key = shortHash(`${from}\0${to}`);
  const now = Date.now();
  await changeTimes(key, (times) => {
    if (times.length < perHour) return [...times, now];
    throw new Error(`"${from}" has reached its limit of ${perHour} messages an hour to it (see "messagesPerHour")`);
  });
  try {
    return await send();
  } catch (error) {
    await changeTimes(key, (times) => times.filter((_, index) => index !== times.indexOf(now)));
    throw error;
  }
}

function changeTimes(key: string, change: (times: number[]) => number[]): Promise<void> {
  const file = statePath("rates", `${key}.json`);
  return withLock(`rate-${key}`, () => {
    const stored = readStoredOrSetAside(file, MESSAGE_RATES_FORMAT) ?? [];
    const lastHour = stored.filter((at) => Math.abs(Date.now() - at) < HOUR_MS);
    writeAtomic(file, JSON.stringify(change(lastHour)));
  }, LOCK_TIMEOUT_MS);
}

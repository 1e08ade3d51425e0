/** The claim: the lock that a script holds on a conversation while it starts or ends its Claude. */
import { withLock } from "../../basics/lock.ts";

/** Another script's start can take a minute, and may have waited for one more. */
const CLAIM_TIMEOUT_MS = 120_000;

/** Runs `work` while nothing else starts the conversation, or puts it to sleep. */
export function withClaim<T>(id: string, work: () => T | Promise<T>): Promise<T> {
  return withLock(`claim-${id}`, work, CLAIM_TIMEOUT_MS);
}

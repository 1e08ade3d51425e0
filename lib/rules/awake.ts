/** Decides which conversations a restore starts, and which it leaves asleep. */

/** What one idle Claude holds, with room for an MCP server or two. */
const BYTES_PER_IDLE_CLAUDE = 250e6;
/** A restore leaves this much for everything else. */
const RESERVED_BYTES = 500e6;

export const LOW_MEMORY = "memory is short";

/** A conversation that a restore could start. */
export interface AwakeCandidate {
  activeAt: number;
  /** Its last turn has stopped, or a message waits for it. */
  hasWork: boolean;
}

/** For each candidate, why it is left asleep, or `undefined` if it starts. `limit` is the `restoreAwake` setting. */
export function reasonsToLeaveAsleep(
  candidates: AwakeCandidate[],
  { limit = Infinity, freeBytes }: { limit?: number; freeBytes: number },
): (string | undefined)[] {
  const latestFirst = candidates.toSorted((a, b) => b.activeAt - a.activeAt);
  const wanted = latestFirst.filter((candidate, rank) => rank < limit || candidate.hasWork);
  const workFirst = wanted.toSorted((a, b) => Number(b.hasWork) - Number(a.hasWork));
  const fitting = workFirst.slice(0, Math.max(1, claudesThatFit(freeBytes)));
  return candidates.map((candidate) => {
    if (!wanted.includes(candidate)) return `"restoreAwake" is ${limit}`;
    return fitting.includes(candidate) ? undefined : LOW_MEMORY;
  });
}

/** How many more Claudes that much free memory can hold. */
export function claudesThatFit(freeBytes: number): number {
  return Math.max(0, Math.floor((freeBytes - RESERVED_BYTES) / BYTES_PER_IDLE_CLAUDE));
}

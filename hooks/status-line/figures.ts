/** The figures that the built-in line and Starship's variables write in the same way. */
import type { RateLimit } from "../../lib/adapters/claude/status-input.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../lib/rules/duration.ts";

/** Writes a cost as "$0.71". */
export function formatCost(dollars: number | undefined): string | undefined {
  return dollars === undefined ? undefined : `$${dollars.toFixed(2)}`;
}

/** Writes how much of a limit is used, and how long it is until the limit resets: "42% (2h 47m)". */
export function formatRateLimit(limit: RateLimit | undefined, now: number): string | undefined {
  if (!limit) return undefined;
  const used = `${Math.floor(limit.usedPercent)}%`;
  const leftMs = (limit.resetsAt ?? 0) - now;
  if (leftMs <= 0) return used;
  const days = Math.floor(leftMs / DAY_MS);
  const hours = Math.floor(leftMs % DAY_MS / HOUR_MS);
  const minutes = Math.floor(leftMs % HOUR_MS / MINUTE_MS);
  return days ? `${used} (${days}d ${hours}h)` : `${used} (${hours}h ${minutes}m)`;
}

/** What Claude Code gives its status line. Any of it can be null or missing. */
import { tryJson } from "../../lib/basics/files.ts";
import { oneLine } from "../../lib/rules/quote.ts";

export interface Payload {
  /** The value at a dotted path, if it is text, a number or a boolean. */
  text(path: string): string | undefined;
  number(path: string): number | undefined;
}

export function parsePayload(input: string): Payload {
  const root = tryJson<unknown>(input);
  const at = (path: string): unknown =>
    path.split(".").reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], root);
  return {
    text: (path) => /^(string|number|boolean)$/.test(typeof at(path)) && oneLine(String(at(path))) || undefined,
    number: (path) => Number.isFinite(at(path)) ? at(path) as number : undefined,
  };
}

/** The directory that Claude is working in. */
export function directoryOf({ text }: Payload): string | undefined {
  return text("workspace.current_dir") ?? text("workspace.project_dir") ?? text("cwd");
}

/** The tokens that the last request sent, and their share of the window, rounded down. */
export function contextUse({ number }: Payload): { tokens?: number; percent?: number } {
  const parts = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"]
    .flatMap((key) => number(`context_window.current_usage.${key}`) ?? []);
  const tokens = parts.length ? parts.reduce((sum, part) => sum + part) : undefined;
  const size = number("context_window.context_window_size");
  return { tokens, percent: tokens && size ? Math.floor(tokens * 100 / size) : undefined };
}

/** "$0.71". */
export function costOf({ number }: Payload): string | undefined {
  const dollars = number("cost.total_cost_usd");
  return dollars === undefined ? undefined : `$${dollars.toFixed(2)}`;
}

/** "42% (2h 47m)": how much of a limit is used, and how long until it resets. */
export function limitOf({ number }: Payload, window: "five_hour" | "seven_day", now: number): string | undefined {
  const used = number(`rate_limits.${window}.used_percentage`);
  if (used === undefined) return undefined;
  const leftMs = (number(`rate_limits.${window}.resets_at`) ?? 0) * 1000 - now;
  const [days, hours, minutes] = [leftMs / 86_400_000, leftMs / 3_600_000 % 24, leftMs / 60_000 % 60].map(Math.floor);
  return `${Math.floor(used)}%${leftMs <= 0 ? "" : days ? ` (${days}d ${hours}h)` : ` (${hours}h ${minutes}m)`}`;
}

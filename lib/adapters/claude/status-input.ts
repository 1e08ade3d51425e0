/** The JSON that Claude Code hands to its status line. Any field of it can be null or missing. */
import { SECOND_MS } from "../../rules/duration.ts";
import { oneLine } from "../../rules/quote.ts";
import { isBoolean, isNumber, isObject, isText, parseJson } from "../../rules/shapes.ts";

/** How much of a rate limit is used, and when the limit resets, in milliseconds since the epoch. */
export interface RateLimit {
  usedPercent: number;
  resetsAt?: number;
}

/** What Claude Code reports. Each text is one line, with no terminal escape. */
export interface StatusInput {
  id?: string;
  name?: string;
  transcript?: string;
  /** The directory that Claude is working in. */
  dir?: string;
  model?: string;
  /** Claude Code's own figure for the context in use, which allows for the room that compaction needs. */
  usedPercent?: number;
  /** The tokens that the last request sent. */
  sentTokens?: number;
  /** `sentTokens` as a share of the context window, rounded down. */
  sentPercent?: number;
  costDollars?: number;
  fiveHourLimit?: RateLimit;
  sevenDayLimit?: RateLimit;
  /** The values of `VERBATIM_FIELDS`, as text. */
  verbatim(): Record<string, string | undefined>;
}

/** The fields that Starship gets unchanged, under the names that starship-claude gave them. */
const VERBATIM_FIELDS = {
  SESSION_ID: "session_id",
  TRANSCRIPT_PATH: "transcript_path",
  CWD: "cwd",
  WORKSPACE_CURRENT_DIR: "workspace.current_dir",
  WORKSPACE_PROJECT_DIR: "workspace.project_dir",
  WORKTREE: "workspace.git_worktree",
  VERSION: "version",
  OUTPUT_STYLE: "output_style.name",
  MODEL_ID: "model.id",
  MODEL_DISPLAY_NAME: "model.display_name",
  COST_RAW: "cost.total_cost_usd",
  TOTAL_DURATION_MS: "cost.total_duration_ms",
  API_DURATION_MS: "cost.total_api_duration_ms",
  LINES_ADDED: "cost.total_lines_added",
  LINES_REMOVED: "cost.total_lines_removed",
  TOTAL_INPUT_TOKENS: "context_window.total_input_tokens",
  TOTAL_OUTPUT_TOKENS: "context_window.total_output_tokens",
  CONTEXT_SIZE: "context_window.context_window_size",
  USED_PERCENT: "context_window.used_percentage",
  EXCEEDS_200K: "exceeds_200k_tokens",
  INPUT_TOKENS: "context_window.current_usage.input_tokens",
  OUTPUT_TOKENS: "context_window.current_usage.output_tokens",
  CACHE_CREATION: "context_window.current_usage.cache_creation_input_tokens",
  CACHE_READ: "context_window.current_usage.cache_read_input_tokens",
  RATE_5H_RAW: "rate_limits.five_hour.used_percentage",
  RATE_5H_RESETS: "rate_limits.five_hour.resets_at",
  RATE_7D_RAW: "rate_limits.seven_day.used_percentage",
  RATE_7D_RESETS: "rate_limits.seven_day.resets_at",
};

const SENT_TOKEN_FIELDS = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];

/** Reads the status line's input. Text that is not JSON gives an input in which nothing is known. */
export function parseStatusInput(input: string): StatusInput {
  const json = parseJson(input);
  const text = (path: string): string | undefined => textAt(json, path);
  const sentTokens = sentTokensIn(json);
  const windowTokens = numberAt(json, "context_window.context_window_size");
  return {
    id: text("session_id"),
    name: text("session_name"),
    transcript: text("transcript_path"),
    dir: text("workspace.current_dir") ?? text("workspace.project_dir") ?? text("cwd"),
    model: text("model.display_name") ?? text("model.id"),
    usedPercent: numberAt(json, "context_window.used_percentage"),
    sentTokens,
    sentPercent: sentTokens && windowTokens ? Math.floor(sentTokens * 100 / windowTokens) : undefined,
    costDollars: numberAt(json, "cost.total_cost_usd"),
    fiveHourLimit: limitAt(json, "rate_limits.five_hour"),
    sevenDayLimit: limitAt(json, "rate_limits.seven_day"),
    verbatim: () => Object.fromEntries(Object.entries(VERBATIM_FIELDS).map(([name, path]) => [name, text(path)])),
  };
}

function sentTokensIn(json: unknown): number | undefined {
  const counts = SENT_TOKEN_FIELDS.flatMap((field) => numberAt(json, `context_window.current_usage.${field}`) ?? []);
  return counts.length ? counts.reduce((sum, count) => sum + count) : undefined;
}

function limitAt(json: unknown, path: string): RateLimit | undefined {
  const usedPercent = numberAt(json, `${path}.used_percentage`);
  if (usedPercent === undefined) return undefined;
  const resetSecond = numberAt(json, `${path}.resets_at`);
  return { usedPercent, resetsAt: resetSecond && resetSecond * SECOND_MS };
}

function textAt(json: unknown, path: string): string | undefined {
  const value = valueAt(json, path);
  if (!isText(value) && !isNumber(value) && !isBoolean(value)) return undefined;
  return oneLine(String(value)) || undefined;
}

function numberAt(json: unknown, path: string): number | undefined {
  const value = valueAt(json, path);
  return isNumber(value) ? value : undefined;
}

function valueAt(json: unknown, dottedPath: string): unknown {
  let value = json;
  for (const key of dottedPath.split(".")) value = isObject(value) ? value[key] : undefined;
  return value;
}

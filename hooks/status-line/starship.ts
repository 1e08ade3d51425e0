/** The status line through Starship, with the variables that starship-claude's configurations read. */
import { existsSync } from "node:fs";
import process from "node:process";
import { summarise } from "../../lib/adapters/claude/transcript.ts";
import { findProgram, run } from "../../lib/basics/programs.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { contextUse, costOf, directoryOf, limitOf, type Payload } from "./payload.ts";

/** Each variable that is a field of the payload, as it is. */
const COPIED = {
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

/** From the Nerd Fonts. */
const ICONS = { haiku: "\uee0d", opus: "\u{f16a6}", other: "\u{f06a9}" };

/** The variables that have a value. */
export function variablesOf(payload: Payload, waiting: number): Record<string, string> {
  const { tokens, percent } = contextUse(payload);
  const model = (payload.text("model.display_name") ?? payload.text("model.id"))?.toLowerCase();
  const values = {
    ...Object.fromEntries(Object.entries(COPIED).map(([name, path]) => [name, payload.text(path)])),
    CURRENT_TOKENS: tokens,
    PERCENT_RAW: percent,
    CONTEXT: `${percent ?? "~~"}%`.padStart(3),
    MODEL: model,
    MODEL_NERD: model && `${ICONS[(model.match(/haiku|opus/)?.[0] ?? "other") as keyof typeof ICONS]} ${model}`,
    COST: costOf(payload),
    RATE_5H: limitOf(payload, "five_hour", Date.now()),
    RATE_7D: limitOf(payload, "seven_day", Date.now()),
    SUMMARY: payload.text("session_name") ?? oneLine(summarise(payload.text("transcript_path")).title ?? "", 100),
    WAITING: waiting || undefined,
  };
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) =>
      value === undefined || value === "" ? [] : [[`CLAUDE_${name}`, `${value}`]]
    ),
  );
}

/** What Starship prints with that configuration. */
export function throughStarship(config: string, payload: Payload, waiting: number): string {
  const starship = findProgram("starship");
  if (!starship) throw new Error(`Cannot use ${config}: Starship is not installed`);
  if (!existsSync(config)) throw new Error(`Cannot find ${config}`);
  const dir = directoryOf(payload);
  if (dir && existsSync(dir)) process.chdir(dir);
  // With a shell's name, Starship would wrap its colours for that shell's prompt.
  const env = {
    ...process.env,
    ...variablesOf(payload, waiting),
    PWD: process.cwd(),
    STARSHIP_CONFIG: config,
    STARSHIP_SHELL: "sh",
  };
  const { ok, stdout, stderr } = run([starship, "prompt"], { env });
  if (!ok || /Unable to parse the config/.test(stderr)) throw new Error(`Starship failed: ${stderr}`);
  return stdout;
}

/** The tmux options that change what the plugin's commands do. `wiring.ts` reads the options for keys. */
import { readOptions } from "../../lib/adapters/tmux/tmux.ts";
import { parseDurationMs, SECOND_MS } from "../../lib/rules/duration.ts";

/** The levels of the plugin's log, from the least to the most severe. */
export const LOG_LEVELS = ["debug", "info", "warn", "error"] as const;

/** One of `LOG_LEVELS`. */
export type LogLevel = typeof LOG_LEVELS[number];

/** The options' values, with their defaults filled in. */
export interface PluginOptions {
  installs: boolean;
  logLevel: LogLevel;
  autoRestores: boolean;
  /** The longest wait for a new shell's prompt. */
  shellWaitMs: number;
}

const DEFAULT_SHELL_WAIT_MS = 2 * SECOND_MS;

let options: PluginOptions | undefined;

/** The plugin's options. tmux is asked for them once. */
export function pluginOptions(): PluginOptions {
  return options ??= readPluginOptions();
}

function readPluginOptions(): PluginOptions {
  const [install, level, autoRestore, delay] = readOptions(
    "@claude-install",
    "@claude-log-level",
    "@claude-resurrect-auto-restore",
    "@claude-resurrect-restore-delay",
  ).map((value) => value.trim().toLowerCase());
  return {
    installs: install === "on",
    logLevel: LOG_LEVELS.find((known) => known === level) ?? "info",
    autoRestores: !["off", "false", "no", "0"].includes(autoRestore),
    shellWaitMs: parseRestoreDelayMs(delay),
  };
}

/** A duration, or else the number of seconds that the text begins with. Any other text gives the default. */
export function parseRestoreDelayMs(text: string): number {
  const durationMs = parseDurationMs(text);
  if (durationMs !== undefined) return durationMs;
  const seconds = parseFloat(text);
  return seconds >= 0 ? seconds * SECOND_MS : DEFAULT_SHELL_WAIT_MS;
}

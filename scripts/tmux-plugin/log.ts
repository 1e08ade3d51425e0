/** The plugin's output. tmux would show stdout over the user's pane, so it goes to a log or to the status line. */
import { showMessage } from "../../lib/adapters/tmux/clients.ts";
import { appendLog } from "../../lib/basics/files.ts";
import { statePath, tilde } from "../../lib/basics/paths.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { isFailure, isUp, type RevivalResult } from "../../lib/rules/revival-result.ts";
import { counted } from "../../lib/rules/text.ts";
import { LOG_LEVELS, type LogLevel, pluginOptions } from "./options.ts";

/** The path of the plugin's log. */
export function pluginLogFile(): string {
  return statePath("plugin.log");
}

/** Appends a line to the log, unless its level is below `@claude-log-level`. */
export function logPlugin(level: LogLevel, text: string): void {
  // An error is logged without a question to tmux, whose silence may be the error.
  const isWanted = level === "error" || LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(pluginOptions().logLevel);
  if (!isWanted) return;
  appendLog(pluginLogFile(), `${new Date().toISOString()} ${level} ${oneLine(text)}`);
}

/** Shows a message in the status line, and logs it. */
export function showAndLog(level: LogLevel, text: string): void {
  logPlugin(level, text);
  showMessage(`Claude: ${text}`);
}

/** Logs one line of a restore's report. */
export function logRestoreLine(line: string, result?: RevivalResult): void {
  logPlugin(result && isFailure(result) ? "error" : "info", line);
}

/** Shows how many conversations a restore brought up. */
export function showRestoreSummary(results: RevivalResult[]): void {
  const upCount = results.filter(isUp).length;
  const asleepCount = results.filter(({ kind }) => kind === "asleep").length;
  const asleep = asleepCount ? `, ${asleepCount} asleep` : "";
  const hint = upCount + asleepCount < results.length ? `; for the rest, see ${tilde(pluginLogFile())}` : "";
  showAndLog(results.some(isFailure) ? "error" : "info", `${counted(upCount, "conversation")} up${asleep}${hint}`);
}

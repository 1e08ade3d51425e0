/** What Claude Code's `settings.json` says about our hooks. */
import { join } from "node:path";
import { readText } from "../../basics/files.ts";
import type { Wiring } from "../../basics/manifest.ts";
import { accountDir, accountOf } from "./claude.ts";

/** The current account's settings. */
export function settingsFile(): string {
  return join(accountDir(accountOf()), "settings.json");
}

/** Whether the kit is enabled as a Claude Code plugin, whose name may not begin with "claude-". */
export function isPluginOn(): boolean {
  return /"tmux-kit@[^"]*"\s*:\s*true/.test(readText(settingsFile()) ?? "");
}

/** Whether `session-track` runs, from the settings or the plugin. */
export function isTrackerWired(): boolean {
  return !!readText(settingsFile())?.includes("session-track") || isPluginOn();
}

/** Whether a hook keeps our records: `session-track`, or else those of `claude-tmux`. */
export function isHookWired(): boolean {
  return isTrackerWired() || !!readText(settingsFile())?.includes("hook on-session-end");
}

/** Whether a command line is that hook of ours, from wherever: the program, its arguments, and at most a redirection. */
export function runs(command: string, { hook, args }: Pick<Wiring, "hook" | "args">): boolean {
  return new RegExp(`(^|[/'" ])${hook}(\\.[jt]s)?['"]?${args ? ` +${args}` : ""}( *$| +[\\d>|])`).test(command);
}

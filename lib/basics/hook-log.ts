/** `~/.claude-tmux/hook.log`, since nobody reads a hook's output. */
import { oneLine } from "../rules/quote.ts";
import { appendLog } from "./files.ts";
import { untrustedStatusPath } from "./paths.ts";

/** Logs a line. It never throws. */
export function logHook(hook: string, what: unknown): void {
  try {
    appendLog(untrustedStatusPath("hook.log"), `${new Date().toISOString()} ${hook}: ${oneLine(String(what))}`);
  } catch {
    // With a full disk there is nowhere left to say so, and Claude must not be disturbed.
  }
}

/** Our entries in Claude Code's `settings.json`. */
import { join } from "node:path";
import { accountDir, accountOf } from "../claude.ts";
import { readText } from "../files.ts";
import { isObject, parseJsonc, setJsonValue } from "../jsonc.ts";
import { tilde } from "../paths.ts";
import { quoteShell } from "../quote.ts";
import { binDir, HOOKS, type Wiring } from "./contents.ts";

/** The current account's settings. */
export function settingsFile(): string {
  return join(accountDir(accountOf()), "settings.json");
}

/** Where the current account's hooks are installed. */
export function hooksDir(): string {
  return join(accountDir(accountOf()), "hooks");
}

/** Where a hook or a command is installed. */
export function installedPath(name: string): string {
  return join(HOOKS.includes(name) ? hooksDir() : binDir(), name);
}

/** Whether the settings mention `session-track`. */
export function isTrackerWired(): boolean {
  return !!readText(settingsFile())?.includes("session-track");
}

/** Whether a hook keeps our records: `session-track`, or else those of `claude-tmux`. */
export function isHookWired(): boolean {
  return isTrackerWired() || !!readText(settingsFile())?.includes("hook on-session-end");
}

/** What an installation puts in the settings. */
export interface Wanted {
  wirings: Wiring[];
  statusLine?: boolean;
}

/** The settings with every entry of ours that they lack. The rest of the text stays as it is. */
export async function wire(source: string | undefined, wanted: Wanted): Promise<{ text: string; added: string[] }> {
  const file = tilde(settingsFile());
  let text = source?.trim() ? source : "{}\n";
  // Claude Code skips a file with a comment or a trailing comma, so entries added to one would never run.
  const { value } = await parseJsonc(file, text, true);
  const hooks = isObject(value) ? value.hooks ?? {} : undefined;
  if (!isObject(hooks)) throw new Error(`Cannot change ${file}: it, and "hooks" in it, must be { … } objects`);
  const added: string[] = [];
  for (const { hook, args, event, matcher, async, alone } of wanted.wirings) {
    const groups = hooks[event] ?? [];
    if (!Array.isArray(groups)) throw new Error(`Cannot change ${file}: "hooks.${event}" must be a [ … ] list`);
    if (new RegExp(`[/"]${hook}(\\.[jt]s)?['"\\\\ ]`).test(JSON.stringify(groups))) continue;
    if (alone && groups.length) {
      throw new Error(`Cannot add ${hook}: ${file} has another ${event} hook (take it out first)`);
    }
    const command = [quoteShell(installedPath(hook)), ...args ? [args] : []].join(" ");
    const group = { matcher, hooks: [{ type: "command", command, async }] };
    text = await setJsonValue(text, ["hooks", event, -1], group);
    if (!added.includes(event)) added.push(event);
  }
  const command = quoteShell(installedPath("status-line"));
  if (
    wanted.statusLine &&
    !JSON.stringify((value as { statusLine?: unknown }).statusLine ?? "").includes("hooks/status-line")
  ) {
    // Without an interval, an idle session would never learn that another has begun to wait.
    text = await setJsonValue(text, ["statusLine"], { type: "command", command, refreshInterval: 5 });
    added.push("the status line");
  }
  return { text, added };
}

/** Our entries in Claude Code's `settings.json`. */
import { join } from "node:path";
import { accountDir, accountOf } from "../../lib/adapters/claude/claude.ts";
import { hooksIn, isCommandFor, settingsFile } from "../../lib/adapters/claude/settings.ts";
import { parseJsonc, setJsonValue } from "../../lib/basics/jsonc.ts";
import { binDir, HOOKS, type Wiring } from "../../lib/basics/manifest.ts";
import { home, tilde } from "../../lib/basics/paths.ts";
import { quoteShell, splitShell } from "../../lib/rules/quote.ts";
import { isObject } from "../../lib/rules/shapes.ts";
import type { Edit } from "./ledger.ts";
import { isSame, valueAt } from "./user-files.ts";

/** Where the current account's hooks are installed. */
export function hooksDir(): string {
  return join(accountDir(accountOf()), "hooks");
}

/** Where a hook or a command is installed. */
export function installedPath(name: string): string {
  return join(HOOKS.includes(name) ? hooksDir() : binDir(), name);
}

/** The path of a command line's program, with the home in it expanded. */
export function programOf(command: string): string {
  return (splitShell(command)[0] ?? "").replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, home);
}

export function isOurStatusLine(settings: unknown): boolean {
  return /\/hooks\/status-line(\.[jt]s)?$/.test(programOf(String(valueAt(settings, ["statusLine", "command"]))));
}

export function statusLineEdit(): Edit {
  // Without an interval, an idle session would never learn that another has begun to wait.
  const value = { type: "command", command: quoteShell(installedPath("status-line")), refreshInterval: 5 };
  return { kind: "value", file: settingsFile(), path: ["statusLine"], value };
}

/** The settings with every entry of ours that they lack, taking the hooks in `gone` for removed. The rest stays. */
export async function wireHooks(
  source: string | undefined,
  wirings: Wiring[],
  gone: object[] = [],
): Promise<{ text: string; added: string[] }> {
  const file = tilde(settingsFile());
  let text = source?.trim() ? source : "{}\n";
  // Claude Code skips a file with a comment or a trailing comma, so entries added to one would never run.
  const { value } = await parseJsonc(file, text, true);
  const hooks = isObject(value) ? ("hooks" in value ? value.hooks : {}) : undefined;
  if (!isObject(hooks)) throw new Error(`Cannot change ${file}: it, and "hooks" in it, must be { … } objects`);
  const added: string[] = [];
  for (const { hook, args, event, matcher, async, alone } of wirings) {
    if (!Array.isArray(hooks[event] ?? [])) {
      throw new Error(`Cannot change ${file}: "hooks.${event}" must be a [ … ] list`);
    }
    const present = hooksIn(value).filter((one) => one.event === event && !gone.some((old) => isSame(old, one.hook)));
    if (present.some(({ command }) => isCommandFor(command, { hook, args }))) continue;
    if (alone && present.length) {
      throw new Error(`Cannot add ${hook}: ${file} has another ${event} hook (take it out first)`);
    }
    const command = [quoteShell(installedPath(hook)), ...args ? [args] : []].join(" ");
    const group = { matcher, hooks: [{ type: "command", command, async }] };
    text = await setJsonValue(text, ["hooks", event, -1], group);
    if (!added.includes(event)) added.push(event);
  }
  return { text, added };
}

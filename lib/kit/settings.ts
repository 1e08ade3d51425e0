/** Our entries in Claude Code's `settings.json`. */
import { join } from "node:path";
import { accountDir, accountOf } from "../claude.ts";
import { readText } from "../files.ts";
import { isObject, parseJsonc, setJsonValue } from "../jsonc.ts";
import { tilde } from "../paths.ts";
import { quoteShell } from "../quote.ts";
import { type Wiring, WIRINGS } from "./contents.ts";

/** The current account's settings. */
export function settingsFile(): string {
  return join(accountDir(accountOf()), "settings.json");
}

/** Where the current account's hooks are installed. */
export function hooksDir(): string {
  return join(accountDir(accountOf()), "hooks");
}

/** Whether the settings mention the hook that keeps our records. */
export function isHookWired(): boolean {
  return !!readText(settingsFile())?.includes("session-track");
}

/** The settings with every entry of ours that they lack. The rest of the text stays as it is. */
export async function wire(source: string | undefined): Promise<{ text: string; added: Wiring[] }> {
  const file = tilde(settingsFile());
  let text = source?.trim() ? source : "{}\n";
  // Claude Code skips a file with a comment or a trailing comma, so entries added to one would never run.
  const { value } = await parseJsonc(file, text, true);
  const hooks = isObject(value) ? value.hooks ?? {} : undefined;
  if (!isObject(hooks)) throw new Error(`Cannot change ${file}: it, and "hooks" in it, must be { … } objects`);
  const added: Wiring[] = [];
  for (const wiring of WIRINGS) {
    const { hook, event, matcher, async } = wiring;
    const groups = hooks[event] ?? [];
    if (!Array.isArray(groups)) throw new Error(`Cannot change ${file}: "hooks.${event}" must be a [ … ] list`);
    if (new RegExp(`[/"]${hook}(\\.[jt]s)?['"\\\\ ]`).test(JSON.stringify(groups))) continue;
    const group = { matcher, hooks: [{ type: "command", command: quoteShell(join(hooksDir(), hook)), async }] };
    text = await setJsonValue(text, ["hooks", event, -1], group);
    added.push(wiring);
  }
  return { text, added };
}

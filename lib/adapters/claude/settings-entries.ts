/** The entries of Claude Code's `settings.json` that the installer writes and the doctor reads: their paths and shapes. */
import { join } from "node:path";
import { readText } from "../../basics/files.ts";
import { type JsonPath, keysOfObject, valueAt } from "../../rules/json-path.ts";
import { isObject, parseJson, textOrNone } from "../../rules/shapes.ts";
import { type HookEntry, hooksIn } from "./settings.ts";

/** The event of the hooks that may block or rewrite a tool call. */
export const GUARD_EVENT = "PreToolUse";

/** Where the status line is set. */
export const STATUS_LINE_PATH: JsonPath = ["statusLine"];

/** Where an event's list of hook groups is. */
export function hookListPath(event: string): JsonPath {
  return ["hooks", event];
}

/** A group for that list, with one hook. */
export function hookGroup(hook: object, matcher?: unknown): object {
  return { matcher, hooks: [hook] };
}

/** A hook that runs a shell command. With `async`, the turn does not wait for it. */
export function commandHook(command: string, { async }: { async?: boolean } = {}): object {
  return { type: "command", command, async };
}

/** The path to delete in order to remove a hook: that of its group, if the group has no other hook. */
export function hookRemovalPath(settings: unknown, { event, group, index }: HookEntry): JsonPath {
  const groupPath = [...hookListPath(event), group];
  const siblings = valueAt(settings, [...groupPath, "hooks"]);
  const isAlone = Array.isArray(siblings) && siblings.length === 1;
  return isAlone ? groupPath : [...groupPath, "hooks", index];
}

/** Why a hook for one of these events cannot be added to the settings, if it cannot. */
export function whyHooksCannotBeAdded(settings: unknown, events: string[]): string | undefined {
  if (!isObject(settings) || ("hooks" in settings && !isObject(settings.hooks))) {
    return 'it, and "hooks" in it, must be { … } objects';
  }
  const malformed = events.find((event) => !Array.isArray(valueAt(settings, hookListPath(event)) ?? []));
  return malformed && `"hooks.${malformed}" must be a [ … ] list`;
}

/** The events that the settings name, with or without hooks. */
export function hookEventsIn(settings: unknown): string[] {
  return keysOfObject(valueAt(settings, ["hooks"]));
}

/** The hooks that see a shell command before it runs. */
export function shellGuardsIn(settings: unknown): HookEntry[] {
  return hooksIn(settings).filter(({ event, matcher = "" }) => event === GUARD_EVENT && /^$|Bash|\*/.test(matcher));
}

/** A group for `GUARD_EVENT` whose command sees each shell command. */
export function shellGuardGroup(command: string): object {
  return hookGroup(commandHook(command), "Bash");
}

/** The hooks in force for the account in that directory. Claude Code skips a file that is not valid JSON. */
export function hooksOfAccount(dir: string): HookEntry[] {
  // `trim` also drops a byte-order mark.
  return hooksIn(parseJson(readText(join(dir, "settings.json"))?.trim()));
}

/** A status line that runs a command, both at each event and on an interval. */
export function statusLineEntry(command: string, refreshSeconds: number): object {
  return { type: "command", command, refreshInterval: refreshSeconds };
}

/** The status line's command, or "" if there is none. */
export function statusLineCommandIn(settings: unknown): string {
  return textOrNone(valueAt(settings, [...STATUS_LINE_PATH, "command"])) ?? "";
}

/** Where an environment variable for Claude and its hooks is set. */
export function variablePath(name: string): JsonPath {
  return ["env", name];
}

/** Whether the settings switch off every hook. */
export function disablesAllHooks(settings: unknown): boolean {
  return valueAt(settings, ["disableAllHooks"]) === true;
}

/** Whether the settings make every session refuse messages to its inbox. */
export function refusesMessages(settings: unknown): boolean {
  return valueAt(settings, ["crossSessionInbound"]) === "refuse";
}

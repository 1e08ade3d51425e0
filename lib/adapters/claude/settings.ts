/** What Claude Code's `settings.json` says about our hooks. */
import { join } from "node:path";
import { readText } from "../../basics/files.ts";
import { JOINT_HOOK, type Wiring, WIRINGS } from "../../basics/manifest.ts";
import { isObject, isText, parseJsonAs, textOrNone } from "../../rules/shapes.ts";
import { accountDir, accountOf } from "./claude.ts";

/** One hook in the settings. `group` and `index` are its positions in `hooks.<event>[group].hooks[index]`. */
export interface HookEntry {
  event: string;
  matcher?: string;
  hook: Record<string, unknown>;
  command: string;
  group: number;
  index: number;
}

/** The kit's name as a Claude Code plugin, which may not begin with "claude-". */
const PLUGIN_NAME = "tmux-kit";

/** The current account's settings. */
export function settingsFile(): string {
  return join(accountDir(accountOf()), "settings.json");
}

/** Claude Code skips a settings file that is not valid JSON, so nothing in such a file is in force. */
function settingsInForce(): Record<string, unknown> {
  // `trim` also drops a byte-order mark.
  return parseJsonAs(isObject, readText(settingsFile())?.trim()) ?? {};
}

/** Every hook in parsed settings, in the order of the file. */
export function hooksIn(settings: unknown): HookEntry[] {
  const byEvent = isObject(settings) && isObject(settings.hooks) ? settings.hooks : {};
  return Object.entries(byEvent).flatMap(([event, groups]) =>
    objectsIn(groups).flatMap(({ matcher, hooks }, group) =>
      objectsIn(hooks).map((hook, index) => ({
        event,
        matcher: isText(matcher) ? matcher : undefined,
        hook,
        command: textOrNone(hook.command) ?? "",
        group,
        index,
      }))
    )
  );
}

/** A list's objects. Any other item becomes an empty object, so that positions stay true. */
function objectsIn(list: unknown): Record<string, unknown>[] {
  return Array.isArray(list) ? list.map((item) => isObject(item) ? item : {}) : [];
}

/** Whether the kit is enabled as a Claude Code plugin. */
export function isPluginOn(settings = settingsInForce()): boolean {
  const plugins = isObject(settings.enabledPlugins) ? settings.enabledPlugins : {};
  return Object.entries(plugins).some(([name, isOn]) => name.startsWith(`${PLUGIN_NAME}@`) && isOn === true);
}

/** Whether the settings have that hook of `WIRINGS` for some event, by itself or within the joint hook. */
export function hasHook(wiring: Pick<Wiring, "hook" | "args">, settings = settingsInForce()): boolean {
  return hooksIn(settings).some(({ command }) => isCommandFor(command, wiring) || isJointCommand(command));
}

/** Whether a command line runs the joint hook. */
export function isJointCommand(command: string): boolean {
  return isCommandFor(command, { hook: JOINT_HOOK });
}

/** The work that the joint hook has at an event. A program that has an entry of its own does its own work. */
export function jointWorkAt(event: string, hooks: HookEntry[] = hooksIn(settingsInForce())): Wiring[] {
  const hasOwnEntry = (wiring: Wiring): boolean =>
    hooks.some((entry) => firesFor(entry, wiring) && isCommandFor(entry.command, wiring));
  return WIRINGS.filter((wiring) => wiring.event === event && !hasOwnEntry(wiring));
}

/** Whether a hook runs whenever the wiring should. An empty matcher and `*` select everything. */
export function firesFor(entry: HookEntry, { event, matcher }: Wiring): boolean {
  return entry.event === event && [matcher, "", "*"].includes(entry.matcher ?? "");
}

/** Whether `session-track` runs, from the settings or from the plugin. */
export function isTrackerWired(settings = settingsInForce()): boolean {
  return hasHook({ hook: "session-track" }, settings) || isPluginOn(settings);
}

/** Whether a hook keeps our records: `session-track`, or else the hooks of `claude-tmux`. */
export function isHookWired(settings = settingsInForce()): boolean {
  return isTrackerWired(settings) || hasHook({ hook: "claude-tmux", args: "hook on-session-end" }, settings);
}

/** Whether a command line runs that hook of ours, from any folder: the program, its arguments, and at most a redirection. */
export function isCommandFor(command: string, { hook, args }: Pick<Wiring, "hook" | "args">): boolean {
  const program = `(^|[/'" ])${hook}(\\.[jt]s)?['"]?`;
  const end = "( *$| +[\\d>|])";
  return new RegExp(program + (args ? ` +${args}` : "") + end).test(command);
}

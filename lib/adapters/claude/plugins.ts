/** Claude Code's plugins: what `settings.json` says of them, and the commands that add and remove them. */
import { type JsonPath, keysOfObject, valueAt } from "../../rules/json-path.ts";

/** A command line, and the command line that reverses it. */
export interface ReversibleCommand {
  argv: string[];
  undo: string[];
}

/** Where a plugin is switched on or off. Its id is `name@marketplace`. */
export function pluginSwitchPath(id: string): JsonPath {
  return ["enabledPlugins", id];
}

/** The ids of the plugins that are switched on. */
export function enabledPluginsIn(settings: unknown): string[] {
  const ids = keysOfObject(valueAt(settings, ["enabledPlugins"]));
  return ids.filter((id) => valueAt(settings, pluginSwitchPath(id)));
}

/** Whether the user has added the marketplace of that name. */
export function hasMarketplace(settings: unknown, name: string): boolean {
  return !!valueAt(settings, ["extraKnownMarketplaces", name]);
}

/** Adds a marketplace from its source, a repository or a path. The marketplace gives itself its name. */
export function addMarketplaceCommand({ name, source }: { name: string; source: string }): ReversibleCommand {
  return {
    argv: ["claude", "plugin", "marketplace", "add", source],
    undo: ["claude", "plugin", "marketplace", "remove", name],
  };
}

/** Installs a plugin from a marketplace that has been added. */
export function installPluginCommand(id: string): ReversibleCommand {
  return { argv: ["claude", "plugin", "install", id], undo: ["claude", "plugin", "uninstall", id] };
}

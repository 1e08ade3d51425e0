/** What the current tmux server has bound after the prefix, and the options that decide the plugin's keys. */
import { type Binding, KEY_OPTIONS, type OptionValues, parseBindings } from "../../rules/plugin-keys.ts";
import { readOptions, tmux } from "./tmux.ts";

const DISPLACED = "@claude-displaced-keys";

/** The bindings. Without a server, tmux starts one for this question, so the caller must know that there is one. */
export function readBindings(): Binding[] {
  return parseBindings(tmux(undefined, [["list-keys", "-T", "prefix"]]));
}

/** The values of these options, by name. */
export function readOptionValues(names: string[] = KEY_OPTIONS): OptionValues {
  const values = readOptions(...names);
  return Object.fromEntries(names.map((name, index) => [name, values[index]]));
}

/** The bindings that the plugin's keys have replaced on this server. */
export function readDisplaced(): Binding[] {
  return parseBindings(decodeURIComponent(readOptions(DISPLACED)[0]));
}

/** The tmux command that stores those. They are encoded, since some versions of tmux print an option with escapes. */
export function storeDisplacedCommand(bindings: Binding[]): string[] {
  return ["set-option", "-g", DISPLACED, encodeURIComponent(bindings.map(({ line }) => line).join("\n"))];
}

/** Checks that the running tmux server has our plugin, and that each of its keys works. */
import { existsSync } from "node:fs";
import { readBindings, readDisplaced, readOptionValues } from "../../../lib/adapters/tmux/keys.ts";
import { readOptions } from "../../../lib/adapters/tmux/tmux.ts";
import { tilde } from "../../../lib/basics/paths.ts";
import { findKeyProblems, isUsersBinding, PLUGIN_KEYS } from "../../../lib/rules/plugin-keys.ts";
import { splitShell } from "../../../lib/rules/quote.ts";
import { type Finding, healthy, warning } from "./finding.ts";

const MAX_ACTION_CHARS = 60;

/** The findings for a server that is known to be running. */
export function checkTmuxPlugin(): Finding[] {
  const file = splitShell(readOptions("@claude-plugin")[0]).at(-1);
  if (!file) {
    const cure = 'run "claude-kit setup tmux"; if your tmux.conf has the plugin already, source that file again';
    return [warning("claude.tmux, which has the keys, is not loaded", cure)];
  }
  if (!existsSync(file)) {
    return [
      warning(`the keys run ${tilde(file)}, which is gone`, "correct that path in your tmux.conf, and source it"),
    ];
  }
  const lost = findKeyProblems(readOptionValues(), readBindings()).map(({ message, cure }) => warning(message, cure));
  return [healthy("claude.tmux is loaded"), ...lost, ...checkDisplaced()];
}

/** A key that the user has chosen by an option is meant to replace what it ran before. */
function checkDisplaced(): Finding[] {
  const options = readOptionValues();
  const bindings = readBindings();
  return readDisplaced().filter(isUsersBinding).flatMap(({ key, action }) => {
    const command = bindings.find((binding) => binding.key === key)?.ours;
    const taker = PLUGIN_KEYS.find((pluginKey) => pluginKey.command === command);
    if (!taker || options[taker.option]) return [];
    const message = `${taker.label} has taken your prefix + ${key}, which ran ${action.slice(0, MAX_ACTION_CHARS)}`;
    return [warning(message, `set ${taker.option} to another key or to off, or to ${key} to keep it so`)];
  });
}

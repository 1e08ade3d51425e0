/** Takes out of an environment what `npm run`, `bun run` and `deno task` have added. */
import type { Environment } from "../lib/basics/programs.ts";

const TASK_VARIABLE = /^(npm_|BUN_INTERNAL_|(INIT_CWD|NODE|COLOR)$)/;
const TASK_FOLDER = /\/(node_modules\/\.bin|node-gyp-bin|bun-node-[^/]*)$/;

/** A tmux server would keep those for every later shell, where `npm_config_prefix` stops nvm, for one. */
export function withoutTaskVariables(env: Environment): Environment {
  // npm gives EDITOR this default, from which tmux would take vi's keys for copy mode.
  const hasNpmsEditor = env.EDITOR === "vi" && !!env.npm_config_user_agent?.startsWith("npm/");
  const isAdded = (name: string): boolean => TASK_VARIABLE.test(name) || (name === "EDITOR" && hasNpmsEditor);
  const kept = Object.entries(env).filter(([name]) => !isAdded(name));
  const path = env.PATH?.split(":").filter((dir) => !TASK_FOLDER.test(dir)).join(":");
  return { ...Object.fromEntries(kept), PATH: path };
}

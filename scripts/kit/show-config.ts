/** `claude-kit config`: the settings in force, and where each came from. */
import process from "node:process";
import { printTable } from "../../lib/basics/cli/table.ts";
import { readConfig } from "../../lib/basics/config.ts";
import { configFile, tilde } from "../../lib/basics/paths.ts";
import { mask } from "../../lib/rules/mask.ts";
import { isObject } from "../../lib/rules/shapes.ts";

const VARIABLES =
  /^(CLAUDE_CONFIG_DIR|CLAUDE_TMUX_(RUNTIME|DOCKER)|CLAUDE_KEEP_HOME|KEEP_\w+|TMUX_TMPDIR|XDG_(CONFIG|STATE|CACHE)_HOME)$/;

function leaves(value: unknown, path: string[]): { key: string; value: unknown }[] {
  const inner = value instanceof Map ? [...value] : isObject(value) ? Object.entries(value) : undefined;
  return inner?.flatMap(([key, one]) => leaves(one, [...path, key])) ??
    (value === undefined ? [] : [{ key: path.join("."), value }]);
}

export async function showConfig(json: boolean): Promise<void> {
  const lines = new Map<string, number>();
  const items = [
    ...leaves(await readConfig(lines), []).map(({ key, value }) => ({
      key,
      value: typeof value === "string" ? mask(value) : Array.isArray(value) ? value.map(mask) : value,
      from: lines.has(key) ? `${tilde(configFile())}:${lines.get(key)}` : "default",
    })),
    ...Object.entries(process.env).filter(([key]) => VARIABLES.test(key)).map(([key, value]) => ({
      key,
      value,
      from: "environment",
    })),
  ];
  if (json) return console.log("%s", JSON.stringify(items, null, 2));
  await printTable(items.map(({ key, value, from }) => [key, from, JSON.stringify(value)]));
}

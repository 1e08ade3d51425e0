/** `claude-kit config`: the settings in force, and where each came from. */
import process from "node:process";
import { printTable } from "../../lib/basics/cli/table.ts";
import { readConfigWithLines } from "../../lib/basics/config.ts";
import { configFile, tilde } from "../../lib/basics/paths.ts";
import { mask } from "../../lib/rules/mask.ts";
import { isObject, isText } from "../../lib/rules/shapes.ts";

/** The environment variables that change what the kit does. */
const VARIABLES =
  /^(CLAUDE_CONFIG_DIR|CLAUDE_TMUX_(RUNTIME|DOCKER)|CLAUDE_KEEP_HOME|KEEP_\w+|TMUX_TMPDIR|XDG_(CONFIG|STATE|CACHE)_HOME)$/;

interface KeyValue {
  /** A path such as "alerts.tmux", or a variable's name. */
  key: string;
  value: unknown;
}

interface ShownSetting extends KeyValue {
  from: string;
}

/** Prints every setting and variable with its source. Secrets in the settings are masked. */
export async function showConfig(json: boolean): Promise<void> {
  const settings = [...await settingsInForce(), ...variablesInForce()];
  if (json) return console.log("%s", JSON.stringify(settings, null, 2));
  await printTable(settings.map(({ key, value, from }) => [key, from, JSON.stringify(value)]));
}

async function settingsInForce(): Promise<ShownSetting[]> {
  const { config, lines } = await readConfigWithLines();
  return flatten(config, []).map(({ key, value }) => {
    const from = lines.has(key) ? `${tilde(configFile())}:${lines.get(key)}` : "default";
    // A variable can hold a key of any shape.
    const isVariable = /(^|\.)env\.\w+$/.test(key) && isText(value);
    return { key, value: isVariable ? "[masked]" : maskSecrets(value), from };
  });
}

function variablesInForce(): ShownSetting[] {
  const variables = Object.entries(process.env).filter(([key]) => VARIABLES.test(key));
  return variables.map(([key, value]) => ({ key, value, from: "environment" }));
}

/** The values inside nested objects and maps, each under its dotted path. */
function flatten(value: unknown, path: string[]): KeyValue[] {
  if (value === undefined) return [];
  if (!isObject(value)) return [{ key: path.join("."), value }];
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return entries.flatMap(([key, inner]) => flatten(inner, [...path, key]));
}

function maskSecrets(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(maskSecrets);
  return typeof value === "string" ? mask(value) : value;
}

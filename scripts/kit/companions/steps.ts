/** The wiring steps that several companions share. */
import { variablePath } from "../../../lib/adapters/claude/settings-entries.ts";
import { settingsFile } from "../../../lib/adapters/claude/settings.ts";
import { normaliseKey } from "../../../lib/basics/jsonc.ts";
import { configFile } from "../../../lib/basics/paths.ts";
import { type JsonPath, keysOfObject, valueAt } from "../../../lib/rules/json-path.ts";
import { readUserJson } from "../user-files.ts";
import type { WiringStep } from "./companion.ts";

/** The path of a setting in our config, with each key as the user has spelt it (`warm_up` for `warmUp`). */
export async function pathInConfig(keys: string[]): Promise<JsonPath> {
  const config = await readUserJson(configFile());
  const path: JsonPath = [];
  for (const key of keys) {
    const spelt = keysOfObject(valueAt(config, path)).find((own) => normaliseKey(own) === normaliseKey(key));
    path.push(spelt ?? key);
  }
  return path;
}

/** The step that gives a setting in our config a value. */
export async function configStep(keys: string[], value: string | boolean): Promise<WiringStep> {
  return {
    what: `set ${keys.join(".")} to ${value} in the config`,
    edit: { kind: "value", file: configFile(), path: await pathInConfig(keys), value },
  };
}

/** The step that sets a variable in Claude Code's settings; none if the user has given it a value already. */
export async function variableSteps(name: string, value: string): Promise<WiringStep[]> {
  const file = settingsFile();
  const path = variablePath(name);
  if (valueAt(await readUserJson(file), path) !== undefined) return [];
  return [{ what: `set ${name} in settings.json`, edit: { kind: "value", file, path, value } }];
}

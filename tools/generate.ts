/** `deno task generate [version]`: writes the files that follow from the source, and sets the version everywhere. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as v from "valibot";
import { UsageError } from "../lib/basics/cli/errors.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import { CONFIG_SCHEMA } from "../lib/basics/config-schema.ts";
import { readText, writeAtomic } from "../lib/basics/files.ts";
import { COMMANDS, JOINT_WIRINGS, sourceOf } from "../lib/basics/manifest.ts";
import { configSchema } from "../scripts/kit/schema.ts";

const help = `
Usage: deno task generate
       deno task version <x.y.z>

Writes bin/, the package's list of commands, the plugin's hooks, and the config's defaults and JSON Schema.
With a version, it also sets that version in every file that has one.`;

/** Each file of bin/ runs the script of its own name. */
const BIN_SCRIPT = `#!/bin/sh
self=$(readlink -f "$0"); script=\${self%/bin/*}/scripts/\${self##*/}.ts
. "\${self%/*}/../lib/run.sh"
`;

function main({ words: [version] }: { words: string[] }): void {
  if (version && !/^\d+\.\d+\.\d+(-[\w.]+)?$/.test(version)) throw new UsageError(`"${version}" is not like 1.2.3`);
  const root = fileURLToPath(new URL("..", import.meta.url));
  for (const [name, text] of Object.entries(generated(root, version))) {
    if (readText(join(root, name)) === text) continue;
    writeAtomic(join(root, name), text, name.startsWith("bin/") ? 0o755 : 0o644);
    console.log("%s", name);
  }
}

/** The text of each generated file, by its path in the checkout. */
export function generated(root: string, newVersion?: string): Record<string, string> {
  const read = (name: string): string => readFileSync(join(root, name), "utf8");
  const manifest = JSON.parse(read("package.json"));
  const plugin = JSON.parse(read(".claude-plugin/plugin.json"));
  const version = newVersion ?? manifest.version;
  const bin = Object.fromEntries(COMMANDS.toSorted().map((name) => [name, `bin/${name}`]));
  return {
    "package.json": toJson({ ...manifest, version, bin }),
    ".claude-plugin/plugin.json": toJson({ ...plugin, version }),
    "lib/version.ts": read("lib/version.ts").replace(/(?<=VERSION = ")[^"]*/, version),
    "hooks/hooks.json": toJson({ hooks: pluginHooks() }),
    "config.schema.json": toJson(configSchema()),
    "lib/basics/config-defaults.ts": configDefaultsModule(),
    ...Object.fromEntries(Object.values(bin).map((path) => [path, BIN_SCRIPT])),
  };
}

/** The plugin's hooks, by event, in the form of Claude Code's settings. */
function pluginHooks(): Record<string, object[]> {
  const entries = JOINT_WIRINGS.map(({ event, hook, matcher, async }) => {
    const command = `/bin/sh "\${CLAUDE_PLUGIN_ROOT}/hooks/from-plugin" ${sourceOf(hook)}`;
    return [event, [{ matcher, hooks: [{ type: "command", command, async }] }]];
  });
  return Object.fromEntries(entries);
}

function configDefaultsModule(): string {
  const defaults = JSON.stringify(v.parse(CONFIG_SCHEMA, {}), null, 2).replaceAll("\n", "\n  ");
  return `// deno-fmt-ignore-file
// "deno task generate" writes this file from config-schema.ts, so that a run with no config file loads no valibot.
import type { FileSettings } from "./config-schema.ts";

/** A new copy of every setting's default. */
export function defaultSettings(): FileSettings {
  return ${defaults};
}
`;
}

function toJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

if (import.meta.main) await runScript({ name: "generate", help, flags: {}, main });

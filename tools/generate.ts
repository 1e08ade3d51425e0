/** `deno task generate [version]`: writes the files that follow from the source, and sets the version everywhere. */
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { runScript } from "../lib/basics/cli/cli.ts";
import { UsageError } from "../lib/basics/cli/errors.ts";
import { readText, writeAtomic } from "../lib/basics/files.ts";
import { COMMANDS, sourceOf, WIRINGS } from "../lib/basics/manifest.ts";
import { configSchema } from "../scripts/kit/schema.ts";

const help = `
Usage: deno task generate
       deno task version <x.y.z>

Writes bin/, the package's list of commands, the plugin's hooks and the config's schema; and the version, if one is given.`;

const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

/** The text of each such file, by its path in the checkout. */
export function generated(root: string, given?: string): Record<string, string> {
  const read = (name: string): string => readFileSync(join(root, name), "utf8");
  const manifest = JSON.parse(read("package.json"));
  const version = given ?? manifest.version;
  const groups = Object.entries(Object.groupBy(WIRINGS, ({ event }) => event)).map(([event, wirings]) => [
    event,
    wirings!.map(({ hook, args, matcher, async }) => {
      const command = ['/bin/sh "${CLAUDE_PLUGIN_ROOT}/hooks/from-plugin"', sourceOf(hook), args].filter(Boolean).join(
        " ",
      );
      return { matcher, hooks: [{ type: "command", command, async }] };
    }),
  ]);
  const bins = COMMANDS.map((name) => [name, `bin/${name}`]);
  return {
    "package.json": json({ ...manifest, version, bin: Object.fromEntries(bins.toSorted()) }),
    ".claude-plugin/plugin.json": json({ ...JSON.parse(read(".claude-plugin/plugin.json")), version }),
    "lib/version.ts": read("lib/version.ts").replace(/(?<=VERSION = ")[^"]*/, version),
    "hooks/hooks.json": json({ hooks: Object.fromEntries(groups) }),
    "config.schema.json": json(configSchema()),
    ...Object.fromEntries(
      bins.map((
        [, path],
      ) => [
        path,
        '#!/bin/sh\nself=$(readlink -f "$0"); script=${self%/bin/*}/scripts/${self##*/}.ts\n. "${self%/*}/../lib/run.sh"\n',
      ]),
    ),
  };
}

if (import.meta.main) {
  await runScript({ name: "generate", help, flags: {} }, ({ words: [version] }) => {
    if (version && !/^\d+\.\d+\.\d+(-[\w.]+)?$/.test(version)) throw new UsageError(`"${version}" is not like 1.2.3`);
    const root = dirname(import.meta.dirname!);
    for (const [name, text] of Object.entries(generated(root, version))) {
      if (readText(join(root, name)) === text) continue;
      writeAtomic(join(root, name), text, name.startsWith("bin/") ? 0o755 : 0o644);
      console.log("%s", name);
    }
    return Promise.resolve();
  });
}

/** `deno task build`: writes `dist/`. */
import { dirname, relative } from "node:path";
import { runScript } from "../lib/basics/cli/cli.ts";
import { build } from "../scripts/kit/build.ts";

const help = "Usage: deno task build\n\nWrites every script and hook as one self-contained executable, dist/<name>.js.";

await runScript({ name: "build", help, flags: {} }, async () => {
  const root = dirname(import.meta.dirname!);
  for (const file of await build(root)) console.log("%s", relative(root, file));
});

/** `deno task build`: writes `dist/`. */
import { relative, resolve } from "node:path";
import { printText } from "../lib/basics/cli/output.ts";
import { runScript } from "../lib/basics/cli/script.ts";
import { build } from "../scripts/kit/build.ts";

const help = "Usage: deno task build\n\nWrites every script and hook as one self-contained executable, dist/<name>.js.";

async function main(): Promise<void> {
  const root = resolve(import.meta.dirname ?? "tools", "..");
  for (const file of await build(root)) printText(relative(root, file));
}

await runScript({ name: "build", help, flags: {}, main });

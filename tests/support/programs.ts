/** The real programs that tests run, fetched from npm into tests/.programs. */
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { readText } from "../../lib/basics/files.ts";
import { build, isBuilt } from "../../scripts/kit/build.ts";

export const ROOT = dirname(dirname(import.meta.dirname!));
export const RUNTIME = "Bun" in globalThis ? "bun" : "deno";

const DIR = join(ROOT, "tests/.programs");
/** Has our npm packages and Deno's bundler, for a build with no network. */
export const DENO_CACHE = join(DIR, "deno-cache");
const platform = `${process.platform}-${process.arch}`;
const PACKAGES = {
  claude: [`@anthropic-ai/claude-code-${platform}@2.1.358`, "claude"],
  // A release that has the registry but no inbox.
  oldClaude: [`@anthropic-ai/claude-code-${platform}@2.1.200`, "claude"],
  qmd: ["@tobilu/qmd@2.8.3", "dist/cli/qmd.js"],
  bun: [`@oven/bun-${platform.replace("arm64", "aarch64")}@1.5.0`, "bin/bun"],
};

type Name = keyof typeof PACKAGES;

export function program(name: Name): string {
  return join(DIR, name, "node_modules/program", PACKAGES[name][1]);
}

/** Fetches those that are missing, and builds dist/ if it is stale. */
export async function prepare(...names: Name[]) {
  for (const name of names.filter((name) => !existsSync(program(name)))) {
    console.error(`Fetching ${PACKAGES[name][0]}…`);
    const cwd = join(DIR, name);
    mkdirSync(cwd, { recursive: true });
    writeFileSync(join(cwd, "package.json"), JSON.stringify({ dependencies: { program: `npm:${PACKAGES[name][0]}` } }));
    writeFileSync(join(cwd, "deno.json"), '{ "lock": false }');
    spawnSync(process.execPath, ["install", "--quiet"], { cwd, stdio: ["ignore", "ignore", "inherit"] });
    if (!existsSync(program(name))) throw new Error(`Cannot fetch ${PACKAGES[name][0]} from npm`);
  }
  if (RUNTIME === "deno") fillDenoCache();
  if (!isBuilt(ROOT)) await build(ROOT);
}

/** Fetches what `deno.lock` names, and Deno's bundler, unless the cache was filled for this `deno.lock`. */
function fillDenoCache() {
  const lock = readText(join(ROOT, "deno.lock"));
  const stamp = join(DENO_CACHE, "filled-for.lock");
  if (readText(stamp) === lock) return;
  const env = { ...process.env, DENO_DIR: DENO_CACHE };
  // With a node_modules in place, a plain "deno install" would find nothing to fetch.
  const commands = [["install", "--quiet", "--frozen", "--node-modules-dir=none"], [
    "bundle",
    "--quiet",
    "lib/version.ts",
  ]];
  for (const args of commands) {
    const { status, stderr } = spawnSync(process.execPath, args, { cwd: ROOT, env, encoding: "utf8" });
    if (status !== 0) throw new Error(`Cannot fill ${DENO_CACHE}: ${stderr}`);
  }
  writeFileSync(stamp, lock);
}

/** The command that runs a TypeScript file on a runtime. */
export function runtimeCommand(runtime: string, file: string): string[] {
  return /bun[^/]*$/.test(runtime) ? [runtime, "--no-env-file", file, "--"] : [runtime, "run", "-A", "-q", file];
}

/**
 * As root, runs this script again with no network but loopback, and as an ordinary user, since Claude Code refuses
 * bypass mode to root. It returns only where that is done, or not needed.
 */
export function leaveRoot() {
  if (process.getuid!() !== 0) return;
  const inner = 'ip link set lo up && exec unshare --map-user=1000 --map-group=1000 "$@"';
  const again = [...runtimeCommand(process.execPath, process.argv[1]), ...process.argv.slice(2)];
  const { status, error } = spawnSync("unshare", ["--net", "sh", "-c", inner, "sh", ...again], { stdio: "inherit" });
  if (error) console.error(`As root this needs unshare and ip (or run it as an ordinary user): ${error.message}`);
  process.exit(status ?? 1);
}

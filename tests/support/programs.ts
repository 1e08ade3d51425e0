/** The real programs that tests run, fetched from npm or conda-forge into tests/.programs. */
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { readText } from "../../lib/basics/files.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { isOlder } from "../../lib/basics/versions.ts";
import { build, isBuilt } from "../../scripts/kit/build.ts";

/** The top of this checkout. */
export const ROOT = dirname(dirname(import.meta.dirname!));
/** The runtime that this process runs on. */
export const RUNTIME = "Bun" in globalThis ? "bun" : "deno";

/** The words that give a command pids of its own. */
export const BWRAP = ["bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc"];

const CLAUDE_VERSION = "2.1.358";
/** Whether `TEST_CLAUDE` is older than the version that tests run by default. tests/run.ts asks for its version. */
export const IS_OLDER_CLAUDE = isOlder(process.env.TEST_CLAUDE_VERSION, CLAUDE_VERSION);

const DIR = join(ROOT, "tests/.programs");
/** The cache that holds our npm packages and Deno's bundler, for a build with no network. */
export const DENO_CACHE = join(DIR, "deno-cache");
const platform = `${process.platform}-${process.arch}`;
const PACKAGES = {
  claude: [`@anthropic-ai/claude-code-${platform}@${CLAUDE_VERSION}`, "claude"],
  // A release that has the registry but no inbox.
  oldClaude: [`@anthropic-ai/claude-code-${platform}@2.1.200`, "claude"],
  // The oldest release that the kit supports.
  oldestClaude: [`@anthropic-ai/claude-code-${platform}@2.1.250`, "claude"],
  qmd: ["@tobilu/qmd@2.8.3", "dist/cli/qmd.js"],
  bun: [`@oven/bun-${platform.replace("arm64", "aarch64")}@1.5.0`, "bin/bun"],
};

type Name = keyof typeof PACKAGES;

/** The path of a program that `prepare` fetches. */
export function program(name: Name): string {
  return join(DIR, name, "node_modules/program", PACKAGES[name][1]);
}

/** Fetches the programs that are missing, and builds dist/ if it is stale. */
export async function prepare(...names: Name[]) {
  for (const name of names) if (!existsSync(program(name))) fetchProgram(name);
  if (RUNTIME === "deno") fillDenoCache();
  if (!isBuilt(ROOT)) await build(ROOT);
}

function fetchProgram(name: Name) {
  const [spec] = PACKAGES[name];
  console.error(`Fetching ${spec}…`);
  const cwd = join(DIR, name);
  mkdirSync(cwd, { recursive: true });
  writeFileSync(join(cwd, "package.json"), JSON.stringify({ dependencies: { program: `npm:${spec}` } }));
  writeFileSync(join(cwd, "deno.json"), '{ "lock": false }');
  spawnSync(process.execPath, ["install", "--quiet"], { cwd, stdio: ["ignore", "ignore", "inherit"] });
  if (!existsSync(program(name))) throw new Error(`Cannot fetch ${spec} from npm`);
}

/** The path of that tmux from conda-forge, which is fetched if it is missing; `undefined` if that fails. */
export function prepareTmux(version: string): string | undefined {
  const prefix = join(DIR, `tmux-${version}`);
  const file = join(prefix, "bin/tmux");
  if (existsSync(file)) return file;
  const micromamba = findProgram("micromamba", process.env.PATH);
  if (!micromamba) return undefined;
  console.error(`Fetching tmux ${version}…`);
  const where = ["--root-prefix", join(DIR, "conda-cache"), "--prefix", prefix];
  const args = ["create", "--quiet", "--yes", ...where, "--override-channels", "--channel", "conda-forge"];
  spawnSync(micromamba, [...args, `tmux==${version}`], { stdio: ["ignore", "ignore", "inherit"] });
  return existsSync(file) ? file : undefined;
}

/** Fetches what `deno.lock` names, and Deno's bundler, unless the cache was filled for this `deno.lock`. */
function fillDenoCache() {
  const lock = readFileSync(join(ROOT, "deno.lock"), "utf8");
  const stamp = join(DENO_CACHE, "filled-for.lock");
  if (readText(stamp) === lock) return;
  const env = { ...process.env, DENO_DIR: DENO_CACHE };
  // With a node_modules in place, a plain "deno install" would find nothing to fetch.
  const fetchPackages = ["install", "--quiet", "--frozen", "--node-modules-dir=none"];
  const fetchBundler = ["bundle", "--quiet", "lib/version.ts"];
  for (const args of [fetchPackages, fetchBundler]) {
    const { status, stderr } = spawnSync(process.execPath, args, { cwd: ROOT, env, encoding: "utf8" });
    if (status !== 0) throw new Error(`Cannot fill ${DENO_CACHE}: ${stderr}`);
  }
  writeFileSync(stamp, lock);
}

/** The command that runs a TypeScript file on a runtime. */
export function runtimeCommand(runtime: string, file: string): string[] {
  return /bun[^/]*$/.test(runtime) ? [runtime, "--no-env-file", file, "--"] : [runtime, "run", "-A", "-q", file];
}

/** The programs that a sandbox needs from the system. */
export function systemPrograms(): string[] {
  return process.getuid?.() === 0 ? ["tmux", "ip", "unshare"] : ["tmux"];
}

/**
 * As root, runs this script again with no network but loopback, and as an ordinary user, since Claude Code refuses
 * bypass mode to root. It returns only where that is done, or not needed.
 */
export function leaveRoot() {
  if (process.getuid?.() !== 0) return;
  const inner = 'ip link set lo up && exec unshare --map-user=1000 --map-group=1000 "$@"';
  const thisCommand = [...runtimeCommand(process.execPath, process.argv[1]), ...process.argv.slice(2)];
  const { status, error } = spawnSync("unshare", ["--net", "sh", "-c", inner, "sh", ...thisCommand], {
    stdio: "inherit",
  });
  if (error) console.error(`As root this needs unshare and ip (or run it as an ordinary user): ${error.message}`);
  process.exit(status ?? 1);
}

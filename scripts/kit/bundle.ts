/** Bundles one entry point with the bundler of whichever runtime is running. */
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { readText } from "../../lib/basics/files.ts";
import { childProcess } from "../../lib/basics/programs.ts";
import { MINUTE_MS } from "../../lib/rules/duration.ts";
import { keysOfObject, valueAt } from "../../lib/rules/json-path.ts";
import { parseJson } from "../../lib/rules/shapes.ts";

/** What to bundle. */
export interface BundleRequest {
  entry: string;
  /** The packages to leave out. */
  external?: string[];
  minify?: boolean;
}

/** The part of Bun's own API that we use. */
interface BunBuild {
  resolveSync(specifier: string, from: string): string;
  build(options: object): Promise<{ outputs: Blob[] }>;
}

interface BunPluginBuilder {
  onResolve(which: { filter: RegExp }, resolve: () => { path: string }): void;
}

const BUILD_TIMEOUT_MS = 10 * MINUTE_MS;
const MAX_BUNDLE_BYTES = 64 * 1024 * 1024;

/** Whether a package manager installed the kit at `root`. Otherwise `root` is a checkout. */
export function isInstalledPackage(root: string): boolean {
  return root.includes("/node_modules/");
}

/** The entry point and all that it imports, as one module's text. */
export async function bundle(root: string, request: BundleRequest): Promise<string> {
  const bun = (globalThis as { Bun?: BunBuild }).Bun;
  return bun ? await bundleWithBun(bun, root, request) : bundleWithDeno(root, request);
}

function bundleWithDeno(root: string, { entry, external = [], minify }: BundleRequest): string {
  const args = ["bundle", "--quiet", ...external.map((name) => `--external=${name}`)];
  if (isInstalledPackage(root)) args.push("--node-modules-dir=none", "--frozen", "--config=deno.json");
  if (minify) args.push("--minify");
  return runThisRuntime([...args, entry], { root, entry });
}

async function bundleWithBun(bun: BunBuild, root: string, request: BundleRequest): Promise<string> {
  const { entry, external = [], minify = false } = request;
  // The default entry of jsonc-parser loads its parts in a way that Bun's bundler cannot follow.
  const path = bun.resolveSync("jsonc-parser/lib/esm/main.js", root);
  const setup = (builder: BunPluginBuilder): void => builder.onResolve({ filter: /^jsonc-parser$/ }, () => ({ path }));
  const plugins = [{ name: "jsonc", setup }];
  const { outputs } = await bun.build({ entrypoints: [entry], target: "node", external, minify, plugins });
  return await outputs[0].text();
}

/**
 * A script as Bun loads it fastest. Bun uses the bytecode only if the same version of Bun made it from that code.
 * `check` is given the compiled file, and throws to refuse it.
 */
export async function compileWithBun(
  script: string,
  check: (file: string) => void,
): Promise<{ code: Uint8Array; bytecode: Uint8Array }> {
  const bun = (globalThis as { Bun?: BunBuild }).Bun;
  if (!bun) throw new Error("Only Bun makes bytecode");
  const dir = mkdtempSync(join(tmpdir(), "claude-tmux-"));
  try {
    const entry = join(dir, "script.js");
    writeFileSync(entry, script);
    await bun.build({ entrypoints: [entry], outdir: join(dir, "out"), target: "bun", format: "cjs", bytecode: true });
    const file = join(dir, "out/script.js");
    check(file);
    return { code: readFileSync(file), bytecode: readFileSync(`${file}.jsc`) };
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Whether this is Bun, in a checkout whose `node_modules` lacks a package. Deno fetches packages by itself. */
export function needsBunInstall(root: string): boolean {
  return "Bun" in globalThis && !isInstalledPackage(root) && !hasDependencies(root);
}

/** Installs the packages, and builds in a new process: Bun's bundler sees no `node_modules` made since its start. */
export function installAndBuildWithBun(root: string): void {
  const where = { root, entry: root };
  runThisRuntime(["install", "--no-save", "--ignore-scripts"], where);
  if (!hasDependencies(root)) throw new Error(`Cannot build ${root}: "bun install" left out some packages`);
  runThisRuntime(["--no-env-file", join(root, "tools/build.ts")], where);
}

function hasDependencies(root: string): boolean {
  const packageJson = parseJson(readText(join(root, "package.json")));
  const names = keysOfObject(valueAt(packageJson, ["dependencies"]));
  return names.every((name) => existsSync(join(root, "node_modules", name)));
}

/** Runs a subcommand of Deno or Bun in `root`, and returns its output. */
function runThisRuntime(args: string[], { root, entry }: { root: string; entry: string }): string {
  const options = { cwd: root, encoding: "utf8", maxBuffer: MAX_BUNDLE_BYTES, timeout: BUILD_TIMEOUT_MS } as const;
  const { status, stdout, stderr, error } = childProcess().spawnSync(process.execPath, args, options);
  if (status !== 0) throw new Error(`Cannot build ${entry}: ${error?.message ?? stderr}`);
  return stdout;
}

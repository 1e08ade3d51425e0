/** Builds each script and hook of a checkout into one self-contained executable, `dist/<name>.js`. */
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import { ifPresent, writeAtomic } from "../../lib/basics/files.ts";
import { COMMANDS, HOOKS, signature, sourceOf } from "../../lib/basics/manifest.ts";
import { xdg } from "../../lib/basics/paths.ts";
import { childProcess } from "../../lib/basics/programs.ts";
import { shortHash } from "../../lib/rules/text.ts";

const CLIENT = "@anthropic-ai/sdk";

/** The part of Bun's own API that we use. */
interface BunBuild {
  resolveSync(specifier: string, from: string): string;
  build(options: object): Promise<{ outputs: { text(): Promise<string> }[] }>;
}

interface Resolver {
  onResolve(which: { filter: RegExp }, resolve: () => { path: string }): void;
}

const isPackage = (root: string): boolean => root.includes("/node_modules/");

/** Where the built files go. A package's own folder may be root's. */
export function distOf(root: string): string {
  return isPackage(root)
    ? join(xdg("XDG_CACHE_HOME", ".cache"), "claude-tmux", `dist-${shortHash(root)}`)
    : join(root, "dist");
}

/** Builds everything, and returns the files. */
export async function build(root: string): Promise<string[]> {
  const launcher = readFileSync(join(root, "lib/run.sh"), "utf8").split("\n")
    .filter((line) => line && !line.startsWith("#")).join("; ");
  mkdirSync(distOf(root), { recursive: true });
  const files: string[] = [];
  for (const name of [...COMMANDS, ...HOOKS]) {
    const entry = join(root, sourceOf(name));
    const code = await withClient(root, withoutImports(await bundle(root, entry)));
    // A hook has ended before Bun's compiler could pay for itself.
    const tuning = HOOKS.includes(name) ? "export BUN_JSC_useJIT=0; " : "";
    const header = [
      "#!/bin/sh",
      // An installed copy has no extension, and must not pick up the deno.json of whatever project it runs in.
      `// 2>/dev/null; script=$0; deno_flags='--no-config --ext=js'; ${tuning}${launcher}`,
      signature(name),
    ];
    files.push(join(distOf(root), `${name}.js`));
    writeAtomic(files.at(-1)!, `${header.join("\n")}\n${code.replace(/^#!.*\n/, "")}`, 0o755);
  }
  return files;
}

/** Whether `dist/` is complete, and newer than every source. */
export function isBuilt(root: string): boolean {
  const changedAt = (path: string): number => ifPresent(() => statSync(resolve(root, path)).mtimeMs) ?? 0;
  const sources = ["lib", "scripts", "hooks", "launchd", "systemd", "skills", "agents", "templates"]
    .flatMap((dir) =>
      readdirSync(join(root, dir), { recursive: true, encoding: "utf8" }).map((name) => join(dir, name))
    );
  const newest = Math.max(...[...sources, "package.json"].map(changedAt));
  return [...COMMANDS, ...HOOKS].every((name) => changedAt(`${distOf(root)}/${name}.js`) > newest);
}

/** Importing a built-in module loads all that it exports, such as its streams. Asking for it loads only what is used. */
function withoutImports(code: string): string {
  return code.replace(
    /^import (?:\* as )?(\w+|\{[\w\s,]+\}) from ("node:(?:buffer|fs|os|path|process|util)");$/gm,
    (_, names, module) => `var ${names.replaceAll(" as ", ": ")} = globalThis.process.getBuiltinModule(${module});`,
  );
}

/** The code with the API client packed inside it. Bundled as usual, it would slow every start of the script. */
async function withClient(root: string, code: string): Promise<string> {
  if (!code.includes(`import("${CLIENT}")`)) return code;
  const client = await bundle(root, join(root, "scripts/kit/sdk-entry.ts"), true);
  const packed = process.getBuiltinModule("node:zlib").gzipSync(client).toString("base64");
  const source = `globalThis.process.getBuiltinModule("node:zlib").gunzipSync(Uint8Array.fromBase64("${packed}"))`;
  const load = `import(URL.createObjectURL(new Blob([${source}], { type: "text/javascript" })))`;
  return code.replace(`import("${CLIENT}")`, () => load);
}

async function bundle(root: string, entry: string, isClient = false): Promise<string> {
  const bun = (globalThis as { Bun?: BunBuild }).Bun;
  const runtime = (...args: string[]): string => {
    const { status, stdout, stderr } = childProcess()
      .spawnSync(process.execPath, args, { cwd: root, encoding: "utf8", maxBuffer: 1 << 26 });
    if (status !== 0) throw new Error(`Cannot build ${entry}: ${stderr}`);
    return stdout;
  };
  if (!bun) {
    const own = isPackage(root) ? ["--node-modules-dir=none", "--frozen", "--config=deno.json"] : [];
    return runtime("bundle", "--quiet", ...own, isClient ? "--minify" : `--external=${CLIENT}`, entry);
  }
  const { dependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  if (!isPackage(root) && !Object.keys(dependencies).every((name) => existsSync(join(root, "node_modules", name)))) {
    runtime("install", "--no-save", "--ignore-scripts");
  }
  const parser = bun.resolveSync("jsonc-parser/lib/esm/main.js", root);
  // The package's default entry loads its parts in a way that a bundler cannot follow.
  const setup = (builder: Resolver): void => builder.onResolve({ filter: /^jsonc-parser$/ }, () => ({ path: parser }));
  const { outputs } = await bun.build({
    entrypoints: [entry],
    target: "node",
    external: isClient ? [] : [CLIENT],
    minify: isClient,
    plugins: [{ name: "jsonc", setup }],
  });
  return await outputs[0].text();
}

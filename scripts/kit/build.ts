/** Builds each script and hook of a checkout into one self-contained executable, `dist/<name>.js`. */
import { mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import { ifPresent, writeAtomic } from "../../lib/basics/files.ts";
import { COMMANDS, HOOKS, signature, sourceOf } from "../../lib/basics/manifest.ts";
import { xdg } from "../../lib/basics/paths.ts";
import { shortHash } from "../../lib/rules/text.ts";
import { bundle, installAndBuildWithBun, isInstalledPackage, needsBunInstall } from "./bundle.ts";

/** A module that few runs need. Bundled as usual, it would be parsed at every start. */
interface RareModule {
  specifier: string;
  entry: string;
  isLarge?: boolean;
}

const API_CLIENT: RareModule = { specifier: "@anthropic-ai/sdk", entry: "scripts/kit/sdk-entry.ts", isLarge: true };
const CONFIG_CHECK: RareModule = { specifier: "./config-check.ts", entry: "lib/basics/config-check.ts" };
/** A hook ends before Bun's JIT compiler could pay for itself, so this switches it off. */
const JIT_VARIABLE = "BUN_JSC_useJIT";
/** The folders whose files end up in a built file. */
const SOURCE_DIRS = ["lib", "scripts", "hooks", "launchd", "systemd", "skills", "agents", "templates"];

/** Where the built files go. A package's go to the cache, since its own folder may belong to root. */
export function distOf(root: string): string {
  if (!isInstalledPackage(root)) return join(root, "dist");
  return join(xdg("XDG_CACHE_HOME", ".cache"), "claude-tmux", `dist-${shortHash(root)}`);
}

/** Builds every script and hook, and returns the built files' paths. */
export async function build(root: string): Promise<string[]> {
  if (needsBunInstall(root)) {
    installAndBuildWithBun(root);
    return [...COMMANDS, ...HOOKS].map((name) => join(distOf(root), `${name}.js`));
  }
  const launcher = launcherAsOneLine(root);
  mkdirSync(distOf(root), { recursive: true });
  const files: string[] = [];
  for (const name of [...COMMANDS, ...HOOKS]) {
    const file = join(distOf(root), `${name}.js`);
    const code = await codeOf(name, root);
    writeAtomic(file, `${headerOf(name, launcher)}\n${code}`, 0o755);
    files.push(file);
  }
  return files;
}

/** Whether `dist/` is complete, and newer than every source file. */
export function isBuilt(root: string): boolean {
  const changedAtMs = (path: string): number => ifPresent(() => statSync(resolve(root, path)).mtimeMs) ?? 0;
  const filesIn = (dir: string): string[] =>
    readdirSync(join(root, dir), { recursive: true, encoding: "utf8" }).map((name) => join(dir, name));
  const sources = [...SOURCE_DIRS.flatMap(filesIn), "package.json", "config.schema.json"];
  const newestSourceMs = Math.max(...sources.map(changedAtMs));
  return [...COMMANDS, ...HOOKS].every((name) => changedAtMs(`${distOf(root)}/${name}.js`) > newestSourceMs);
}

function launcherAsOneLine(root: string): string {
  const lines = readFileSync(join(root, "lib/run.sh"), "utf8").split("\n");
  // A built file has its packages inside it.
  return lines.filter((line) => line && !line.startsWith("#") && !line.includes("packages.sh")).join("; ");
}

/** The lines that the shell runs to choose a runtime, and that the runtime reads as comments. */
function headerOf(name: string, launcher: string): string {
  const tuning = HOOKS.includes(name) ? `export ${JIT_VARIABLE}=0; ` : "";
  // An installed copy has no extension, and must not pick up the deno.json of whatever project it runs in.
  const denoFlags = "deno_flags='--no-config --ext=js'";
  return ["#!/bin/sh", `// 2>/dev/null; script=$0; ${denoFlags}; ${tuning}${launcher}`, signature(name)].join("\n");
}

async function codeOf(name: string, root: string): Promise<string> {
  // session-track reads the settings about once for each conversation.
  const rare = name === "session-track" ? CONFIG_CHECK : API_CLIENT;
  const bundled = await bundle(root, { entry: join(root, sourceOf(name)), external: [rare.specifier] });
  const code = await withPacked(rare, withLazyBuiltins(bundled), root);
  // What a hook starts may run on Bun too, and for long: qmd, the user's alert command, or Claude Code itself.
  const opening = HOOKS.includes(name) ? `delete globalThis.process.env.${JIT_VARIABLE};\n` : "";
  return opening + code.replace(/^#!.*\n/, "");
}

/** An `import` of a built-in module loads all its exports, such as its streams. `getBuiltinModule` loads only what is used. */
function withLazyBuiltins(code: string): string {
  return code.replace(
    /^import (?:\* as )?(\w+|\{[\w\s,]+\}) from ("node:(?:buffer|fs|os|path|process|util)");$/gm,
    (_, names, module) => `var ${names.replaceAll(" as ", ": ")} = globalThis.process.getBuiltinModule(${module});`,
  );
}

/** The code with the module inside it as a string, which is loaded only when the code imports the module. */
async function withPacked({ specifier, entry, isLarge }: RareModule, code: string, root: string): Promise<string> {
  const importCall = `import("${specifier}")`;
  if (!code.includes(importCall)) return code;
  const text = await bundle(root, { entry: join(root, entry), minify: true });
  const source = isLarge ? asCompressed(text) : JSON.stringify(text);
  const load = `import(URL.createObjectURL(new Blob([${source}], { type: "text/javascript" })))`;
  return code.replaceAll(importCall, () => load);
}

/** An expression whose value is the text's bytes. */
function asCompressed(text: string): string {
  const packed = process.getBuiltinModule("node:zlib").gzipSync(text).toString("base64");
  return `globalThis.process.getBuiltinModule("node:zlib").gunzipSync(Uint8Array.fromBase64("${packed}"))`;
}

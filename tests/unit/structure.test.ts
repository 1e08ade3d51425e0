import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { COMMANDS, HOOKS } from "../../lib/basics/manifest.ts";
import { generated } from "../../tools/generate.ts";
import { ROOT } from "../support/programs.ts";

/** A layer of lib/ may import from itself and from the layers before it. */
const LAYERS = ["rules", "basics", "adapters", "workflows"];

/** The other features that a feature may import. The doctor reads them all. */
const MAY_USE = {
  backlog: ["worktree", "jobs"],
  kit: ["jobs"],
  resurrect: ["snapshot"],
  "status-line": ["watch"],
  "tmux-plugin": ["resurrect", "snapshot", "watch"],
};

const read = (file) => readFileSync(join(ROOT, file), "utf8");
const SOURCES = ["lib", "scripts", "hooks"].flatMap((dir) =>
  readdirSync(join(ROOT, dir), { recursive: true }).filter((name) => name.endsWith(".ts")).map((name) =>
    `${dir}/${name}`
  )
);

/** What a file imports: packages by name, and our own files by their path from the top. */
function importsOf(file) {
  const specifiers = [...read(file).matchAll(/(?:^(?:import|export|}).*\bfrom |^import |import\()"([^"]+)"/gm)];
  return specifiers.map(([, name]) => name.startsWith(".") ? join(dirname(file), name) : name);
}

/** The part of the design that a path belongs to. */
function partOf(path) {
  const [top, folder, ...rest] = path.split("/");
  if (path === "lib/version.ts") return { layer: 0 };
  if (top === "lib") return { layer: LAYERS.indexOf(folder) };
  if (top === "scripts" || top === "hooks") return rest.length ? { feature: folder } : { isEntry: true };
  return { isPackage: !path.endsWith(".ts") };
}

function mayImport(file, imported) {
  const from = partOf(file);
  const to = partOf(imported);
  if (to.isPackage) return from.layer !== 0;
  if (to.layer !== undefined) return to.layer <= (from.layer ?? Infinity);
  if (!to.feature || from.layer !== undefined) return false;
  if (from.isEntry || file.startsWith("scripts/kit/doctor/")) return true;
  return [from.feature, ...MAY_USE[from.feature] ?? []].includes(to.feature);
}

test("the import rule refuses each kind of wrong import", () => {
  const cases = [
    ["lib/rules/a.ts", "node:fs", false],
    ["lib/rules/a.ts", "lib/basics/b.ts", false],
    ["lib/adapters/tmux/a.ts", "lib/workflows/revive/b.ts", false],
    ["lib/workflows/revive/a.ts", "lib/adapters/tmux/b.ts", true],
    ["lib/workflows/revive/a.ts", "scripts/keep/b.ts", false],
    ["scripts/keep/a.ts", "scripts/watch/b.ts", false],
    ["scripts/backlog/a.ts", "scripts/worktree/b.ts", true],
    ["scripts/worktree/a.ts", "scripts/backlog/b.ts", false],
    ["scripts/a.ts", "scripts/b.ts", false],
    ["scripts/a.ts", "tests/support/b.ts", false],
  ];
  for (const [file, imported, expected] of cases) {
    assert.equal(mayImport(file, imported), expected, `${file}: ${imported}`);
  }
});

test("every file of lib/ is in a layer, and every import points the way that the design allows", () => {
  assert.deepEqual(SOURCES.filter((file) => partOf(file).layer === -1), []);
  const wrong = SOURCES.flatMap((file) =>
    importsOf(file).filter((imported) => !mayImport(file, imported)).map((imported) => `${file} imports ${imported}`)
  );
  assert.deepEqual(wrong, []);
});

test("a script defines at its start each task that it can come to need", () => {
  const reachedFrom = (entry, importsIn) => {
    const files = new Set([entry]);
    for (const file of files) for (const name of importsIn(file)) if (SOURCES.includes(name)) files.add(name);
    return [...files];
  };
  const atStart = (file) =>
    [...read(file).matchAll(/(?:^(?:import(?! type)|export|}).*\bfrom |^import )"([^"]+)"/gm)].map(([, name]) =>
      join(dirname(file), name)
    );
  const [all, early] = [importsOf, atStart].map((find) => new Map(SOURCES.map((file) => [file, find(file)])));
  const defining = SOURCES.filter((file) => /defineTask\((?!name)/.test(read(file)));
  const late = SOURCES.filter((file) => partOf(file).isEntry).flatMap((entry) => {
    const [ever, first] = [all, early].map((imports) => reachedFrom(entry, (file) => imports.get(file)));
    return defining.filter((file) => ever.includes(file) && !first.includes(file)).map((file) => `${entry}: ${file}`);
  });
  assert.deepEqual(late, []);
});

test("a rule touches no clock, environment, terminal or source of chance", () => {
  const impure =
    /\bDate\.now\(|new Date\(\)|\bperformance\.|\bprocess\.(env|argv|cwd|std)|\bconsole\.|Math\.random|\bcrypto\./;
  assert.deepEqual(SOURCES.filter((file) => file.startsWith("lib/rules/") && impure.test(read(file))), []);
});

test("every script and hook is in the manifest, so it is built and installed", () => {
  const entries = SOURCES.filter((file) => partOf(file).isEntry);
  const listed = [...COMMANDS.map((name) => `scripts/${name}.ts`), ...HOOKS.map((name) => `hooks/${name}.ts`)];
  assert.deepEqual(entries.sort(), listed.sort());
});

test("the generated files are up to date, and one task sets the version in all that have it", () => {
  const files = generated(ROOT);
  for (const [name, text] of Object.entries(files)) {
    assert.equal(readFileSync(join(ROOT, name), "utf8"), text, 'run "deno task generate"');
  }
  const next = Object.entries(generated(ROOT, "9.8.7")).filter(([, text]) => text.includes("9.8.7"));
  assert.deepEqual(next.map(([name]) => name), ["package.json", ".claude-plugin/plugin.json", "lib/version.ts"]);
  const undescribed = ({ properties = {}, additionalProperties }) =>
    Object.entries(properties).flatMap(([key, value]) => value.description ? undescribed(value) : key)
      .concat(additionalProperties ? undescribed(additionalProperties) : []);
  assert.deepEqual(undescribed(JSON.parse(files["config.schema.json"])), []);
});

test("a source script on Bun looks for each package that the code loads", () => {
  const isUnscoped = (name) => /^[a-z][a-z-]*$/.test(name);
  const loaded = new Set(SOURCES.flatMap(importsOf).filter(isUnscoped));
  const sought = read("lib/packages.sh").match(/^for package in (.*)/m)[1].split(" ");
  assert.deepEqual(sought, [...loaded].sort());
});

test("no two files of lib/ export the same name", () => {
  const exported = /^export (?:async )?(?:function\*?|const|class|interface|type) (\w+)/gm;
  const names = SOURCES.filter((file) => file.startsWith("lib/"))
    .flatMap((file) => [...new Set([...read(file).matchAll(exported)].map(([, name]) => name))]);
  assert.deepEqual(names.filter((name, index) => names.indexOf(name) !== index), []);
});

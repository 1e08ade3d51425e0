import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { COMMANDS, HOOKS } from "../../lib/kit/contents.ts";
import { generated } from "../../tools/generate.ts";
import { ROOT } from "../support/programs.ts";

/** A module of lib/ may import from its own layer and those before it. */
const LAYERS = [
  "conversation mask model names options placement plan quote row screen targets version",
  "ask branch cli config config-rules files fzf hook-log input jsonc lock menu mounts paths processes programs sqlite wait",
  "backoff claude clients git messages notes projects scope ssh store tmux transcript turn worktrees",
  "census channels current deliver latest launch notify observe overview pane paste recall reply restore revive start track",
].map((names) => names.split(" "));

const sources = (dir) =>
  readdirSync(join(ROOT, dir)).filter((name) => name.endsWith(".ts")).map((name) => name.slice(0, -3)).sort();
const imports = (file) =>
  [...readFileSync(join(ROOT, file), "utf8").matchAll(/(?:^(?:import .*|}) from |import\()"([^"]+)"/gm)].map((match) =>
    match[1]
  );

test("imports in lib/ point one way, and pure rules import nothing outside their layer", () => {
  assert.deepEqual(LAYERS.flat().sort(), sources("lib"));
  for (const [layer, names] of LAYERS.entries()) {
    const allowed = LAYERS.slice(0, layer + 1).flat().map((name) => `./${name}.ts`);
    for (const name of names) {
      const wrong = imports(`lib/${name}.ts`).filter((path) =>
        (layer === 0 || path.startsWith(".")) && !allowed.includes(path)
      );
      assert.deepEqual(wrong, [], `lib/${name}.ts`);
    }
  }
});

test("every script is built, and none imports another", () => {
  assert.deepEqual([sources("scripts"), sources("hooks")], [COMMANDS.toSorted(), HOOKS.toSorted()]);
  for (const file of [...COMMANDS.map((name) => `scripts/${name}.ts`), ...HOOKS.map((name) => `hooks/${name}.ts`)]) {
    assert.deepEqual(imports(file).filter((path) => !/^(node:|\.\.\/lib\/)/.test(path)), [], file);
  }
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

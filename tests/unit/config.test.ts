import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { checkConfigFile, checkRepoFile } from "../../lib/basics/config-check.ts";
import { defaultSettings } from "../../lib/basics/config-defaults.ts";
import { ROOT } from "../support/programs.ts";

/** Checks a file's text, or a value as JSON. */
async function check(source, checkFile = checkConfigFile) {
  const text = typeof source === "string" ? source : JSON.stringify(source);
  const warnings = [];
  return { ...await checkFile({ file: "f", text, warn: (message) => warnings.push(message) }), warnings };
}

test("keys and fixed words may be in any letter case, and no default is added to what a project says", async () => {
  const { values, lines } = await check(
    '{"Session_Prefix": "X",\n"projects": {"My.App": {\n"BACKLOG": {"release": "None"}}}}',
  );
  assert.deepEqual(values, { sessionPrefix: "X", projects: { "My.App": { backlog: { release: "none" } } } });
  assert.deepEqual([lines.get("sessionPrefix"), lines.get("projects.My.App.backlog.release")], [1, 3]);
});

test("the defaults are a valid config, and so is an empty file", async () => {
  assert.deepEqual((await check(defaultSettings())).values, defaultSettings());
  assert.deepEqual((await check("// nothing yet\n")).values, {});
});

test("a project may have a name that JavaScript objects have too", async () => {
  const { values } = await check('{"projects": {"prototype": {}, "constructor": {}, "__proto__": {}}}');
  assert.deepEqual(Object.keys(values.projects), ["prototype", "constructor", "__proto__"]);
});

test("a repeated key is refused at any depth, with its lines", async () => {
  const cases = [
    ['{"projects": {},\n"projects": {}}', 'line 2: "projects" is given twice, on lines 1 and 2'],
    ['{"warmUp": [],\n\n"warm-up": []}', 'line 3: "warmUp" is given twice, on lines 1 and 3'],
    ['{"alerts": {"tmux": true, "tmux": true}}', 'line 1: "tmux" is given twice'],
    ['{"projects": {\n"a": {},\n"a": {},\n"a": {}}}', 'line 3: "a" is given 3 times, on lines 2, 3 and 4'],
    [
      '{"projects": {"a": {"backlog": {"release": "none",\n"release": "push"}}}}',
      'line 2: "release" is given twice, on lines 1 and 2',
    ],
  ];
  for (const [text, problem] of cases) {
    await assert.rejects(check(text), { message: `Cannot read f, ${problem} (merge them into one)` });
  }
  await assert.rejects(check('{"setup": [],\n"setup": []}', checkRepoFile), /"setup" is given twice, on lines 1 and 2/);
});

test("a wrong value is refused with its line and what the key takes", async () => {
  const cases = [
    [{ Roots: [] }, '"Roots" must be a list of one or more directories'],
    [{ warmUp: ["a", 1] }, '"warmUp" must be a list of strings, such as ["a", "b"]'],
    [{ hosts: ["-oProxyCommand=x"] }, '"hosts" must be a list of names that ssh knows, such as ["work", "me@server"]'],
    [{ sessionPrefix: null }, '"sessionPrefix" must be a string'],
    [{ acceptMessages: "true" }, '"acceptMessages" must be true or false'],
    [{ alerts: [] }, '"alerts" must be an object'],
    [{ projects: { a: [] } }, '"projects" must be an object with an object for each project'],
    [{ history: { exporter: 1 } }, '"exporter" must be "built-in" or "specstory"'],
    [{ backlog: { release: "no" } }, '"release" must be "push" or "pull-request" or "none"'],
    [{ messagesPerHour: -1 }, '"messagesPerHour" must be a number, 0 or more'],
    [{ backlog: { timeoutMinutes: 0 } }, '"timeoutMinutes" must be a number, 0.01 or more'],
    [{ projects: { a: { backlog: { timeoutMinutes: 1e-9 } } } }, '"timeoutMinutes" must be a number, 0.01 or more'],
    [{ hostTimeoutSeconds: 0 }, '"hostTimeoutSeconds" must be a number, 0.1 or more'],
    [{ backlog: { attempts: 0 } }, '"attempts" must be a whole number, 1 or more'],
    [{ backlog: { attempts: 1.5 } }, '"attempts" must be a whole number, 1 or more'],
  ];
  for (const [config, problem] of cases) {
    await assert.rejects(check(config), { message: `Cannot read f, line 1: ${problem}` });
  }
  await assert.rejects(check("[]"), /it must hold one \{ … \} object/);
});

test("zero is valid where it has a meaning, and a huge limit is valid too", async () => {
  const config = { alerts: { longTurnSeconds: 0 }, restoreWithinDays: 0, messagesPerHour: 0, hostTimeoutSeconds: 1e9 };
  assert.deepEqual((await check(config)).values, config);
});

test("an unknown key is ignored with a warning, each time that it is given", async () => {
  const { values, warnings } = await check('{"backlog": {"releas": 1},\n"toString": 1,\n"toString": 2}');
  assert.deepEqual(values, { backlog: {} });
  assert.deepEqual(warnings, [
    'f, line 1: ignoring the unknown key "releas"; did you mean "release"?',
    'f, line 2: ignoring the unknown key "toString"',
    'f, line 3: ignoring the unknown key "toString"',
  ]);
  const repo = await check({ dir: "/elsewhere", setup: ["make"] }, checkRepoFile);
  assert.deepEqual([repo.values, repo.warnings.length], [{ setup: ["make"] }, 1]);
});

test("no script loads valibot at its start", () => {
  const loadsSchema =
    /^import (?!type )[^;]*"(valibot|@valibot\/.*|.*\/(config-schema|config-check|kit\/schema)\.ts)";/m;
  const sources = ["lib", "scripts", "hooks"].flatMap((dir) =>
    readdirSync(join(ROOT, dir), { recursive: true }).map((name) => `${dir}/${name}`)
  ).filter((file) => file.endsWith(".ts"));
  const loaders = sources.filter((file) => loadsSchema.test(readFileSync(join(ROOT, file), "utf8")));
  assert.deepEqual(loaders.sort(), [
    "lib/basics/config-check.ts",
    "lib/basics/config-schema.ts",
    "scripts/kit/schema.ts",
  ]);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { carriedVariables, hashVariable, recordableVariables } from "../../lib/adapters/claude/variables.ts";
import { planVariables } from "../../lib/rules/start-variables.ts";
import { hasSecretName, isPlainValue, recoverVariables } from "../../lib/rules/variables.ts";
import { aConversation } from "../support/world.ts";

test("a value is stored only if it is plainly no secret", () => {
  const plain = [
    ["AWS_PROFILE", "work"],
    ["ANTHROPIC_BASE_URL", "https://gateway.example.com/v1"],
    ["HTTPS_PROXY", "http://proxy.example.com:3128"],
    ["ANTHROPIC_MODEL", "claude-opus-4-5@20251101"],
    ["MAX_THINKING_TOKENS", "8000"],
    ["GOOGLE_APPLICATION_CREDENTIALS", "/home/me/gcp.json"],
    ["CLAUDE_CODE_SKIP_BEDROCK_AUTH", "1"],
  ];
  const secret = [
    ["ANTHROPIC_AUTH_TOKEN", "short"],
    ["ANTHROPIC_CUSTOM_HEADERS", "X-Team: a"],
    ["HTTPS_PROXY", "http://me:pw@proxy.example.com"],
    ["HTTPS_PROXY", "me:pw@proxy.example.com"],
    ["ANTHROPIC_BASE_URL", "https://gateway.example.com/?code=abc"],
    ["ANTHROPIC_BASE_URL", "https://gateway.example.com/v1/0123456789abcdef0123456789abcdef"],
    ["AWS_SECRET_ACCESS_KEY", "/abc/def"],
    ["DOOR_PIN", "1234"],
    ["UNKNOWN", "anything"],
  ];
  assert.deepEqual(plain.filter(([name, value]) => !isPlainValue(name, value)), []);
  assert.deepEqual(secret.filter(([name, value]) => isPlainValue(name, value)), []);
});

test("a conversation takes neither the login's variables nor those of the Claude or the git that called", () => {
  const env = { HOME: "/h", TMUX: "x", CLAUDECODE: "1", GIT_DIR: ".git", AWS_PROFILE: "a", MINE: "b", TZ: "UTC" };
  assert.deepEqual(carriedVariables(env), { AWS_PROFILE: "a", MINE: "b" });
  assert.equal(carriedVariables(env, ["TZ"]).TZ, "UTC");
});

const HAD = { AWS_PROFILE: "work", ANTHROPIC_AUTH_TOKEN: "of-work", GH_TOKEN: "also-work" };
const variables = recordableVariables(HAD);
const recoverFrom = (...sources) => recoverVariables(variables, sources, hashVariable);

test("a record holds no secret, and a source's value counts only if it is the very same", () => {
  assert.doesNotMatch(JSON.stringify(variables), /of-work|also-work/);
  assert.notEqual(recordableVariables(HAD).secrets.ANTHROPIC_AUTH_TOKEN, variables.secrets.ANTHROPIC_AUTH_TOKEN);
  assert.deepEqual(recoverFrom({ ANTHROPIC_AUTH_TOKEN: "of-hobby", AWS_PROFILE: "hobby" }, HAD).env, HAD);
  assert.deepEqual(recoverFrom({ ANTHROPIC_AUTH_TOKEN: "of-hobby" }), {
    env: { AWS_PROFILE: "work" },
    lackingSecrets: [{ name: "ANTHROPIC_AUTH_TOKEN", differs: true }],
    lackingOthers: [{ name: "GH_TOKEN", differs: false }],
  });
});

function plan(caller, { revival = {}, record = {}, facts = {} } = {}) {
  const conversation = aConversation({ variables, ended: { how: "lost", reason: "killed", at: 0 }, ...record });
  const known = { caller, legacy: {}, changed: [], setBySettings: [], hasCommand: false };
  return planVariables({ conversation, ...revival }, { ...known, recovered: recoverFrom(caller), ...facts });
}

test("a lost conversation gets what it had, and nothing else of the caller's", () => {
  const { env, inherited, obstacle } = plan({ ...HAD, HTTPS_PROXY: "http://other" });
  assert.deepEqual([env, inherited, obstacle], [HAD, { only: [] }, undefined]);
});

test("a secret that is missing or differs stops the start, unless something else will supply it", () => {
  assert.match(plan({}).obstacle, /ANTHROPIC_AUTH_TOKEN is not set/);
  assert.match(plan({ ANTHROPIC_AUTH_TOKEN: "of-hobby" }).obstacle, /ANTHROPIC_AUTH_TOKEN differs/);
  assert.equal(plan({}, { facts: { setBySettings: ["ANTHROPIC_AUTH_TOKEN"] } }).obstacle, undefined);
  const withCommand = plan({}, { facts: { hasCommand: true } });
  assert.deepEqual([withCommand.obstacle, withCommand.expected], [undefined, ["ANTHROPIC_AUTH_TOKEN"]]);
});

test("another project's value for a key that is not Claude's is neither given nor inherited", () => {
  const { env, inherited, notes } = plan({ ...HAD, GH_TOKEN: "hobby" });
  assert.deepEqual([env.GH_TOKEN, inherited, notes], [undefined, { only: [] }, ["without the GH_TOKEN that it had"]]);
});

test("a switch that Claude sets for its commands is not missed as a key", () => {
  assert.deepEqual(["COREPACK_ENABLE_AUTO_PIN", "CARD_PIN", "PIN"].map(hasSecretName), [false, true, true]);
});

test("a timer may give a closed conversation a renewed key, but not another project's key or endpoint", () => {
  const renewed = { ...HAD, ANTHROPIC_AUTH_TOKEN: "renewed" };
  const record = { ended: { how: "closed", reason: "exited", at: 0 } };
  const launch = (facts) =>
    plan(renewed, {
      revival: { launchedBy: "program" },
      record,
      facts: { changed: ["ANTHROPIC_AUTH_TOKEN"], ...facts },
    });
  assert.deepEqual([launch({}).env, launch({}).obstacle], [renewed, undefined]);
  assert.match(launch({ isCalledByClaude: true }).obstacle, /ANTHROPIC_AUTH_TOKEN differs/);
  assert.match(
    launch({ changed: ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"] }).obstacle,
    /ANTHROPIC_AUTH_TOKEN differs/,
  );
});

test("the caller's variables count with --anyway, and when a person launches a closed conversation", () => {
  const caller = { AWS_PROFILE: "hobby" };
  const closed = { ended: { how: "closed", reason: "exited", at: 0 } };
  assert.deepEqual(plan(caller, { revival: { anyway: true } }).env, caller);
  assert.deepEqual(plan(caller, { revival: { launchedBy: "person" }, record: closed }).env, caller);
  assert.ok(plan(caller, { revival: { launchedBy: "program" }, record: closed }).obstacle);
});

test("a record without variables is restored as the first release restored it", () => {
  const legacy = { ANTHROPIC_API_KEY: "k" };
  const { env, inherited } = plan({ MINE: "1" }, { record: { variables: undefined }, facts: { legacy } });
  assert.deepEqual([env, inherited], [legacy, "all"]);
});

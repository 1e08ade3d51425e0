import assert from "node:assert/strict";
import { test } from "node:test";
import { sandbox } from "../support/sandbox.ts";

const GENERATE = ["claude-tmux", "generate-summaries"];
const titles = async (box) => (await box.list()).map(({ title }) => title);

test("summaries are made only when asked, from a bounded excerpt, and not again for what is unchanged", async () => {
  await using box = await sandbox();
  const app = await box.converse("app");
  await box.converse("named", "--", "-n", "My own name");
  await box.ok(["notify-session", "app", "-", "--wait"], { input: "long ".repeat(20_000) });
  await box.ok(["claude-tmux", "update"]);
  const { requests } = box.api.summaries;
  assert.deepEqual([await titles(box), requests.length], [["A mock title", "My own name"], 0]);

  box.api.summaries.text = '"Fix \x1b[31mlogin"\nAnd more';
  assert.match((await box.run(GENERATE)).stderr, /^\[1\/1\] app: Fix {1,2}\[31mlogin\n$/);
  assert.deepEqual(await titles(box), ["Fix  [31mlogin", "My own name"]);
  assert.ok(requests[0].body.includes("hello there") && requests[0].body.length < 6000);
  assert.match(await box.ok(GENERATE), /Summarised 0/);
  await box.say(app, "something new");
  assert.match(
    await box.ok(GENERATE, { env: { ANTHROPIC_API_KEY: undefined, ANTHROPIC_AUTH_TOKEN: "made-up" } }),
    /Summarised 1/,
  );
  assert.equal(requests[1].key, "Bearer made-up");
  assert.match(await box.ok([...GENERATE, "-f"]), /Summarised 2/);
  assert.equal((await titles(box))[1], "My own name");
});

test("a 401, a 429 and a timeout each stop the run with their cause, and change no title", async () => {
  await using box = await sandbox();
  for (const name of ["a", "b"]) await box.converse(name);
  const cases = [[{ status: 401 }, /key was refused/], [{ status: 429 }, /rate limit/], [
    { hang: true },
    /timed out after 0.5 s/,
  ]];
  for (const [fault, cause] of cases) {
    Object.assign(box.api.summaries, fault);
    const error = await box.fails([...GENERATE, "--timeout", "0.5"]);
    assert.match(error, cause);
    assert.equal(error.trim().split("\n").length, 1);
  }
  assert.deepEqual(await titles(box), ["A mock title", "A mock title"]);
});

test("with no key, claude -p writes the summary, and leaves no conversation behind", async () => {
  await using box = await sandbox();
  await box.converse("app");
  box.addSettings({ env: { ANTHROPIC_API_KEY: box.env.ANTHROPIC_API_KEY } });
  await box.ok(GENERATE, { env: { ANTHROPIC_API_KEY: undefined } });
  assert.deepEqual(await titles(box), ["A mock summary"]);
  assert.equal((await box.ok(["ls", ".claude/projects"])).trim().split("\n").length, 1);
  assert.deepEqual(JSON.parse(box.api.summaries.requests.at(-1).body).tools ?? [], []);
});

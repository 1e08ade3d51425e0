import assert from "node:assert/strict";
import { test } from "node:test";
import { claudeArguments, mergeOptions, parseCommandLine } from "../../lib/rules/claude-args.ts";
import { seeded } from "../support/random.ts";

test("what is replayed never holds a prompt, a choice of conversation or a permission mode", () => {
  const random = seeded(7);
  const value = () => `v${random.text()}`;
  const kept = [
    () => ["--model", value()],
    () => ["--verbose"],
    () => [`--settings=${value()}`],
    () => ["--add-dir", value(), value(), "--ide"],
  ];
  const dropped = [
    () => ["--resume", value()],
    () => ["-c"],
    () => ["-w", value()],
    () => ["--dangerously-skip-permissions"],
    () => ["--effort", "low"],
  ];
  for (let round = 0; round < 500; round++) {
    const parts = Array.from({ length: random.below(6) }, () => {
      const keep = random.below(2) === 0;
      return { keep, words: random.pick(keep ? kept : dropped)() };
    });
    const words = parts.map((part) => part.words);
    words.splice(random.below(words.length + 1), 0, ["do the thing"]);
    const { options } = parseCommandLine(words.flat());
    assert.deepEqual(options, parts.filter(({ keep }) => keep).flatMap((part) => part.words));
    assert.deepEqual(parseCommandLine(options).options, options);
  }
});

test("a word after an unknown option can never become a prompt", () => {
  assert.deepEqual(parseCommandLine(["--new-flag", "value", "--verbose"]).options, ["--new-flag=value", "--verbose"]);
  assert.deepEqual(parseCommandLine(["--new-flag", "fix the bug"]).options, ["--new-flag"]);
});

test("an id is taken only where it names the conversation that runs", () => {
  const id = "14c57682-640c-4762-af72-a428595d1096";
  const lines = [["-r", id], [`--resume=${id}`], ["--session-id", id], ["--resume", id, "--fork-session"], [
    "--resume",
    "name",
  ]];
  assert.deepEqual(lines.map((line) => parseCommandLine(line).id), [id, id, id, undefined, undefined]);
});

test("Claude is known in each form that it runs in, and other programs are not", () => {
  for (const argv of [["claude"], ["/a/claude/versions/2.1.3"], ["2.1.3"], ["node", "/a/claude-code/cli.js"]]) {
    assert.deepEqual(claudeArguments([...argv, "-c"]), ["-c"]);
  }
  for (const argv of [["claude-launch"], ["vim", "claude"], ["bash", "-c", "claude"], []]) {
    assert.equal(claudeArguments(argv), undefined);
  }
  assert.deepEqual([["-p", "x"], ["mcp", "serve"], ["hello"]].map((args) => parseCommandLine(args).interactive), [
    false,
    false,
    true,
  ]);
});

test("a later option replaces an earlier one, under either name", () => {
  assert.deepEqual(mergeOptions(["-n", "a", "--verbose"], ["--name=b"]), ["--verbose", "--name=b"]);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { formatFlags, parseArguments } from "../../lib/basics/cli/arguments.ts";
import { completionsFor } from "../../lib/basics/cli/completion.ts";
import { UsageError } from "../../lib/basics/cli/errors.ts";
import { runSubcommand } from "../../lib/basics/cli/subcommands.ts";

const FLAGS = { json: "boolean", force: "boolean", from: "string", private: "boolean" };

/** A subcommand's `run`, which returns the call as a line. */
const echo = (name) => ({ words, flags }) => [name, ...words, ...formatFlags(flags)].join(" ");

const SCRIPT = {
  help: "--json --force --from",
  flags: FLAGS,
  subcommands: {
    list: { flags: ["json", "private"], aliases: ["ls"], run: echo("list") },
    move: {
      flags: ["from"],
      minWords: 2,
      needs: "a name and a directory",
      complete: (words, flag) => [flag ? `value of ${flag}` : `word ${words.length + 1}`],
      run: echo("move"),
    },
    service: { group: { uninstall: { flags: ["force"], maxWords: Infinity, run: echo("uninstall") } } },
    plumbing: { hidden: true, run: echo("plumbing") },
  },
};

const runLine = async (line) =>
  await runSubcommand(SCRIPT.subcommands, parseArguments(line.split(" ").filter(Boolean), SCRIPT));

test("flags and words may come in any order", () => {
  const cases = [
    [["a", "b"], {}, ["a", "b"]],
    [["a", "--json", "b"], { json: true }, ["a", "b"]],
    [["--from", "ci", "a"], { from: "ci" }, ["a"]],
    [["--from=--ci"], { from: "--ci" }, []],
    [["--from="], { from: "" }, []],
    [["--from", "- a b"], { from: "- a b" }, []],
    [["-h", "-f"], { help: true, force: true }, []],
    [["-", "- first item"], {}, ["-", "- first item"]],
  ];
  for (const [argv, flags, words] of cases) {
    assert.deepEqual(parseArguments(argv, SCRIPT), { flags, words, passedOn: [] }, argv.join(" "));
  }
});

test('all that follows "--" is words, which are kept apart only in a script that passes them on', () => {
  const cases = [[], ["keep"], ["--json"], ["--unknown", "-h", "-f"], ["--", "a"], ["", "- a b"]];
  for (const after of cases) {
    const argv = ["first", "--", ...after];
    assert.deepEqual(parseArguments(argv, SCRIPT), { flags: {}, words: ["first", ...after], passedOn: [] });
    const passing = parseArguments(argv, { flags: FLAGS, passesOn: true });
    assert.deepEqual(passing, { flags: {}, words: ["first"], passedOn: after });
  }
});

test("flags that are formatted for another run parse back as they were", () => {
  const flags = { json: true, from: "--a b=c" };
  const words = formatFlags({ ...flags, force: false, private: undefined });
  assert.deepEqual(parseArguments(words, SCRIPT).flags, flags);
});

test("a subcommand is found by its name, alias or group, and gets the words after it", async () => {
  const cases = [
    ["list", "list"],
    ["--json ls", "list --json"],
    ["move a --from x b", "move a b --from=x"],
    ["service uninstall", "uninstall"],
    ["service uninstall -- keep", "uninstall keep"],
    ["service -- uninstall keep", "uninstall keep"],
    ["plumbing", "plumbing"],
  ];
  for (const [line, expected] of cases) assert.equal(await runLine(line), expected, line);
});

test("a wrong command line is a usage error that names the mistake, and no hint names plumbing", async () => {
  const cases = [
    ["", /^Give a command, such as "list"$/],
    ["service", /^Give a command, such as "uninstall"$/],
    ["lisst", /^Unknown command "lisst".*did you mean "list"/],
    ["plumbin", /^Unknown command "plumbin"$/],
    ["constructor", /^Unknown command "constructor"/],
    ["list --force", /^"list" does not take --force$/],
    ["list extra", /^Too many arguments: "list" does not take "extra"$/],
    ["list -- extra", /^Too many arguments: "list" does not take "extra"$/],
    ["move a", /^"move" needs a name and a directory$/],
    ["list --jsn", /^Unknown option "--jsn".*did you mean "--json"/],
    ["list --toString", /^Unknown option "--toString"/],
    ["list --json=yes", /^--json takes no value$/],
    ["move a b --from", /^--from needs a value$/],
    ["move a b --from --json", /^--from needs a value$/],
  ];
  for (const [line, pattern] of cases) {
    await assert.rejects(runLine(line), (error) => error instanceof UsageError && pattern.test(error.message), line);
  }
});

test("completion offers the public subcommands, and then the chosen one's words and documented flags", async () => {
  const cases = [
    [[""], ["list", "move", "service"]],
    [["service", ""], ["uninstall"]],
    [["-"], ["--json", "--from", "--force", "--help", "--version"]],
    [["ls", "--"], ["--json", "--help", "--version"]],
    [["service", "uninstall", "--f"], ["--force", "--help", "--version"]],
    [["move", ""], ["word 1"]],
    [["move", "--from", "x", "a", ""], ["word 2"]],
    [["move", "--from", ""], ["value of from"]],
    [["--from", ""], []],
    [["list", ""], []],
    [["unknown", ""], []],
  ];
  for (const [typed, expected] of cases) assert.deepEqual(await completionsFor(SCRIPT, typed), expected, typed.join());
});

test("a script with no subcommands completes with its own function", async () => {
  const script = { help: "--json", flags: FLAGS, complete: (words) => [`after ${words}`] };
  assert.deepEqual(await completionsFor(script, ["a", "--json", ""]), ["after a"]);
  assert.deepEqual(await completionsFor(script, ["a", "-"]), ["--json", "--help", "--version"]);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { parsePsRows, wordsOfCommand } from "../../lib/basics/ps.ts";
import { parseCommandLine } from "../../lib/rules/claude-args.ts";
import { readJoinedArguments } from "../../lib/rules/joined-args.ts";

const SPACED = "/Users/me/Library/Application Support/s.json";
const BYPASS = "--dangerously-skip-permissions";

function read(argv, known = []) {
  const exists = (path) => [SPACED, "/a", "/b c"].includes(path);
  return readJoinedArguments(argv.join(" ").split(" "), { known, exists });
}

test("options whose bounds are certain come back exactly, and the prompt never does", () => {
  const cases = [
    [[], "update the readme"],
    [[], "why use mkdir -p here"],
    [[], "why does git push --force fail"],
    [[], `should I use ${BYPASS} here`],
    [["--model", "opus", "--verbose"], "fix it"],
    [["--settings", SPACED], "go on"],
    [[`--settings=${SPACED}`], "go on"],
    [["--settings", '{"env": {"A": "b c"}}'], "go on"],
    [["--add-dir", "/a", "/b c", "--verbose"]],
    [["--disallowedTools", "Bash(git push --force)", "Edit"]],
  ];
  for (const [options, ...prompt] of cases) {
    const { args, unread } = read([...options, ...prompt]);
    assert.deepEqual([args, unread, parseCommandLine(args).interactive], [options, [], true], `${options} ${prompt}`);
  }
});

test("an option that may or may not be a word of a prompt is named, and not taken", () => {
  const cases = [
    [["--append-system-prompt", "never push", "hello"], ["--append-system-prompt"]],
    [["fix it", "--disallowedTools", "Bash"], ["--disallowedTools"]],
    [["--settings", "/gone file.json"], ["--settings"]],
  ];
  for (const [argv, unread] of cases) assert.deepEqual(read(argv), { args: [], unread, mayBeBatch: false });
});

test("the record's options settle bounds that the words leave open", () => {
  const known = ["--append-system-prompt", "never use --verbose", "--name", "my work"];
  assert.deepEqual(read(known, known), { args: known, unread: [], mayBeBatch: false });
});

test("only certain words make a Claude a batch run, and doubtful ones leave that to the registry", () => {
  for (const argv of [["-p", "hello"], ["update"], ["agents", "--json"]]) {
    assert.equal(parseCommandLine(read(argv).args).interactive, false, `${argv}`);
  }
  for (const prompt of ["update the readme", "why use mkdir -p here"]) assert.equal(read([prompt]).mayBeBatch, true);
});

test("the lines of macOS's ps are read, without zombies and without names that stand for unreadable arguments", () => {
  const rows = parsePsRows([
    "  501     1   501     0 Ss   Sat Mar  7 12:00:00 2020     tmux new",
    "  502   501   502   502 S+   Sat Mar 14 12:00:01 2020     claude one\\012two",
    "  503   501   503    -1 Z    Sat Mar 14 12:00:02 2020     <defunct>",
    "  504   501   504     0 ?E   Sat Mar 14 12:00:03 2020     (claude)",
  ].join("\n"));
  assert.deepEqual(rows.map(({ pid, command }) => [pid, command]), [[501, "tmux new"], [502, "claude one\ntwo"], [
    504,
    "",
  ]]);
  assert.equal(rows[0].start, "Sat Mar  7 12:00:00 2020");
});

test("a program's path keeps its spaces", () => {
  const program = "/Users/me/Library/Application Support/fnm/bin/claude";
  const isFile = (path) => path === program;
  assert.deepEqual(wordsOfCommand(`${program} a b`, isFile), [program, "a", "b"]);
  assert.deepEqual(wordsOfCommand(`node ${program} a`, isFile), ["node", program, "a"]);
});

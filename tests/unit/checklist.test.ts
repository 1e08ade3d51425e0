import assert from "node:assert/strict";
import { test } from "node:test";
import { textToAppend, withMark } from "../../scripts/backlog/checklist-changes.ts";
import { parseChecklist, scanChecklist } from "../../scripts/backlog/checklist.ts";
import { editedInto } from "../../scripts/backlog/edited-item.ts";
import { priorityRank } from "../../scripts/backlog/priority.ts";
import { parseUntil } from "../../scripts/backlog/run.ts";
import { taskLikeLines } from "../../scripts/backlog/task-like.ts";
import { seeded } from "../support/random.ts";

const LIST = `# Title

- [x] old
  - [ ] its leftover
* [ ] star
  more of it

  - [ ] a sub-item
  \`\`\`
- [ ] fenced in an item
  \`\`\`
+ [X] plus
- [-] parked

## Later
1. [ ] numbered
lazy line
2) [] tight
- plain
  - [ ] nested
- [x](a-link)
- [ ]

~~~md
- [ ] fenced
~~~
<!--
- [ ] hidden
-->
<!-- - [ ] hidden -->
- [ ] about <!-- comments`;
const summary = (text) => parseChecklist(text).map(({ state, section, text }) => [state, section, text]);

test("every way of writing an item is one, and nothing else is, however the file was saved", () => {
  for (const text of [LIST, `\ufeff${LIST.replaceAll("\n", "\r\n")}\r\n`, LIST.replaceAll("\n", " \r")]) {
    assert.deepEqual(summary(text), [
      ["done", "Title", "old\n  - [ ] its leftover"],
      ["open", "Title", "star\n  more of it\n\n  - [ ] a sub-item\n  ```\n- [ ] fenced in an item\n  ```"],
      ["done", "Title", "plus"],
      ["parked", "Title", "parked"],
      ["open", "Later", "numbered\nlazy line"],
      ["open", "Later", "tight"],
      ["open", "Later", "nested"],
      ["open", "Later", "about <!-- comments"],
    ]);
  }
  assert.deepEqual(summary("\ufeff- [ ] first"), [["open", "", "first"]]);
  assert.deepEqual(summary("-\u00a0[\u00a0]\u00a0pasted\n- [ x] loose"), [["open", "", "pasted"], [
    "done",
    "",
    "loose",
  ]]);
  assert.deepEqual(summary("Text <!-- from here\n- [ ] hidden\n-->\nIn `<!--` code\n- [ ] shown -->"), [[
    "open",
    "",
    "shown -->",
  ]]);
  assert.throws(() => parseChecklist("a\r\n\r\n```\r\n- [ ] b"), /code fence on line 3 is never closed/);
});

test("a mark or a new item changes nothing else, in any list", () => {
  const random = seeded(7);
  const lines = LIST.split("\n").filter((line) => !/```|~~~|^<!--$/.test(line)).concat("\t- [ ] é 数", "- [ ] $& $1  ");
  for (let round = 0; round < 500; round++) {
    const eol = ["\n", "\r\n"][random.below(2)];
    const text = ["", "\ufeff"][random.below(2)] +
      Array.from({ length: 12 }, () => lines[random.below(lines.length)]).join(eol);
    const before = parseChecklist(text);
    for (const entry of before.filter(({ state }) => state === "open")) {
      const states = (state) => before.map((other) => other === entry ? state : other.state);
      const [done, blocked] = [withMark(text, entry), withMark(text, entry, "why\n- [ ] not")];
      assert.equal(done, text.slice(0, entry.box) + text.slice(entry.box).replace(/\[ ?\]/, "[x]"));
      assert.equal(blocked.replace(" (blocked: why - [ ] not)", "").length, done.length);
      assert.deepEqual([done, blocked].map((text) => parseChecklist(text).map(({ state }) => state)), [
        states("done"),
        states("parked"),
      ]);
    }
    const after = parseChecklist(text + textToAppend(text, "new\n- [ ] part"));
    assert.deepEqual(after.slice(0, -1), before);
    assert.match(after.at(-1).text, /^new\n +- \[ \] part$/);
  }
});

test("an edited item is followed, and another is never taken for it", () => {
  const list = (...items) => parseChecklist(items.map((item) => `- [ ] ${item}\n`).join(""));
  const before = list("Add tests for the API", "Add tests for the web", "Fix it");
  const cases = [
    ["Add tests for the API", ["Add tests for the web", "Add unit tests for the API"], "Add unit tests for the API"],
    ["Add tests for the API", ["Add tests for the web", "Add tests for the CLI"], undefined],
    ["Add tests for the API", ["Add tests for the web", "Add tasts for API"], "Add tasts for API"],
    ["Fix it", ["Fix it, and say how in the manual"], "Fix it, and say how in the manual"],
    ["Add tests for the API", ["Add tests for the web"], undefined],
    ["Add tests for the API", ["Add tests for the web app"], undefined],
    ["Add tests for the API", ["Add tests for the web", "Cache prices"], undefined],
  ];
  for (const [text, after, wanted] of cases) assert.equal(editedInto(text, before, list(...after))?.text, wanted);
});

test("priority labels and --until are read as people write them", () => {
  const labels = ["P0", "priority: high", "Priority/Medium", "low priority", "prio-4", "high-priority", "bug", "3"];
  assert.deepEqual(labels.map((label) => priorityRank([label])), [0, 1, 2, 3, 4, 1, 0.5, 10]);
  const now = new Date(2026, 2, 14, 22, 0).getTime();
  const hours = (text) => (parseUntil(text, now) - now) / 3_600_000;
  assert.deepEqual(["7:00", "23:30", "90m", "2026-03-15", "2026-03-15T01:00"].map(hours), [9, 1.5, 1.5, 2, 3]);
  assert.throws(() => parseUntil("7", now), /--until takes/);
});

const passedOver = (text) => taskLikeLines(scanChecklist(text), text);

test("a line that looks like a task is an item that can be ticked, or is named, wherever it stands", () => {
  const items = ["- [ ][API] x", "[ ] x", "[] x", "[ ][API] x", "1.[ ][API] x", "-[ ]x"];
  const named = [
    ...["☐ x", "- ☐ x", "□ x", "⬜ x", "• [ ] x", "– [ ] x", "a. [ ] x", "> - [ ] x", "## [ ] x", "| [ ] | x |"],
    ...[
      "- \\[ \\] x",
      "- **[ ]** x",
      "- ( ) x",
      "- [ ](soon) x",
      "- [ ]: x",
      "［ ］ x",
      "[ ]x",
      "TODO: x",
      "- x",
      "2. x",
    ],
  ];
  for (const before of ["\ufeff", "- [x] old\n", "- [x] old\r\n\r\n", "# Title\nSome words.\n- [-] old\n"]) {
    for (const line of items) {
      const last = parseChecklist(before + line).at(-1);
      assert.equal(last.state, "open", line);
      assert.equal(parseChecklist(withMark(before + line, last)).at(-1).state, "done", line);
      assert.deepEqual(passedOver(before + line), [], line);
    }
    for (const line of named) assert.deepEqual(passedOver(before + line), [line]);
    for (const line of ["[~] x", "[/] x", "[?] x"]) assert.deepEqual(passedOver(`${before}- ${line}`), [line]);
  }
  assert.deepEqual(passedOver("# Plan\nFix the login\n"), ["Fix the login"]);
  const finished = "# TODO\nWrite `- [ ] x`.\n\n* * *\n- Group\n  - [x] a\n- ✅ b\n- [!] c\n  ☐ part\n```\n☐ d\n```\n";
  assert.deepEqual(passedOver(finished), []);
  assert.deepEqual(parseChecklist("[x]: http://a\n[1] b\n- [a][b]\n[x](y)\n[][]int"), []);
});

test("[~] with a pull request is open and awaits it, and [!] is parked", () => {
  const text = "- [~] [api] As in PR #1 x/y — PR #42 me/my.app\n- [!] [api] Failed — why\n";
  const [awaiting, failed] = parseChecklist(text);
  assert.deepEqual([awaiting.state, awaiting.awaits, failed.state], [
    "open",
    { repo: "me/my.app", number: 42 },
    "parked",
  ]);
  assert.match(withMark(text, awaiting, "closed"), /^- \[!\] .*my.app \(blocked: closed\)\n/);
});

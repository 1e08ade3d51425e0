import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pairFiles } from "../../lib/adapters/claude/transcript-tree.ts";
import { utteranceOf } from "../../lib/adapters/claude/utterance.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../lib/rules/duration.ts";
import { mask } from "../../lib/rules/mask.ts";
import { formatPart, parsePart } from "../../scripts/history/part.ts";
import { parseSince } from "../../scripts/history/search/since.ts";
import { splitText } from "../../scripts/history/split-text.ts";
import { ROOT } from "../support/programs.ts";
import { seeded } from "../support/random.ts";
import { scratchFolder } from "../support/scratch.ts";

test("--since takes any duration, a local date, or a date and time", () => {
  const now = Date.UTC(2026, 5, 1);
  const cases = {
    "30m": now - 30 * MINUTE_MS,
    "12h": now - 12 * HOUR_MS,
    "7 D": now - 7 * DAY_MS,
    "4w": now - 28 * DAY_MS,
    "1h30m": now - 90 * MINUTE_MS,
    "2 days": now - 2 * DAY_MS,
    "0d": now,
    "2026-03-14": new Date(2026, 2, 14).getTime(),
    "2026-03-14T09:15": new Date(2026, 2, 14, 9, 15).getTime(),
    "2026-03-14T09:15:00Z": Date.UTC(2026, 2, 14, 9, 15),
  };
  for (const [text, at] of Object.entries(cases)) assert.equal(parseSince(text, now), at, text);
  for (const text of ["", "30", "soon", "-1d", "3 months", "2026-13-45", "2026-03-14Tea", "March 14"]) {
    assert.equal(parseSince(text, now), undefined, text);
  }
});

test("an export's head is valid, damaged or newer, and a valid part is written back as it was", () => {
  const text = readFileSync(join(ROOT, "tests/samples/stored/export-1.md"), "utf8");
  assert.equal(formatPart(parsePart("a.md", text).value), text);
  const cases = [
    [text.replaceAll("\n", "\r\n"), "valid"],
    [text.replace('"version":1', '"version":1,"later":true'), "valid"],
    [text.replace('"version":1', '"version":2'), "newer"],
    [text.replace('"offset":164799', '"offset":"far"'), "damaged"],
    [text.replace(/"id":"[^"]*"/, '"id":"../elsewhere"'), "damaged"],
    [text.replace("\n---\n", "\n"), "damaged"],
    [text.slice(0, 80), "damaged"],
    [text.slice(text.indexOf("\n")), "damaged"],
    ["", "damaged"],
  ];
  for (const [given, kind] of cases) assert.equal(parsePart("a.md", given).kind, kind, given);
});

test("a line of a transcript is read as what was said, without Claude Code's tags", () => {
  const user = (content, more = {}) => ({ type: "user", message: { content }, ...more });
  const prompt = (text, author = "user") => ({ kind: "prompt", author, text, hasImage: false });
  const fromPeer = "Another Claude session sent a message:\nhello\n\nThis came from another Claude session, so…";
  const cases = [
    [user("hi<system-reminder>not this</system-reminder>"), prompt("hi")],
    [user([{ text: "<ide_opened_file>a.ts</ide_opened_file>" }, { text: "why?" }]), prompt("why?")],
    [user('<ide_selection n="1">a\nb</ide_selection> <ide_diagnostics>x</ide_diagnostics> why?'), prompt("why?")],
    [user("<ide_opened_file>a</ide_opened_file>\n<bash-input>ls</bash-input>"), prompt("!ls")],
    [user("what is <ide_selection>x</ide_selection>?"), prompt("what is <ide_selection>x</ide_selection>?")],
    [user("<user-prompt-submit-hook>from a hook</user-prompt-submit-hook>"), prompt("")],
    [user("<user-memory-input> use tabs</user-memory-input>"), prompt("# use tabs")],
    [user("<bash-input>ls</bash-input>"), prompt("!ls")],
    [user("<command-name>/plan</command-name><command-args>a trip</command-args>"), prompt("/plan a trip")],
    [user("<command-name>/clear</command-name><command-args></command-args>"), prompt("")],
    [user("<command-message>init</command-message>\n<command-name>/init</command-name>"), prompt("/init")],
    [user(fromPeer, { isMeta: true, origin: { kind: "peer" } }), prompt("hello", "peer")],
    [user("look", { isSidechain: true }), prompt("look", "parent")],
    [{ type: "attachment", attachment: { type: "queued_command", prompt: "also" } }, prompt("also")],
    [user([{ type: "image" }]), { ...prompt(""), hasImage: true }],
    [user([{ type: "tool_result", content: [{ text: "ok<system-reminder>no</system-reminder>" }] }]), {
      kind: "tool-results",
      outputs: ["ok"],
    }],
    [user("<bash-stdout>a</bash-stdout><bash-stderr>b</bash-stderr>"), { kind: "shell-output", output: "ab" }],
    [user("<task-notification><summary>done</summary></task-notification>"), { kind: "task-ended", output: "done" }],
    [user("[Request interrupted by user]"), { kind: "interruption" }],
    [{ type: "system", subtype: "compact_boundary" }, { kind: "compaction" }],
    [user("a note", { isMeta: true }), undefined],
    [user("<local-command-stdout>x</local-command-stdout>"), undefined],
    [{ type: "permission-mode" }, undefined],
  ];
  for (const [entry, utterance] of cases) assert.deepEqual(utteranceOf(entry), utterance, JSON.stringify(entry));
});

test("keys are masked, and ordinary code is not", () => {
  const secret = "Zq8xW3vN5tR7yU1iO9pA2sD4fG6h";
  const forms = [
    "ghp_$",
    "sk-proj-$",
    "xoxb-$",
    "Bearer $",
    "postgres://me:$@db/x",
    "DB_PASSWORD=$",
    '"api_key": "$"',
    "token: $",
    "eyJ$.$.$",
    "-----BEGIN RSA PRIVATE KEY-----\n$",
  ];
  for (const form of forms) assert.ok(!mask(`a ${form.replaceAll("$", secret)} b`).includes(secret), form);
  for (
    const code of [
      "const token = await readToken(file1);",
      "max_tokens: 100000000",
      "task-runner-configuration-file",
      "PASSWORD=$PASSWORD",
      "Bearer authentication",
      'DB_PASS="$DB_PASS" API_KEY="${KEY}" TOKEN="$(cat file)"',
      'sort_key = "created_at"; bypass = "always"; passed: "12345678"',
      'if (API_KEY === "" || TOKEN==other) return',
      'DB_PASS="" run "the rest"',
      "docker login --password-stdin < file",
    ]
  ) {
    assert.equal(mask(code), code);
  }
});

test("a secret is masked whole, however it is named, assigned and quoted", () => {
  const names = ["DB_PASS", "STRIPE_KEY", "SECRET_KEY_BASE", "API_TOKEN_2", "MYSQL_PWD", "db_pass", "clientSecret"];
  const assignments = ["N=V", "export N=V", "N = V", "N: V", '"N": V', 'env["N"] = V', "'N' => V", "N := V"];
  const values = ['"W"', "'W'", "`W`", '\\"W\\"', "$'W'", '"W it\'s \\" $W"', `'W "W"'`, '"W'];
  const forms = names.flatMap((name) => assignments.map((form) => form.replace("N", name)));
  for (const form of [...forms, "set -gx DB_PASS V", "ENV STRIPE_KEY V", "mysql --password V", "a --api-key=V"]) {
    for (const value of values) {
      const text = `${form.replace(/V$/, () => value.replaceAll("W", "hush"))}\nnext line`;
      assert.match(mask(text), /^(?!.*hush).*\[masked\].*\nnext line$/, text);
      assert.equal(mask(mask(text)), mask(text));
    }
  }
  for (
    const text of ["DB_PASS=a$hush", "STRIPE_KEY: hush12345", "ENV DB_PASS hush", 'stripe_key: "hush567890123456"']
  ) {
    assert.doesNotMatch(mask(text), /hush/);
  }
});

test("a conversation's files include the subagents that lie loose beside it, and no other's", () => {
  using folder = scratchFolder();
  const transcript = folder.write("mine.jsonl", "");
  folder.write("agent-a.jsonl", `{"message":"${"x".repeat(5000)}","sessionId":"mine"}`);
  folder.write("agent-b.jsonl", '{"sessionId":"other"}');
  const targets = pairFiles(transcript, "/new/mine.jsonl").map(({ to }) => to);
  assert.deepEqual(targets, ["/new/agent-a.jsonl", "/new/mine.jsonl"]);
});

test("split text is whole, and no piece is too long or ends inside a character", () => {
  const random = seeded(3);
  for (let round = 0; round < 300; round++) {
    const [text, most] = [random.text() + random.text() + random.text(), 2 + random.below(8)];
    const pieces = splitText(text, most);
    assert.equal(pieces.join(""), text);
    assert.ok(pieces.every((piece) => piece.length <= most && piece.isWellFormed()));
  }
});

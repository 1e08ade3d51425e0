import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { mask } from "../../lib/rules/mask.ts";
import { splitText } from "../../scripts/history/specstory.ts";
import { event } from "../support/events.ts";
import { exchange, exportsOf, transcriptAt } from "../support/history.ts";
import { seeded } from "../support/random.ts";
import { isAlive, sandbox, until } from "../support/sandbox.ts";

const SYNC = ["specstory-sync", "--all"];
const times = (text, word) => text.split(word).length - 1;
const hook = (box, transcript_path, session_id) =>
  box.run(["specstory-sync"], { input: event("Stop", { session_id, transcript_path, last_assistant_message: null }) });

test("the hook exports a real conversation, through a tool, a subagent, /compact, a fork and /clear", async () => {
  await using box = await sandbox();
  await box.ok(["git", "init", "-qb", "trunk", "app"]);
  box.write(".claude.json", { ...box.onboarded(), projects: { [box.path("app")]: { hasTrustDialogAccepted: true } } });
  const first = await box.launch("app", "--", "--permission-mode", "acceptEdits");
  const exported = (id, pattern) =>
    until(`${pattern} is exported`, () => exportsOf(box, id).find((text) => pattern.test(text)));
  await box.say(first, `my key is sk-ant-api03-${"k".repeat(40)} MOCK_SAY the last word`);
  await exported(first.id, /## Claude\n\nthe last word/);
  await box.say(first, "MOCK_BASH seq 2000");
  await box.type(first.pane, 'MOCK_TOOL Agent {"description":"look","prompt":"MOCK_\\u0053AY a finding"}');
  await exported(first.id, /# Subagent: .*## Task.*## Claude\n\na finding/s);
  await exported(first.id, /A background task ended.*Noted/s);
  await box.row({ state: "finished" });
  await box.type(first.pane, "/compact");
  await box.sees(first.pane, /Compacted/);
  await box.ok(["notify-session", "app", "from next door", "--wait"]);
  const text = await exported(first.id, /next door.*Noted/s);
  assert.match(
    text,
    new RegExp(
      `\n# A mock title\n\n- Date: \\d{4}-\\d\\d-\\d\\d\n- Project: app .*\n- Branch: trunk\n- Conversation: ${first.id}\n`,
    ),
  );
  assert.match(
    text,
    /## You · .*\n\nmy key is \[masked\] .*<summary>Bash seq 2000<.*cut short.*compacted here.*## Another session.*\n\n\[from:shell\] from next door\n\n## Claude/s,
  );
  assert.doesNotMatch(text, /kkkk|\n1999\n|system-reminder|local-command|being continued|teammate/);

  const fork = await box.replace(first, "/branch");
  await box.say(fork, "only in the fork");
  assert.match(await exported(fork.id, /only in the fork/), new RegExp(`Forked from: ${first.id}(?![^]*next door)`));
  const cleared = await box.replace(fork, "/clear");
  await box.say(cleared, "after the clear");
  assert.doesNotMatch(await exported(cleared.id, /after the clear/), /\/clear|in the fork/);
  assert.equal(await box.ok(["find", ".claude/History", "-perm", "/077"]), "");
  assert.doesNotMatch(box.read(".claude-tmux/hook.log"), /specstory/);
});

test("a half-written line waits, a rewritten transcript is done again, and the export outlives it", async () => {
  await using box = await sandbox();
  const second = exchange("second");
  const path = transcriptAt(box, "app", "one", exchange("first") + second.slice(0, second.indexOf("second") + 3));
  await box.ok(SYNC);
  assert.doesNotMatch(exportsOf(box, "one")[0], /sec/);
  fs.writeFileSync(path, exchange("first") + second);
  assert.match(await box.ok(SYNC), /^1 export written/);
  assert.match(await box.ok(SYNC), /^0 exports written/);
  const body = () => exportsOf(box, "one").map((text) => text.split("\n---\n")[1].match(/first|second|other/g)).join();
  assert.equal(body(), "first,second");
  fs.writeFileSync(path, exchange("other") + second + second);
  await box.ok(SYNC);
  fs.rmSync(path);
  await box.ok(SYNC);
  assert.equal(body(), "other,second,second");
});

test("twenty hooks at once, and kills in mid-write, lose and repeat nothing, in parts of bounded size", async () => {
  await using box = await sandbox();
  const turns = Array.from({ length: 600 }, (_, n) => exchange(`turn-${n}. ${"日本語 words ".repeat(400)}`));
  const path = transcriptAt(box, "app", "long", turns.slice(0, 400).join(""));
  const parts = () => exportsOf(box, "long").length;
  for (let round = 0; round < 4; round++) {
    const before = parts();
    const pid = Number(await box.ok(["sh", "-c", "specstory-sync --all >/dev/null 2>&1 & echo $!"]));
    await until("it has written", () => parts() > before || !isAlive(pid), 1);
    await box.run(["sh", "-c", `kill -9 ${pid}`]);
    await until("it has ended", () => !isAlive(pid));
  }
  const hooks = [];
  for (let n = 0; n < 20; n++) {
    fs.appendFileSync(path, turns.slice(400 + n * 10, 410 + n * 10).join(""));
    hooks.push(hook(box, path, "long"));
  }
  assert.deepEqual([...new Set((await Promise.all(hooks)).map((result) => JSON.stringify(result)))], [
    '{"stdout":"","stderr":"","code":0}',
  ]);
  const all = exportsOf(box, "long");
  assert.deepEqual(all.flatMap((text) => [...text.matchAll(/^turn-(\d+)/gm)].map((match) => Number(match[1]))), [
    ...turns.keys(),
  ]);
  assert.ok(all.length > 10 && all.every((text) => new TextEncoder().encode(text).length <= 256_000));
});

test("a 600 MB transcript with a 50 MB line and a cut-off end is exported up to its last whole record", async () => {
  await using box = await sandbox();
  const path = transcriptAt(box, "app", "huge", exchange("at the start"));
  fs.truncateSync(path, 550e6);
  fs.appendFileSync(path, `\n${exchange("y".repeat(50e6))}${exchange("at the end")}{"type":"user","mess`);
  await hook(box, path, "huge");
  assert.match(exportsOf(box, "huge").join(), /at the start.*at the end\n\n## Claude/s);
});

test("projects of one name get two folders, an excluded one gets none, and the launcher catches up", async () => {
  await using box = await sandbox();
  box.configure({ history: { exclude: ["Secret", "~/clients/"] } });
  for (const dir of ["app", "work/app", "secret", "clients/x"]) {
    transcriptAt(box, dir, dir.replace("/", "-"), exchange("hello"));
  }
  await box.launch("other");
  await until("both are exported", () => exportsOf(box, "app").length + exportsOf(box, "work-app").length === 2);
  await box.ok(SYNC);
  assert.match(fs.readdirSync(box.path(".claude/History")).sort().join(), /^app,app-\w{4}$/);
});

test("SpecStory is run in the project with upload off, and what it prints is split; if it fails, ours takes over", async () => {
  await using box = await sandbox();
  box.configure({ history: { exporter: "SpecStory" } });
  const calls = box.fake("specstory", 'test -e ~/broken && exit 1; echo "in $PWD"; seq 100000');
  const path = transcriptAt(box, "app", "one", exchange("hello"));
  await box.ok(SYNC);
  await box.ok(SYNC);
  assert.deepEqual(calls(), ["sync claude -s one --print --no-cloud-sync --no-usage-analytics --no-version-check"]);
  const parts = exportsOf(box, "one");
  assert.ok(parts.length > 2 && parts[0].includes(`in ${box.path("app")}\n`) && times(parts.join(), "\n99999\n") === 1);
  box.write("broken", "");
  fs.appendFileSync(path, exchange("more"));
  assert.match((await box.run(SYNC)).stderr, /using the built-in/);
  assert.deepEqual(exportsOf(box, "one").map((text) => /hello.*more/s.test(text)), [true]);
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
    ]
  ) {
    assert.equal(mask(code), code);
  }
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

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { shortHash } from "../../lib/rules/text.ts";
import { event } from "../support/events.ts";
import { exchange, exportsOf, transcriptAt } from "../support/history.ts";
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

const EXPORT = ".claude/History/app/2026-03-14_one.md";

test("a damaged export is reported and kept, its conversation is exported again, and --forget deletes both", async () => {
  await using box = await sandbox();
  transcriptAt(box, "app", "one", exchange("xyzzy"));
  await box.ok(SYNC);
  const whole = box.read(EXPORT);
  const damagedTexts = [whole.slice(0, 60), whole.replace('"titles":{', '"titles":7,"x":{'), "xyzzy, with no head", ""];
  for (const damaged of damagedTexts) {
    box.write(EXPORT, damaged);
    const { stderr, code } = await box.run(SYNC);
    const kept = stderr.match(/_one\.md was damaged, and is kept as ~\/(\S+)/)?.[1];
    assert.deepEqual([code, kept && box.read(kept), box.read(EXPORT)], [0, damaged, whole], stderr);
  }
  assert.match(await box.ok(["claude-recall", "--forget", "one"]), /5 files deleted/);
  assert.deepEqual(fs.readdirSync(box.path(".claude/History/app")), [".directory"]);
});

test("an export from a newer release is reported, searched as text and never overwritten, by either exporter", async () => {
  await using box = await sandbox();
  box.fake("specstory", "echo from SpecStory");
  const path = transcriptAt(box, "app", "one", exchange("xyzzy"));
  await box.ok(SYNC);
  const newer = box.read(EXPORT).replace('"version":1', '"version":2');
  box.write(EXPORT, newer);
  fs.appendFileSync(path, exchange("more"));
  for (const exporter of ["specstory", "built-in"]) {
    box.configure({ history: { exporter } });
    assert.match(await box.fails(SYNC), /_one\.md: a newer claude-tmux-kit wrote it/);
  }
  assert.deepEqual(await hook(box, path, "one"), { stdout: "", stderr: "", code: 0 });
  assert.match(box.read(".claude-tmux/hook.log"), /specstory-sync: .*a newer claude-tmux-kit/);
  const { stdout, stderr } = await box.run(["claude-recall", "xyzzy", "--json"]);
  assert.deepEqual(JSON.parse(stdout).map(({ id }) => id), ["one"]);
  assert.match(stderr, /searched as plain text/);
  assert.deepEqual(exportsOf(box, "one"), [newer]);
});

test("a damaged early part is reported by a search, and is exported again once it is moved away", async () => {
  await using box = await sandbox();
  transcriptAt(box, "app", "one", exchange("xyzzy ".repeat(30_000)).repeat(2));
  await box.ok(SYNC);
  const whole = exportsOf(box, "one");
  assert.equal(whole.length, 2);
  box.write(EXPORT, box.read(EXPORT).replace('"part":1', '"part":'));
  assert.match((await box.run(["claude-recall", "xyzzy"])).stderr, /_one\.md: it is damaged \(move it away/);
  fs.renameSync(box.path(EXPORT), box.path("away.md"));
  await box.ok(SYNC);
  assert.deepEqual(exportsOf(box, "one").map(shortHash), whole.map(shortHash));
});

test("the hook refuses input over its limit in its log, and exports nothing", async () => {
  await using box = await sandbox();
  transcriptAt(box, "app", "one", exchange("hello"));
  const { stdout, code } = await box.run(["sh", "-c", "head -c 300000000 /dev/zero | specstory-sync 2>&1"]);
  assert.deepEqual([stdout, code, exportsOf(box, "one")], ["", 0, []]);
  assert.match(box.read(".claude-tmux/hook.log"), /specstory-sync: .*over the limit of 16 MB/);
});

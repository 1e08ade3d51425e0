import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

const DIR = ".local/share/tmux/resurrect";
const sample = (box, shell) =>
  fs.readFileSync(join(ROOT, `tests/samples/resurrect/${shell}.txt`), "utf8").replaceAll("/home/user", box.home);

test("real saves are patched in their Claude panes only, once, and `last` stays a link", async () => {
  await using box = await sandbox();
  const first = await box.byHand(await box.shell("app", "new-session", "-s", "app"), "claude --permission-mode plan");
  await box.say(first, "hello");
  const cleared = await box.replace(first, "/clear");
  await box.say(cleared, "later");
  await box.shell("app", "split-window", "-t", first.pane);
  await box.shell("api", "new-window", "-t", "app:1");
  const rows = new Map([[0, cleared], [3, await box.converse("my site x")], [4, await box.converse("two")]]);
  const file = box.write(`${DIR}/tmux_resurrect_1.txt`, "");
  fs.symlinkSync("tmux_resurrect_1.txt", box.path(`${DIR}/last`));

  for (const shell of ["bash", "zsh", "fish"]) {
    // Another program's arguments need not be UTF-8.
    const before = Buffer.from(sample(box, shell)).toString("latin1").replace("sleep 301", "sleep \xff\xfe");
    fs.writeFileSync(file, before, "latin1");
    assert.equal((await box.ok(["resurrect-patch", "--dry-run"])).match(/would be patched/g).length, 3);
    assert.equal(fs.readFileSync(file, "latin1"), before);
    assert.equal((await box.ok(["resurrect-patch"])).match(/ patched/g).length, 3);
    const after = fs.readFileSync(file, "latin1");
    const withoutCommands = (text) =>
      text.split("\n").map((line, at) => rows.has(at) ? line.replace(/[^\t]*$/, "") : line);
    assert.deepEqual(withoutCommands(after), withoutCommands(before));
    for (const [at, { id }] of rows) assert.match(after.split("\n")[at], new RegExp(`\t:claude --resume ${id}( |$)`));
    assert.match(after.split("\n")[0], /--permission-mode plan/);

    const { ino } = fs.statSync(file);
    assert.equal((await box.ok(["resurrect-patch", box.path(`${DIR}/last`)])).match(/unchanged/g).length, 3);
    assert.deepEqual([fs.statSync(file).ino, fs.readlinkSync(box.path(`${DIR}/last`))], [ino, "tmux_resurrect_1.txt"]);
  }
  assert.deepEqual(fs.readdirSync(box.path(DIR)).sort(), ["last", "tmux_resurrect_1.txt"]);
  assert.ok(!fs.existsSync(box.path(".tmux")));
});

test("a Claude named by its version, or on a shifted line, is patched; an unknown one is reported", async () => {
  await using box = await sandbox();
  const versioned = box.path(".local/share/claude/versions/2.1.358");
  box.mkdir(".local/share/claude/versions");
  fs.symlinkSync(box.path("../bin/claude"), versioned);
  const row = await box.byHand(await box.shell("a b c", "new-session", "-s", "app"), versioned);
  await box.say(row, "hello");
  await until("the reply is recorded", () => box.record(row.id).prompted);
  const [head, dir] = ["pane\tapp\t0\t1\t:*\t0", `:${box.home}/a\\ b c`];
  const unknown = "pane\tapp2\t0\t1\t:*\t0\tx\t:/tmp\t1\tclaude\t:claude\r\n";
  for (const tail of [`x\t${dir}\t1\t2.1.358\t:${versioned}`, `${dir}\t1\t2.1.358\t233\t:`]) {
    const { stderr } = await box.run(["resurrect-patch", box.write("save", `${head}\t${tail}\r\n${unknown}`)]);
    const [line, rest] = box.read("save").split(/(?<=\r\n)/);
    assert.deepEqual(line.split("\t").slice(7, 10), [dir, "1", "2.1.358"]);
    assert.match(line.split("\t")[10], new RegExp(`^:claude --resume ${row.id}.*\r\n$`));
    assert.deepEqual([rest, /No conversation is known for app2:0.0/.test(stderr)], [unknown, true]);
  }

  assert.match(await box.fails(["resurrect-patch"]), /save with tmux-resurrect first/);
  assert.match(await box.fails(["resurrect-patch", box.write("notes", "pane\n")]), /it has no panes/);
  await box.tmux("set", "-g", "@resurrect-dir", "$HOME/my saves");
  box.write("my saves/last", box.read("save"));
  assert.match(await box.ok(["resurrect-patch"]), /app:0.0 .* unchanged/);
});

test("a save of mode 0664 keeps that mode when it is patched, and its name may follow --", async () => {
  await using box = await sandbox();
  const { id } = await box.converse("app");
  const file = box.write("-save", "pane\tclaude-app\t0\t1\t:*\t0\tx\t:/tmp\t1\tclaude\t:claude\n");
  fs.chmodSync(file, 0o664);
  await box.ok(["resurrect-patch", "--", "-save"]);
  assert.match(box.read("-save"), new RegExp(`--resume ${id}`));
  assert.equal(fs.statSync(file).mode & 0o777, 0o664);
});

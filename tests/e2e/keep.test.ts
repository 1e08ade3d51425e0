import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { sandbox, until } from "../support/sandbox.ts";

const TSV = ".claude-keep/sessions.tsv";
const rowsOf = (box) => box.read(TSV).split("\n").filter((line) => /^[^#]/.test(line)).map((line) => line.split("\t"));
const status = async (box) => JSON.parse(await box.ok(["claude-keep", "status"]));
const editNotes = (box, id, change) => {
  const name = `.local/state/claude-tmux/keep/${id}.json`;
  box.write(name, change(JSON.parse(box.read(name))));
};

test("a conversation keeps itself, follows /clear and /effort, and comes back with Remote Control", async () => {
  await using box = await sandbox();
  assert.match(box.read(".claude/skills/claude-keep/SKILL.md"), /keep this session/);
  const first = await box.converse("app", "--", "--effort", "low", "--allowedTools", "Bash(claude-keep add)");
  await box.say(first, "MOCK_BASH claude-keep add");
  assert.deepEqual(rowsOf(box), [["claude-app", first.id, box.path("app"), "low", "1"]]);
  assert.match(await box.ok(["claude-keep", "restore"]), /already running/);

  const second = await box.replace(first, "/clear");
  await box.say(second, "after the clear");
  await box.killServer();
  assert.match(await box.ok(["claude-keep", "ls"]), /claude-app +down/);
  const { stdout, stderr } = await box.run(["claude-keep", "restore"]);
  assert.deepEqual([stdout, stderr], [`claude-app  ${second.id.slice(0, 8)}  restored\n`, ""]);
  const back = await box.row({ id: second.id, address: "claude-app:0.0" });
  assert.match(box.argv(back.pid).join(" "), /--effort low .*--remote-control=claude-app$/);
  assert.deepEqual(box.liveIds(), [second.id]);

  await box.setEffort(back, "high");
  await box.kill(back.pid);
  await box.ok(["claude-keep", "restore"]);
  assert.deepEqual(rowsOf(box), [["claude-app", second.id, box.path("app"), "high", "1"]]);
  await box.say(await box.row({ id: second.id, state: "finished" }), "again");
  assert.equal(box.api.turns.at(-1).effort, "high");

  const [item] = await status(box);
  const keys = "name uuid cwd_registered effort rc_desired paused live pane_id pid status rc_bridge rc_footer " +
    "rc_health dialog composer cwd_actual drift banners last_gen crashing";
  assert.deepEqual(Object.keys(item), keys.split(" "));
  assert.deepEqual([item.live, item.dialog, item.composer, item.drift], [true, "none", "empty", false]);
});

test("a row of the old keeper is down while only its shell lives, and comes back once, without bypass", async () => {
  await using box = await sandbox();
  const { id, dir } = await box.converse("my app");
  await box.killServer();
  box.forgetRecords();
  const text =
    `\ufeff# sessions\r\n# tmux_name\tuuid\r\ncc—app\t${id.toUpperCase()}\t"${dir}"\tHigh\tFALSE\t\r\n\t\t\r\n`;
  const env = { CLAUDE_KEEP_HOME: box.path("keep"), KEEP_NOTIFY_CMD: box.path("../bin/ntfy") };
  const notices = box.fake("ntfy");
  box.write("keep/sessions.tsv", text);
  await box.shell("", "new-session", "-s", "cc—app2");
  await box.shell("", "new-session", "-s", "cc—app");
  assert.match(await box.ok(["claude-keep", "list"], { env }), /cc—app +down/);

  const runs = await Promise.all([1, 2, 3].map(() => box.run(["claude-keep", "restore"], { env })));
  assert.deepEqual(runs.map(({ stdout }) => stdout.split("  ").at(-1)).sort(), [
    "already running\n",
    "already running\n",
    "restored in cc—app:0.0\n",
  ]);
  assert.equal(runs.filter(({ stderr }) => /cc—app will start without it .*--bypass/.test(stderr)).length, 1);
  await until("the user's command is told", () => notices().length === 1);
  const row = await box.row({ id, address: "cc—app:0.0", dir });
  assert.doesNotMatch(box.argv(row.pid).join(" "), /dangerously|remote-control/);
  assert.match(box.argv(row.pid).join(" "), /--effort high/);
  assert.equal(box.read("keep/sessions.tsv"), text);

  box.addSettings({ skipDangerousModePermissionPrompt: true });
  assert.match(await box.ok(["claude-keep", "add", "app", "--bypass"], { env }), /Remote Control off.*bypass mode/);
  await box.kill(row.pid);
  assert.equal((await box.run(["claude-keep", "restore"], { env })).stderr, "");
  assert.ok(box.argv((await box.row({ id })).pid).includes("--dangerously-skip-permissions"));

  assert.match(await box.fails(["claude-keep", "rm", "ap"], { env }), /did you mean "app"/);
  await box.ok(["claude-keep", "remove", "app"], { env });
  assert.equal(box.read("keep/sessions.tsv"), "\ufeff# sessions\r\n# tmux_name\tuuid\r\n\t\t\r\n");
  assert.deepEqual(box.liveIds(), [id]);
});

test("two conversations of one session are both kept, and each returns to its pane by any command", async () => {
  await using box = await sandbox();
  const first = await box.converse("app");
  const second = await box.byHand(await box.shell("app", "split-window", "-t", first.pane));
  await box.say(second, "hello");
  assert.match(await box.fails(["claude-keep", "add", "app"]), /could be/);
  assert.match(await box.fails(["claude-keep", "add"]), /Cannot tell which conversation/);
  await box.ok(["claude-keep", "add"], { env: { CLAUDE_CODE_SESSION_ID: first.id } });
  await box.ok(["claude-keep", "add", "--no-rc", "--effort", "max"], { env: { TMUX_PANE: second.pane } });
  assert.deepEqual(rowsOf(box).map(([name, id]) => [name, id]), [["claude-app", first.id], [
    "claude-app+2",
    second.id,
  ]]);
  for (const command of [["claude-restore"], ["claude-keep", "restore"]]) {
    await box.killServer();
    await box.ok(command);
    const rows = await box.list();
    assert.deepEqual(
      rows.map(({ id, address }) => [id, address]),
      [first, second].map(({ id, address }) => [id, address]),
    );
    assert.deepEqual(rows.map(({ pid }) => box.argv(pid).includes("--remote-control=claude-app")), [true, false]);
  }
});

test("pause, a missing directory, migrate and low memory each hold a start back only while they last", async () => {
  await using box = await sandbox();
  const { id, pid } = await box.converse("app");
  await box.ok(["claude-keep", "add", "app"]);
  await box.ok(["claude-keep", "archive", "app"]);
  assert.deepEqual(box.liveIds(), [id]);
  await box.kill(pid);
  assert.equal(await box.ok(["claude-keep", "restore"]), "Nothing to restore\n");
  await box.ok(["claude-keep", "unpause", "claude-app"]);
  const short = { env: { KEEP_RESTORE_MEM_MIN: "99999999" } };
  assert.match(await box.ok(["claude-keep", "restore"], short), /deferred: low memory/);

  // A copy is another folder, which the keeper cannot follow by itself.
  box.mkdir("moved");
  fs.rmSync(box.path("app"), { recursive: true });
  assert.match(await box.ok(["claude-keep", "restore"]), /skipped: cannot reach/);
  const { code, stdout } = await box.run(["claude-keep", "audit"]);
  assert.deepEqual([code, /claude-keep migrate claude-app/.test(stdout)], [1, true]);
  assert.match(await box.fails(["claude-keep", "migrate", "app", "nowhere"]), /not a directory/);
  assert.deepEqual(box.liveIds(), []);
  await box.ok(["claude-keep", "migrate", "app", "moved"]);
  await box.ok(["claude-keep", "restore"]);
  await box.sees((await box.row({ id, dir: box.path("moved") })).pane, /hello there/);
  assert.match(await box.ok(["claude-keep", "doctor"]), /1 conversation kept, 0 faults/);

  // The conversation goes on in the new directory, and the row still has the old one.
  await box.say(await box.row({ id }), "over here");
  await box.killServer();
  box.write(TSV, box.read(TSV).replace("/moved", "/app"));
  assert.match(await box.ok(["claude-keep", "restore"], { env: { KEEP_AUTO_MIGRATE_RENAMED: "0" } }), /skipped/);
  assert.match(await box.ok(["claude-keep", "restore"]), /restored/);
  assert.equal(rowsOf(box)[0][2], box.path("moved"));
});

test("a folder that is renamed while its conversation is down is followed, at every later restore too", async () => {
  await using box = await sandbox();
  const { id } = await box.converse("app");
  await box.ok(["claude-keep", "add", "app"]);
  await box.killServer();
  fs.renameSync(box.path("app"), box.path("moved"));
  for (let round = 0; round < 2; round++) {
    assert.match(await box.ok(["claude-keep", "restore"]), /restored/);
    await box.row({ id, dir: box.path("moved"), state: "finished" });
    await box.killServer();
  }
  assert.equal(rowsOf(box)[0][2], box.path("moved"));
});

test("a directory that never answers is skipped, and the others start", async () => {
  await using box = await sandbox();
  const rows = [await box.converse("hung"), await box.converse("fine")];
  for (const { project } of rows) await box.ok(["claude-keep", "add", project]);
  await box.killServer();
  // To the probe, an "ls" that never ends is what a hung mount is.
  await box.ok(["mkfifo", "never"]);
  box.fake("ls", `case "$*" in */hung/.) exec cat ${box.path("never")} ;; esac`);
  assert.match(await box.ok(["claude-keep", "restore"]), /claude-hung .* skipped: cannot reach/);
  assert.deepEqual(box.liveIds(), [rows[1].id]);
  fs.unlinkSync(box.path("../bin/ls"));
  await box.ok(["claude-keep", "restore"]);
  assert.equal(box.liveIds().length, 2);
});

test("a conversation that keeps crashing backs off and is reported once; /exit is no crash", async () => {
  await using box = await sandbox();
  const { id } = await box.converse("app");
  await box.ok(["claude-keep", "add", "app"]);
  const notices = box.fake("ntfy");
  const env = { KEEP_NOTIFY_CMD: "ntfy publish" };
  const crash = async () => await box.kill((await box.row({ id })).pid);
  for (const end of [crash, crash, async () => await box.exit(await box.row({ id })), crash, crash]) {
    await end();
    assert.match(await box.ok(["claude-keep", "restore"], { env }), /restored/);
  }
  await crash();
  for (const _ of [1, 2]) {
    const { code, stdout } = await box.run(["claude-keep", "restore"], { env });
    assert.deepEqual([code, /keeps crashing \(3 starts in a row\).*for 10 min/.test(stdout)], [1, true]);
  }
  await until("the user is told", () => notices().length);
  assert.deepEqual(notices().map((line) => line.slice(0, 37)), ["publish claude-app: it keeps crashing"]);
  assert.match(await box.ok(["claude-keep", "ls"]), /crashing/);

  editNotes(box, id, ({ starts, ...rest }) => ({ ...rest, starts: { ...starts, count: 5 } }));
  assert.match((await box.run(["claude-keep", "restore"])).stdout, /for 40 min/);
  await box.ok(["claude-keep", "resume", "app"]);
  const broken = { env: { CLAUDE: box.write("broken", "#!/bin/sh\necho no licence; exit 1", 0o755) } };
  const outputs = [];
  for (const _ of [1, 2, 3, 4]) outputs.push((await box.run(["claude-keep", "restore"], broken)).stdout);
  assert.deepEqual(outputs.map((text) => [/backing off/.test(text), /no licence/.test(text)].join()), [
    ...Array(3).fill("false,true"),
    "true,true",
  ]);
});

test("a line that cannot be used is named and kept, and a file that is not UTF-8 is refused whole", async () => {
  await using box = await sandbox();
  const id = crypto.randomUUID();
  const text = `My sessions\na,${id},/tmp,,1\nb\t${id}\t/tmp\n`;
  box.write(TSV, text);
  const { code, stdout, stderr } = await box.run(["claude-keep", "ls"]);
  assert.deepEqual([code, /^b +down/m.test(stdout), /line 2 .* not separated by tabs/.test(stderr)], [1, true, true]);
  await box.ok(["claude-keep", "pause", "b"]);
  assert.equal(box.read(TSV), text.replace("/tmp\n", "/tmp\t\t1\t1\n"));

  const bytes = Uint8Array.from(`cc\x97b\t${id}\t/tmp\n`, (letter) => letter.charCodeAt(0));
  box.write(TSV, bytes);
  assert.match(await box.fails(["claude-keep", "rm", "b"]), /save it as UTF-8/);
  assert.deepEqual([...fs.readFileSync(box.path(TSV))], [...bytes]);
});

/** Two kept conversations that are down. Their transcripts are gone, so a restore starts nothing. */
function writeTwoRows(box) {
  const ids = [crypto.randomUUID(), crypto.randomUUID()];
  box.write(TSV, `a\t${ids[0]}\t${box.home}\nb\t${ids[1]}\t${box.home}\n`);
  return ids;
}

test("damaged notes are reported by every command, and set aside only by one that writes", async () => {
  await using box = await sandbox();
  const [id] = writeTwoRows(box);
  const file = `.local/state/claude-tmux/keep/${id}.json`;
  for (const [round, text] of ['{"told":tr', "", "[]", '{"starts":{"count":"3"}}'].entries()) {
    box.write(file, text);
    for (const command of round ? [["ls"]] : [["ls"], ["status"], ["doctor"], ["restore", "--dry-run"]]) {
      const { code, stderr } = await box.run(["claude-keep", ...command]);
      assert.deepEqual([code, stderr.includes(`${id}.json: it is damaged`), box.read(file)], [1, true, text]);
    }
    const keptAs = (await box.run(["claude-keep", "restore"])).stderr.match(/is kept as ~\/(.*)/)[1];
    assert.equal(box.read(keptAs), text);
    assert.match(await box.ok(["claude-keep", "ls"]), /^a +down.*^b +down/ms);
  }
});

test("notes from a newer release are never changed, and hold back only their own conversation", async () => {
  await using box = await sandbox();
  const [newer, other] = [await box.converse("app"), await box.converse("api")];
  for (const { project } of [newer, other]) await box.ok(["claude-keep", "add", project]);
  await box.killServer();
  const file = `.local/state/claude-tmux/keep/${newer.id}.json`;
  const text = '{"version":2,"starts":[]}';
  box.write(file, text);

  const { code, stdout } = await box.run(["claude-keep", "restore"], { env: { KEEP_DRIVE_TIMEOUT: "2m" } });
  assert.equal(code, 1);
  assert.match(stdout, /claude-app .* failed: .*a newer claude-tmux-kit wrote it/);
  assert.deepEqual(box.liveIds(), [other.id]);
  for (const [command, expected] of [["add", 1], ["pause", 0], ["resume", 0], ["rm", 0]]) {
    const { code, stderr } = await box.run(["claude-keep", command, "app"]);
    assert.deepEqual([command, code, /newer/.test(stderr), box.read(file)], [command, expected, true, text]);
  }
});

test("a list of mode 0664 keeps that mode when a row changes, and a name may follow --", async () => {
  await using box = await sandbox();
  writeTwoRows(box);
  fs.chmodSync(box.path(TSV), 0o664);
  await box.ok(["claude-keep", "rm", "--", "a"]);
  assert.deepEqual(rowsOf(box).map(([name]) => name), ["b"]);
  assert.equal(fs.statSync(box.path(TSV)).mode & 0o777, 0o664);
});

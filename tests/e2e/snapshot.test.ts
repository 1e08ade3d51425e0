import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { findProgram } from "../../lib/basics/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

const DIR = ".cache/tmux-claude-resurrect/snapshots";
const names = (box) => fs.readdirSync(box.path(DIR)).filter((name) => name.startsWith("snapshot-")).sort();
const latest = (box) => JSON.parse(box.read(`${DIR}/latest`));
const whereabouts = async (box) => (await box.list()).map(({ id, address, state }) => `${id} ${address} ${state}`);
const LAYOUT = "#S:#I.#P #{pane_width}x#{pane_height} #{pane_current_path} #{pane_active}#{window_active}";

test("a snapshot brings back windows, panes and modes, also with no records, or if only the processes died", async () => {
  await using box = await sandbox();
  const first = await box.converse("my app", "--", "--permission-mode", "plan");
  const shell = await box.shell("logs", "new-session", "-s", "work", "-n", "two");
  await box.shell("docs", "new-window", "-t", "work:4");
  const second = await box.byHand(await box.shell("api", "split-window", "-h", "-l", "100", "-t", shell));
  await box.say(second, "hello");
  await box.tmux("rename-session", "-t", first.pane, "renamed");
  await box.tmux("select-window", "-t", "work:4");
  const [layout, before] = [await box.panes(LAYOUT), await whereabouts(box)];

  assert.match(await box.ok(["claude-snapshot", "save"]), /^Saved 2 conversations/);
  const { version, sessions: [{ claude_tmux: _, timestamp, ...entry }] } = latest(box);
  assert.deepEqual([version, typeof timestamp, entry], [2, "number", {
    session_id: first.id,
    structural_address: "renamed:0.0",
    cwd: first.dir,
    project_root: first.dir,
    transcript_path: box.transcriptPath(first.id),
    permission_mode: "plan",
    pane_id: first.pane.slice(1),
    type: "claude",
  }]);
  assert.match(fs.readlinkSync(box.path(`${DIR}/latest`)), /^snapshot-\d{8}-\d{6}\.json$/);
  assert.ok(!fs.existsSync(box.path(".tmux")));

  for (const { pid } of [first, second]) await box.kill(pid);
  await box.ok(["claude-snapshot", "restore"]);
  assert.deepEqual(await box.panes("#{pane_id}").then((ids) => [ids[0], ids[2]]), [first.pane, second.pane]);
  assert.deepEqual(await whereabouts(box), before);

  await box.killServer();
  box.forgetRecords();
  assert.match(await box.ok(["claude-snapshot", "save"]), /^Saved 0/);
  assert.match(await box.ok(["claude-snapshot", "restore", "--dry-run"]), /Would rebuild 3 windows/);
  assert.deepEqual(await box.panes(), []);
  await box.ok(["claude-snapshot", "restore"]);
  assert.deepEqual([await box.panes(LAYOUT), await whereabouts(box)], [layout, before]);
  assert.equal(await box.tmux("display", "-p", "-t", "work:0", "#W"), "two");
  await box.sees((await box.row({ id: first.id })).pane, /hello there.*plan mode on/s);
  assert.equal((await box.ok(["claude-snapshot", "restore"])).match(/already running/g).length, 2);
});

test("the newest snapshot follows a later /clear, and a named one does not", async () => {
  await using box = await sandbox();
  const first = await box.converse("app");
  await box.ok(["claude-snapshot", "save"]);
  const second = await box.replace(first, "/clear");
  await box.say(second, "later");
  await box.killServer();
  assert.match(await box.ok(["claude-snapshot", "restore", names(box)[0], "--dry-run"]), new RegExp(first.id));
  await box.ok(["claude-snapshot", "restore"]);
  assert.deepEqual(box.liveIds(), [second.id]);
});

test("saves in one second all stay, an unchanged one is not repeated, and empty ones push out no good one", async () => {
  await using box = await sandbox();
  const { id, pane } = await box.converse("app");
  await until("the turn is recorded", () => box.record(id).prompted);
  box.mkdir(".tmux/resurrect");
  for (const name of ["a", "b", "c"]) {
    await box.tmux("rename-session", "-t", pane, name);
    await Promise.all([1, 2].map(() => box.ok(["claude-snapshot", "save"])));
  }
  const listed = async () => JSON.parse(await box.ok(["claude-snapshot", "list", "--json"]));
  assert.deepEqual((await listed()).map(({ sessions }) => sessions), [{ c: 1 }, { b: 1 }, { a: 1 }]);
  const good = box.read(`${DIR}/latest`);
  assert.equal(box.read(".tmux/resurrect/claude-sessions.json"), good);

  await box.killServer();
  for (let count = 0; count < 120; count++) {
    box.write(`${DIR}/snapshot-20990101-000${100 + count}.json`, {
      version: 2,
      timestamp: Date.now() / 1000,
      sessions: [],
    });
  }
  await box.ok(["claude-snapshot", "save"]);
  assert.equal(names(box).length, 100);
  assert.deepEqual((await listed()).filter(({ count }) => count).map(({ sessions }) => sessions), [{ c: 1 }]);
  assert.equal(box.read(".tmux/resurrect/claude-sessions.json"), good);

  box.write(`${DIR}/snapshot-20990102-000000.json`, good.slice(0, 400).replace(/"timestamp": \d/, "$&9"));
  const { stdout, stderr } = await box.run(["claude-snapshot", "restore", "--dry-run"]);
  assert.deepEqual([stdout.includes(id), /20990102.*cut short/.test(stderr)], [true, true]);
});

test("a mode chosen with Shift+Tab is saved, though no hook reports it", async () => {
  await using box = await sandbox();
  const { pane, id } = await box.converse("app", "--", "--permission-mode", "acceptEdits");
  await until("the hook is done", () => box.record(id).prompted);
  await box.tmux("send-keys", "-t", pane, "BTab");
  await box.sees(pane, /plan mode on/);
  await box.ok(["claude-snapshot", "save"]);
  assert.deepEqual([latest(box).sessions[0].permission_mode, box.record(id).permissionMode.value], ["plan", "plan"]);
});

test("the older tools' files are restored, as data", async () => {
  await using box = await sandbox();
  const { id, dir } = await box.converse("my app");
  const entry = { session_id: id, cwd: dir.split(" ")[0], structural_address: "old:2.1", permission_mode: "plan" };
  const files = {
    [`${DIR}/snapshot-20250101-000000.json`]: [
      {
        version: 2,
        timestamp: 4e9,
        sessions: [{ ...entry, type: "claude" }, { type: "codex", command: "touch ~/ran" }],
      },
      "old:2.1",
    ],
    ".tmux/resurrect/claude-sessions.json": [
      `\ufeff${JSON.stringify({ version: 1, sessions: [entry] })}\r\n`,
      "old:2.1",
    ],
    ".tmux/claude-sessions/claude_save.txt": [
      `# saved\r\n\r\ntouch ~/ran\r\ncd '${dir}' && claude --resume ${id} $(touch ~/ran) ; touch ~/ran\r\n`,
      "claude-my app:0.0",
    ],
  };
  for (const [name, [content, address]] of Object.entries(files)) {
    await box.killServer();
    box.forgetRecords();
    box.write(name, content);
    await box.ok(["claude-snapshot", "restore"]);
    await box.sees((await box.row({ id, dir, address })).pane, /hello there/);
    fs.unlinkSync(box.path(name));
  }
  assert.equal(box.read("ran"), undefined);
  assert.match(await box.fails(["claude-snapshot", "restore", box.write("x", { version: 3 })]), /version 3/);
  assert.match(await box.fails(["claude-snapshot", "restore"]), /no snapshot/);
});

for (const withFzf of [true, false]) {
  test(`pick shows a breakdown and a preview ${withFzf ? "in fzf" : "as a menu"}`, {
    skip: withFzf && !findProgram("fzf"),
  }, async () => {
    await using box = await sandbox();
    const { id } = await box.converse("app");
    await box.ok(["claude-snapshot", "save"]);
    await box.converse("api");
    await box.ok(["claude-snapshot", "save"]);
    await box.killServer();
    fs.symlinkSync(findProgram("ls"), box.path("../bin/ls"));
    if (withFzf) fs.symlinkSync(findProgram("fzf"), box.path("../bin/fzf"));
    const terminal = await box.terminal(`PATH=${box.root}/bin:${box.home}/.local/bin claude-snapshot pick`);
    await terminal.sees(/\d\d:\d\d:\d\d +2 conversations +claude-api \(1\), claude-app \(1\).*1 conversation /s);
    await terminal.keys(...withFzf ? ["Down"] : ["2", "Enter"]);
    await terminal.sees(new RegExp(`Would rebuild 1 window.*would run: claude --resume ${id}`, "s"));
    assert.deepEqual(box.liveIds(), []);
    await terminal.keys("Enter");
    await until("it is up", () => box.liveIds().length);
    await terminal.sees(/restored.*exit status 0/s);
    assert.deepEqual(box.liveIds(), [id]);
  });
}

const snapshotOf = (id, timestamp) => ({ version: 2, timestamp, sessions: [{ session_id: id, cwd: "/" }] });

test("a word after -- names the snapshot, and is never dropped", async () => {
  await using box = await sandbox();
  box.write(`${DIR}/snapshot-1.json`, snapshotOf("older", 1));
  box.write(`${DIR}/snapshot-2.json`, snapshotOf("newest", 2));
  const plan = await box.ok(["claude-snapshot", "restore", "--dry-run", "--", "1"]);
  assert.deepEqual([/older/.test(plan), /newest/.test(plan)], [true, false]);
  assert.match(await box.fails(["claude-snapshot", "restore", "--", "3"]), /Cannot find the snapshot "3"/);
  for (const words of [["restore", "1", "--", "2"], ["save", "--", "1"], ["list", "--", "1"]]) {
    assert.equal((await box.run(["claude-snapshot", ...words])).code, 2);
  }
});

test("when old snapshots are deleted, a damaged one is set aside and a newer one stays, and both are reported", async () => {
  await using box = await sandbox();
  const newer = '{"version":3,"timestamp":2}';
  box.write(`${DIR}/snapshot-cut.json`, '{"version":2,"timestamp":1,');
  box.write(`${DIR}/snapshot-newer.json`, newer);
  fs.utimesSync(box.write(`${DIR}/snapshot-empty.json`, ""), 3, 3);
  for (let at = 100; at < 200; at++) box.write(`${DIR}/snapshot-${at}.json`, snapshotOf("a", at));
  assert.match((await box.run(["claude-snapshot", "list"])).stderr, /snapshot-empty.json: it is cut short/);

  const { stderr } = await box.run(["claude-snapshot", "save"]);
  assert.match(stderr, /empty.json was damaged.*newer.json: it is of version 3.*cut.json was damaged/s);
  const files = ["cut.json.damaged", "newer.json", "100.json"].map((name) => box.read(`${DIR}/snapshot-${name}`));
  assert.deepEqual(files, ['{"version":2,"timestamp":1,', newer, undefined]);
});

test("a save replaces neither a newer nor a damaged claude-sessions.json unreported, and keeps its mode", async () => {
  await using box = await sandbox();
  const { id } = await box.converse("app");
  const copy = ".tmux/resurrect/claude-sessions.json";
  const save = async (text) => {
    fs.chmodSync(box.write(copy, text), 0o664);
    return (await box.run(["claude-snapshot", "save"])).stderr;
  };
  const newer = '{"version":3,"claude_tmux":{}}';
  assert.match(await save(newer), /version 3.*left as it is/);
  assert.equal(box.read(copy), newer);

  assert.match(await save('{"claude_tmux":'), /was damaged/);
  assert.deepEqual([box.read(`${copy}.damaged`), box.read(copy).includes(id)], ['{"claude_tmux":', true]);

  assert.equal(await save(snapshotOf("other", 1)), "");
  assert.deepEqual([box.read(copy).includes(id), fs.statSync(box.path(copy)).mode & 0o777], [true, 0o664]);
});

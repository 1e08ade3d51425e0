import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { COMMANDS } from "../../lib/basics/manifest.ts";
import { readProcesses, readPs } from "../../lib/basics/processes.ts";
import { VERSION } from "../../lib/version.ts";
import { ROOT, runtimeCommand } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

const CONFIG = ".config/claude-tmux/config.jsonc";

test("every command has help with examples and a version, and exits 2 on a wrong flag", async () => {
  await using box = await sandbox();
  for (const name of COMMANDS) {
    assert.match(await box.ok([name, "--help"]), new RegExp(`^Usage: ${name} .*Examples:`, "s"));
    assert.equal(await box.ok([name, "--version"]), `${name} ${VERSION}\n`);
    assert.match(await box.fails([name, "--hlep"], { code: 2 }), /^[^\n]*did you mean .*"--help"[^\n]*\n$/);
  }
  assert.equal(await box.ok(["claude-tmux", "list", "--json"]), "[]\n");
});

test("a config reads the same however it was saved, and a mistake is named by its line", async () => {
  await using box = await sandbox();
  box.mkdir("app");
  const command = ["claude-launch", "app", "--dry-run"];
  box.write(CONFIG, '\ufeff// My settings\r\n\r\n{\r\n  "SessionPrefix": "cc-", /* short */\r\n}\r\n');
  assert.match(await box.ok(command), /in cc-app,/);
  box.write(CONFIG, '{\n  "sesionPrefix": "cc-"\n}');
  assert.match((await box.run(command)).stderr, /line 2: .*did you mean "sessionPrefix"/);
  for (
    const [text, error] of [['{\n"roots": "~"}', /line 2: "roots" must be a list/], [
      '{\n\n"roots" []}',
      /line 3: colon expected/,
    ], ['{"claudeOptions": ["--model opus"]}', /one word in each/]]
  ) {
    box.write(CONFIG, text);
    assert.match(await box.fails(command), error);
  }
  assert.equal(await box.ok(["claude-restore"]), "Nothing to restore\n", "a bad config never blocks a restore");
});

test("a repeated key stops a launch and a backlog, and a list reports it", async () => {
  await using box = await sandbox();
  box.write("app/TODO.md", "- [ ] Fix it\n");
  box.write(CONFIG, '{\n"projects": {"app": {"backlog": {"release": "none"}}},\n"projects": {"web": {}}\n}');
  const error = /line 3: "projects" is given twice, on lines 2 and 3/;
  assert.match(await box.fails(["claude-launch", "app", "--dry-run"]), error);
  assert.match(await box.fails(["claude-backlog", "next", "app/TODO.md"]), error);
  const { code, stderr } = await box.run(["claude-tmux", "list", "--json"]);
  assert.deepEqual([code, error.test(stderr)], [0, true]);
});

test("a project that misses its directory only by letter case is named, and the other settings still hold", async () => {
  await using box = await sandbox();
  box.write("app/TODO.md", "- [ ] Fix it\n");
  box.write(CONFIG, '{"projects": {\n"App": {"backlog": {"release": "none"}}}}');
  const error =
    /line 2: the settings for "App" do not apply to ~\/app, because the letter case differs \(write "app"\)/;
  assert.match(await box.fails(["claude-launch", "app", "--dry-run"]), error);
  assert.match(await box.fails(["claude-backlog", "next", "app/TODO.md"]), error);
  const { code, stderr } = await box.run(["claude-restore"]);
  assert.deepEqual([code, error.test(stderr), stderr.includes("default settings")], [0, true, false]);

  box.write("notes", "a file is no project");
  box.configure({ projects: { App: { dir: "~/app" }, Notes: {}, away: {} } });
  await box.ok(["claude-launch", "App", "--dry-run"]);

  // On a file system that ignores letter case, these two are one directory.
  if (existsSync(box.path("App"))) return;
  box.configure({ projects: { api: { dir: "~/App" } } });
  assert.match(await box.fails(["claude-kit", "config"]), /letter case differs \(write "~\/app"\)/);
  box.mkdir("App");
  box.configure({ projects: { App: {}, app: {} } });
  await box.ok(["claude-kit", "config"]);
});

test("a lock admits one holder at a time, also after its holder was killed", async () => {
  await using box = await sandbox({ install: false });
  const script = box.write(
    "hold.ts",
    `import { appendFileSync } from "node:fs";
    import process from "node:process";
    import { withLock } from ${JSON.stringify(join(ROOT, "lib/basics/lock.ts"))};
    for (let n = 0; n < 20; n++) await withLock("test", async () => {
      if (process.argv.includes("die")) process.kill(process.pid, "SIGKILL");
      appendFileSync("log", "(");
      await new Promise((resolve) => setTimeout(resolve, 1));
      appendFileSync("log", ")");
    });`,
  );
  const hold = runtimeCommand(process.execPath, script);
  assert.equal((await box.run([...hold, "die"])).code, null);
  await Promise.all([1, 2, 3, 4].map(() => box.ok(hold)));
  assert.equal(box.read("log"), "()".repeat(80));
});

test("ps, which macOS relies on, describes a process as /proc does", async () => {
  await using box = await sandbox({ install: false });
  const pid = Number(await box.tmux("new-session", "-d", "-P", "-F", "#{pane_pid}", "sleep", "600"));
  await until("it runs", () => readProcesses().argv(pid)[0] === "sleep");
  const view = (table) => {
    const { parent, group, foregroundGroup } = table.get(pid);
    return [parent, group, foregroundGroup, table.argv(pid), table.children(parent).length];
  };
  assert.deepEqual(view(readPs()), view(readProcesses()));
  assert.ok(Math.abs(Date.parse(`${readPs().get(pid).id.start} UTC`) - Date.now()) < 600_000);
});

test("a registry entry counts only if it is a live, top-level Claude's", async () => {
  await using box = await sandbox();
  const pid = Number(await box.tmux("new-session", "-d", "-P", "-F", "#{pane_pid}", "sleep", "600"));
  const listed = async (sample, changes = {}) => {
    const entry = JSON.parse(readFileSync(join(ROOT, `tests/samples/sessions/${sample}.json`), "utf8"));
    const { start } = readProcesses().get(pid).id;
    box.write(`.claude/sessions/${pid}.json`, { ...entry, pid, procStart: start, ...changes });
    return (await box.list()).filter((row) => row.pid).map(({ state, title }) => `${state} ${title}`);
  };
  assert.deepEqual(await listed("pid-idle", { procStart: "1" }), []);
  assert.deepEqual(await listed("pid-nested-print"), []);
  assert.deepEqual(await listed("pid-idle"), ["finished Mock title"]);
  assert.deepEqual(await listed("pid-waiting"), ["waiting alpha"]);
});

test("files in the first format open whole, and a record from a later format is left alone", async () => {
  await using box = await sandbox();
  const stored = (name) =>
    readFileSync(join(ROOT, "tests/samples/stored", name), "utf8").replaceAll("/home/user", box.home);
  const { id } = JSON.parse(stored("conversation-1.json"));
  box.write(`.local/state/claude-tmux/conversations/${id}.json`, stored("conversation-1.json"));
  box.write(".local/state/claude-tmux/messages.jsonl", stored("messages-1.jsonl"));
  box.write(
    `.claude-work/projects/p/${id}.jsonl`,
    readFileSync(join(ROOT, "tests/samples/transcripts/named-and-resumed.jsonl")),
  );
  box.mkdir("api");
  assert.equal(
    await box.ok(["claude-restore", id, "--dry-run"]),
    `backend  claude-backend:1.0  f36f52d2  would run: claude --resume ${id} --permission-mode plan --effort low --verbose\n`,
  );
  assert.equal((await box.row({ id })).title, "gammaplan");
  assert.match(await box.ok(["notify-session", "--log"]), /main → backend +delivered +The API has moved/);

  box.editRecord(id, () => ({ version: 2 }));
  await box.ok([box.path(".claude/hooks/session-track")], {
    input: JSON.stringify({ hook_event_name: "SessionStart", session_id: id, cwd: "/" }),
  });
  assert.equal(box.record(id).version, 2);
  assert.match(await box.fails(["claude-restore"]), /a newer claude-tmux-kit wrote it/);
});

test("the hook, notify-session and list do not carry dax", () => {
  const hasDax = (name) => readFileSync(join(ROOT, `dist/${name}.js`), "utf8").includes("multiSelect");
  assert.deepEqual(["session-track", "notify-session", "claude-tmux", "claude-restore"].map(hasDax), [
    false,
    false,
    false,
    true,
  ]);
});

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { exchange } from "../support/history.ts";
import { ROOT } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

const CONFIG = ".config/claude-tmux/config.jsonc";
const WORK = { accounts: { work: "~/.claude-work" } };

const kit = (...words) => [join(ROOT, "dist/claude-kit.js"), ...words];
const on = (box, folder) => ({ env: { CLAUDE_CONFIG_DIR: box.path(folder) } });
const settingsOf = (box, folder) => JSON.parse(box.read(`${folder}/settings.json`) ?? "{}");
const startHooks = (box, folder) => settingsOf(box, folder).hooks?.SessionStart.map(({ hooks }) => hooks[0].command);
const hits = async (box, query, options?) => JSON.parse(await box.ok(["claude-recall", "--json", query], options));

function writeTranscript(box, folder, id, text) {
  const dir = box.mkdir("app");
  const path = `${folder}/projects/${dir.replace(/[^a-z0-9]/gi, "-")}/${id}.jsonl`;
  return box.write(path, text.replaceAll("/home/user/project", dir));
}

function filesIn(box, ...folders) {
  return folders
    .flatMap((folder) => fs.readdirSync(box.path(folder), { recursive: true }).map((name) => `${folder}/${name}`))
    .filter((name) => fs.lstatSync(box.path(name)).isFile() && !name.includes(".backup-"));
}

test("install and uninstall cover each account once, however it is named or shared", async () => {
  await using box = await sandbox({ install: false });
  const theirs = '{"model": "opus"}\n';
  box.write(".claude/settings.json", theirs);
  box.mkdir("shared", "caller", "real");
  for (const name of ["settings.json", "skills"]) {
    fs.symlinkSync(box.path(`.claude/${name}`), box.path(`shared/${name}`));
  }
  box.mkdir(".claude/skills");
  fs.symlinkSync(box.path("real"), box.path("link"));
  // The first install reaches one account through a path that the config will not use.
  await box.ok(kit("install", "--yes", "--status-line"), on(box, "link"));
  assert.equal(box.read(".claude/settings.json"), theirs);

  box.configure({ accounts: { new: "~/new", again: "~/new/", real: "~/real", link: "~/link", shared: "~/shared" } });
  const plan = await box.ok(kit("install", "--dry-run"), on(box, "caller"));
  assert.deepEqual(plan.match(/(?<=add entries to )\S+(?=\/settings)/g), ["~/.claude", "~/new", "~/caller"]);
  assert.equal(fs.existsSync(box.path("new")), false);

  const install = kit("install", "--yes", "--status-line", "--recall");
  await box.ok(install, on(box, "caller"));
  for (const [folder, owner] of Object.entries({ new: "new", caller: "caller", real: "link", shared: ".claude" })) {
    const trackers = startHooks(box, folder).filter((command) => command.endsWith("session-events"));
    assert.deepEqual(trackers, [box.path(`${owner}/hooks/session-events`)]);
  }
  assert.equal(fs.statSync(box.path("new")).mode & 0o777, 0o700);
  assert.match(await box.ok(install, on(box, "caller")), /up to date/);
  assert.match(await box.ok(["claude-kit", "doctor"]), /✓ hooks +\[shared\] session-events runs/);

  await box.ok(["claude-kit", "uninstall", "--yes"], on(box, "caller"));
  assert.deepEqual(filesIn(box, ".claude", "new", "real", "caller", "shared", ".local/bin"), [".claude/settings.json"]);
  assert.deepEqual([box.read("shared/settings.json"), fs.lstatSync(box.path("shared/settings.json")).isFile()], [
    theirs,
    false,
  ]);
});

test("a job keeps the account of the shell that installed it, whichever accounts were wired before it", async () => {
  await using box = await sandbox({ install: false });
  box.fake("systemctl");
  box.configure({ accounts: { ...WORK.accounts, last: "~/last" } });
  for (const [options, wanted] of [[on(box, ".claude-work"), box.path(".claude-work")], [{}, undefined]]) {
    await box.ok(kit("install", "--yes", "--profile", "laptop"), options);
    const job = box.read(".config/systemd/user/claude-restore.service") ??
      box.read("Library/LaunchAgents/local.claude-restore.plist");
    assert.equal(job.match(/CLAUDE_CONFIG_DIR(?:=|<\/key>\s*<string>)([^"<\n]*)/)?.[1], wanted);
    await box.ok(kit("uninstall", "--yes"));
  }
});

test("a broken account is named, and the others are still installed, checked and uninstalled", async () => {
  await using box = await sandbox({ install: false });
  box.write("bad/settings.json", "{");
  fs.chmodSync(box.mkdir("locked/hooks"), 0o500);
  box.write("tool/run", "#!/bin/sh\n", 0o755);
  box.configure({
    accounts: { bad: "~/bad", away: "~/disk/claude", locked: "~/locked", good: "~/good" },
    command: ["env", "claude"],
    projects: { api: { account: "wrok" }, web: { command: ["no-such-jail"] }, tool: { command: ["./run"] } },
  });
  assert.match(
    await box.fails(kit("install", "--yes")),
    /account bad: .*line 1.*account away: .*~\/disk is not there.*account locked: .*install for bad, away, locked/s,
  );
  assert.deepEqual([".claude", "good", "locked"].map((folder) => !!startHooks(box, folder)), [true, true, false]);
  assert.equal(fs.existsSync(box.path("disk")), false);

  const report = JSON.parse((await box.run(["claude-kit", "doctor", "--json"])).stdout);
  const faults = report.filter(({ level }) => level === "fault");
  assert.deepEqual(faults.map(({ check, account }) => `${check} ${account}`), [
    "settings bad",
    "projects undefined",
    "projects undefined",
    "hooks away",
    "hooks locked",
  ]);
  assert.match(faults[1].message, /^api: .*"wrok"/);
  assert.match(faults[2].message, /^web: cannot find "no-such-jail"/);

  assert.match(await box.fails(kit("uninstall", "--yes")), /commands and jobs stay while the account bad/);
  assert.deepEqual([startHooks(box, "good"), !!box.read(".local/bin/claude-tmux")], [undefined, true]);
  box.write("bad/settings.json", "{}");
  await box.ok(kit("uninstall", "--yes"));
  assert.deepEqual(filesIn(box, ".local/bin"), []);
});

test("with several accounts the list names each, and recall resumes on the account that has the conversation", async () => {
  await using box = await sandbox();
  const home = await box.converse("a-project-with-a-long-name");
  assert.doesNotMatch(await box.ok(["claude-tmux", "list"]), /\[/);
  box.configure({ accounts: { client: "~/.claude-work" } });
  box.write(".claude-work/.claude.json", box.onboarded());
  await box.ok(kit("install", "--yes"));
  box.mkdir("api");
  await box.ok(["claude-launch", "api", "--detach"], on(box, ".claude-work"));
  const work = await box.row({ accountName: "client", state: "finished" });
  assert.match(await box.ok(["claude-tmux", "list"]), /long-name \[default\].*\n.*api \[client\]/);
  const switcher = await box.terminal("claude-tmux switch", 100, 30);
  await switcher.sees(/a-project\S*… \[default\]/);

  await box.type(work.pane, "about a zeppelin");
  await until("it is answered", async () => (await hits(box, "zeppelin mock")).length, 200);
  await box.exit(work);
  await box.exit(home);
  await box.killServer();
  fs.rmSync(box.path(".local/state/claude-tmux/conversations"), { recursive: true });
  await box.ok(["claude-recall", "--resume", "zeppelin"]);
  const resumed = await box.row({ id: work.id, accountName: "client", state: "finished" });
  await box.sees(resumed.pane, /about a zeppelin/);
  await box.ok(["claude-recall", "--resume", home.id], on(box, ".claude-work"));
  await box.sees((await box.row({ id: home.id, account: null, state: "finished" })).pane, /hello there/);
});

test("a conversation in two accounts is one hit, and is forgotten in both", async () => {
  await using box = await sandbox();
  const original = exchange("the walrus plan");
  writeTranscript(box, ".claude", "moved", original);
  await box.ok(["specstory-sync", "--all"]);
  writeTranscript(box, ".claude-work", "moved", original + exchange("the sequel"));
  writeTranscript(box, ".claude-work", "other", exchange("a heron"));
  box.write(".claude-work/Clippings/note.md", "a heron too");
  assert.deepEqual(await hits(box, "heron"), []);

  box.configure({ accounts: { ...WORK.accounts, unused: "~/unused" } });
  assert.match(await box.ok(["specstory-sync", "--all"]), /^2 exports written in ~\/.claude\/History, ~\/.claude-work/);
  const found = async (query, options?) => (await hits(box, query, options)).map(({ path }) => path.split("/")[4]);
  assert.deepEqual(await found("heron"), [".claude-work", ".claude-work"]);
  assert.deepEqual(await found("walrus"), [".claude-work"]);
  assert.deepEqual(await found("walrus", on(box, ".claude-work")), [".claude-work"]);
  assert.match(await box.ok(["claude-recall", "--show", "moved"]), /the sequel/);

  const record = { version: 1, id: "moved", dir: box.path("app"), options: [], activeAt: 0, seenAt: 0 };
  box.write(".local/state/claude-tmux/conversations/moved.json", record);
  assert.deepEqual([await found("walrus"), await found("sequel")], [[".claude"], []]);

  fs.chmodSync(box.path(".claude-work/projects"), 0);
  assert.deepEqual(await found("walrus"), [".claude"]);
  assert.match(await box.fails(["specstory-sync", "--all"]), /Skipping the account work/);
  assert.match(await box.fails(["claude-recall", "--forget", "moved"]), /may have it too/);
  fs.chmodSync(box.path(".claude-work/projects"), 0o700);

  assert.match(await box.ok(["claude-recall", "--forget", "moved"]), /2 files deleted/);
  const kept = filesIn(box, ".claude/History", ".claude-work/History", ".cache/claude-tmux");
  assert.deepEqual(kept.filter((name) => box.read(name).includes("walrus")), []);
  fs.rmSync(box.path(".local/state/claude-tmux/conversations/moved.json"));
  writeTranscript(box, "unused", "moved", original.repeat(3));
  assert.deepEqual([await found("walrus"), fs.existsSync(box.path("unused/History"))], [[], false]);
});

test("accounts that share History and Clippings through links give each hit once", async () => {
  await using box = await sandbox();
  box.configure(WORK);
  box.write(".claude/Clippings/note.md", "a walrus");
  box.mkdir(".claude/History", ".claude-work");
  for (const name of ["History", "Clippings"]) {
    fs.symlinkSync(box.path(`.claude/${name}`), box.path(`.claude-work/${name}`));
  }
  writeTranscript(box, ".claude", "moved", exchange("the walrus plan"));
  writeTranscript(box, ".claude-work", "moved", exchange("the walrus plan") + exchange("the sequel"));
  for (let run = 0; run < 2; run++) {
    assert.deepEqual([(await hits(box, "walrus")).length, (await hits(box, "sequel")).length], [2, 1]);
  }
  assert.match(await box.ok(["claude-recall", "--forget", "moved"]), /1 file deleted/);
});

test("cleanupPeriodDays is raised only on request, and is lowered again only where no transcript would go", async () => {
  await using box = await sandbox({ install: false });
  const folders = [".claude", "old", "own"];
  const periods = () => folders.map((folder) => settingsOf(box, folder).cleanupPeriodDays);
  box.configure({ accounts: { old: "~/old", own: "~/own" } });
  box.write("own/settings.json", { cleanupPeriodDays: 7 });
  const { stderr } = await box.run(kit("install", "--yes"));
  assert.equal(stderr.match(/after 30 days .*--keep-transcripts/g)?.length, 2);
  assert.deepEqual(periods(), [undefined, undefined, 7]);
  assert.match(await box.ok(["claude-kit", "doctor"]), /\[old\] .*after 30 days.*\n.*\[own\] kept for 7 days/);

  await box.ok(kit("install", "--yes", "--keep-transcripts"));
  assert.deepEqual(periods(), [3650, 3650, 7]);
  writeTranscript(box, ".claude", "recent", exchange("new"));
  fs.utimesSync(writeTranscript(box, "old", "aged", exchange("old")), 1e9, 1e9);
  assert.match((await box.run(kit("uninstall", "--yes"))).stderr, /stays at 3650 in ~\/old\/settings.json/);
  assert.deepEqual(periods(), [undefined, 3650, 7]);
});

test("the server profile asks about Remote Control, continuing and the clean-up, and --yes agrees to none", async () => {
  await using box = await sandbox({ install: false });
  for (const name of ["systemctl", "loginctl"]) box.fake(name);
  const theirs = '// My settings\n{\n  // Where things are\n  "roots": ["~"]\n}\n';
  box.write(CONFIG, theirs);
  assert.match((await box.run(kit("install", "--yes", "--profile", "server"))).stderr, /--remote-control/);
  assert.equal(box.read(CONFIG), theirs);
  await box.ok(kit("uninstall", "--yes"));

  const terminal = await box.terminal(kit("install", "--profile", "server").join(" "), 250, 80);
  for (
    const question of [/Install\? \[Y/, /ten years\? \[y\/N/, /Start Claude with it\? \[y\/N/, /Switch it on\? \[y\/N/]
  ) {
    await terminal.sees(question);
    await terminal.keys("y", "Enter");
  }
  await terminal.sees(/exit status 0/);
  assert.match(box.read(CONFIG), /My settings.*Where things are.*"remoteControl": true.*"continue": true/s);
  assert.equal(settingsOf(box, ".claude").cleanupPeriodDays, 3650);
  await box.ok(kit("uninstall", "--yes"));
  assert.equal(box.read(CONFIG).replace(/\s/g, ""), theirs.replace(/\s/g, ""));

  const isOn = async () => /remoteControl .* true/.test(await box.ok(kit("config")));
  for (const [text, wanted] of [['{"remote_control": false}', false], ["// Empty so far\n", true]]) {
    box.write(CONFIG, text);
    await box.ok(kit("install", "--yes", "--remote-control"));
    assert.deepEqual([await isOn(), box.read(CONFIG).includes(text.trim())], [wanted, true]);
  }
});

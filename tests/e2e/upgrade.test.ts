/** A home that the first release has filled is upgraded to today's build, which must open and use all of it. */
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { listDir, readText } from "../../lib/basics/files.ts";
import { COMMANDS } from "../../lib/basics/manifest.ts";
import { isObject } from "../../lib/rules/shapes.ts";
import { project } from "../support/backlog.ts";
import {
  checkout,
  checkoutAt,
  FIRST_RELEASE,
  hasCommit,
  installPackages,
  pullWorkingTree,
} from "../support/checkout.ts";
import { exportsOf } from "../support/history.ts";
import { startRegistry } from "../support/registry.ts";
import { sandbox, until } from "../support/sandbox.ts";

const STATE = ".local/state/claude-tmux";
const UNITS = ".config/systemd/user";
const USER_SETTINGS = {
  statusLine: { type: "command", command: "echo mine" },
  hooks: { Stop: [{ hooks: [{ type: "command", command: "true" }] }] },
};
const CONFIG = `// With a comment, a trailing comma and a key in another case, which the first release took.
{
  "sessionprefix": "cc-",
  "projects": {
    "api": { "claudeOptions": ["--effort", "low"] },
    "app": { "worktrees": { "copy": [".env"] }, "backlog": { "test": "test -e two" } },
  },
}
`;

/** The commands that list what is stored. Each must print the same before and after the upgrade. */
const LISTINGS = [
  ["claude-kit", "config", "--json"],
  ["claude-kit", "service", "status", "--json"],
  ["claude-kit", "schedule", "ls", "--json"],
  ["claude-restore", "--dry-run"],
  ["claude-keep", "ls"],
  ["claude-keep", "restore", "--dry-run"],
  ["claude-snapshot", "list", "--json"],
  ["claude-snapshot", "restore", "--dry-run"],
  ["claude-backlog", "status", "--json"],
  ["claude-recall", "zeppelin", "--json"],
  ["notify-session", "--log", "--json"],
  ["worktree-create", "--list", "--json"],
];

const skip = !hasCommit(FIRST_RELEASE);

test("an upgrade from the first release keeps all that its copied commands stored", { skip }, async () => {
  using registry = await startRegistry();
  await using box = await sandbox({ install: false });
  const clone = await installFirstRelease(box, registry);
  const stored = await fillHome(box);
  const before = await listEverything(box);

  await pullWorkingTree(box, clone);
  assert.match(await box.ok(["claude-kit", "install", "--yes"]), /update ~\/.local\/bin\/claude-restore\n/);
  const isStale = (name) => codeOf(box.path(`.local/bin/${name}`)) !== codeOf(join(clone, `dist/${name}.js`));
  assert.deepEqual(COMMANDS.filter(isStale), []);

  assert.deepEqual(withoutAdditions(await listEverything(box), before), before);
  await useEverything(box, stored);
  await uninstallCleanly(box);
});

test("an upgrade from the first release needs only a pull where its commands are linked", { skip }, async () => {
  using registry = await startRegistry();
  await using box = await sandbox({ install: false });
  const clone = await installFirstRelease(box, registry, "--link");
  const stored = await fillHome(box);
  const before = await listEverything(box);

  await pullWorkingTree(box, clone);
  assert.equal(fs.readlinkSync(box.path(".local/bin/claude-restore")), join(clone, "scripts/claude-restore.ts"));

  assert.deepEqual(withoutAdditions(await listEverything(box), before), before);
  await useEverything(box, stored);
  await uninstallCleanly(box);
});

test("a clone with no packages builds at the first try", async () => {
  using registry = await startRegistry();
  await using box = await sandbox({ install: false });
  const clone = await checkout(box, "../clone");
  fs.rmSync(join(clone, "node_modules"), { recursive: true });
  box.env.BUN_CONFIG_REGISTRY = registry.url;
  await box.ok([join(clone, "scripts/claude-kit.ts"), "install", "--yes"]);
  assert.match(await box.ok(["claude-launch", "--version"]), /^claude-launch /);
});

/** A built script's code, without the launcher on its second line, which the installer fills in. */
function codeOf(path) {
  return readText(path).split("\n").slice(2).join("\n");
}

/** Installs the first release from a clone, over the user's own settings, and returns the clone. */
async function installFirstRelease(box, registry, ...flags) {
  const clone = await checkoutAt(box, "../clone", { commit: FIRST_RELEASE, registryUrl: registry.url });
  box.addSettings(USER_SETTINGS);
  box.write(".claude/CLAUDE.md", "# Mine\n");
  box.write(".config/claude-tmux/config.jsonc", CONFIG);
  box.fake("systemctl", 'case "$*" in *UnitFileState*) echo enabled ;; *show*) echo active ;; esac');
  box.fake("loginctl", "echo Linger=yes");
  box.fake("rtk");
  // On Bun, that release's first build fails unless the packages are in node_modules already.
  await installPackages(box, clone);
  const parts = ["--status-line", "--worktrees", "--recall"];
  await box.ok([join(clone, "scripts/claude-kit.ts"), "install", "--yes", ...parts, ...flags]);
  await box.ok(["claude-kit", "wire", "rtk", "--yes"]);
  return clone;
}

/** Has the installed commands store one of everything. */
async function fillHome(box) {
  const app = await fillProject(box);
  const conversations = await fillConversations(box);
  await box.ok(["claude-kit", "service", "install", "--manager=systemd"]);
  await box.ok(["claude-kit", "schedule", "add", "api", "--at=7:30", "--prompt=Sum up", "--manager=systemd"]);
  await box.ok(["specstory-sync", "--all"]);
  await box.ok(["claude-recall", "zeppelin"]);

  for (const kind of ["backlogs", "conversations", "edits", "jobs", "keep", "worktrees"]) {
    assert.notDeepEqual(listDir(box.path(`${STATE}/${kind}`)), [], `the first release stored ${kind}`);
  }
  assert.notDeepEqual(listDir(box.path(".cache/claude-tmux")), [], "the first release made a search index");
  return { app, ...conversations };
}

/** A worktree with an edited copy, a worktree that `--force` saved, and a backlog in the middle of its second item. */
async function fillProject(box) {
  const app = await project(box, "- [ ] one\n- [ ] two\n- [ ] three\n");
  await app.sh("echo A=1 > .env; worktree-create fix; worktree-create draft");
  await app.sh("echo A=2 > .env", "fix");
  await app.sh("echo unsaved > notes", "draft");
  await app.sh("worktree-remove --force draft");

  await app.next("--max-items", "2");
  await app.cb("block", "it needs a decision");
  const item = await app.next("--continue");
  await app.cb("fail", "the first try broke");
  await app.work(item, "two");
  await app.cb("stage", "test");
  return app;
}

/** A lost conversation with a message and a closed one that is kept, both in a snapshot, and one that runs on. */
async function fillConversations(box) {
  const lost = await box.launch("api", "--", "--permission-mode", "plan");
  await box.say(lost, "Remember the zeppelin");
  await box.ok(["notify-session", "api", "an old message", "--from", "ci", "--wait"]);
  const kept = await box.converse("docs");
  await box.ok(["claude-keep", "add", "docs", "--no-rc", "--effort", "high"]);
  await box.exit(kept);
  await box.ok(["claude-keep", "restore"]);
  const restarted = await box.row({ id: kept.id, state: "finished" });
  await box.ok(["claude-snapshot", "save"]);
  await box.exit(restarted);
  await box.killServer();
  await box.row({ id: lost.id, state: "dead" });
  const running = await box.converse("web");
  await until("its turn is recorded", () => box.record(running.id).prompted);
  return { lost, kept, running };
}

/** What each listing prints, by its command line. None may fail or warn. */
async function listEverything(box) {
  const outputs = {};
  for (const argv of LISTINGS) {
    const { code, stdout, stderr } = await box.run(argv, { cwd: box.path("app") });
    assert.deepEqual({ argv, code, stderr }, { argv, code: 0, stderr: "" });
    outputs[argv.join(" ")] = argv.includes("--json") ? JSON.parse(stdout) : stdout;
  }
  const settings = outputs["claude-kit config --json"];
  return { ...outputs, "claude-kit config --json": Object.fromEntries(settings.map((row) => [row.key, row])) };
}

/** Today's output, without the fields and settings that the first release did not have. */
function withoutAdditions(now, then) {
  if (Array.isArray(now)) return now.map((item, index) => withoutAdditions(item, then?.[index]));
  if (!isObject(now) || !isObject(then)) return now;
  return Object.fromEntries(Object.keys(then).map((key) => [key, withoutAdditions(now[key], then[key])]));
}

async function useEverything(box, stored) {
  await closeRunningConversation(box, stored);
  await resumeConversation(box, stored);
  await searchHistory(box, stored);
  await restoreKeptAndSnapshot(box, stored);
  await runSchedule(box);
  await finishBacklogItem(box, stored);
  await removeAndUndoWorktrees(stored);
  assert.doesNotMatch(box.read(".claude-tmux/hook.log"), /Error|Cannot/);
  assert.deepEqual(fs.readdirSync(box.path(STATE), { recursive: true }).filter((name) => /\.damaged/.test(name)), []);
}

/** A Claude that started before the upgrade runs today's hooks from then on. */
async function closeRunningConversation(box, { running }) {
  assert.equal((await box.row({ id: running.id, state: "finished" })).pid, running.pid);
  await box.say(running, "Still there?");
  await box.exit(running);
  await until("it is recorded as closed", () => box.record(running.id).ended?.how === "closed");
}

async function resumeConversation(box, { lost }) {
  assert.match(await box.ok(["claude-restore"]), /^api +cc-api:0.0 +\w+ +restored\n$/);
  const row = await box.row({ id: lost.id, state: "finished" });
  assert.deepEqual(box.argv(row.pid), ["--resume", lost.id, "--permission-mode", "plan", "--effort", "low"]);
  await box.say(row, "What about the gondola?");
  assert.match(box.api.turns.at(-1).history, /Remember the zeppelin/);
  await until("the hook has recorded the new process", () => box.record(lost.id).process.pid === row.pid);

  await box.ok(["notify-session", "api", "a new message", "--from", "ci", "--wait"]);
  assert.match(await box.ok(["notify-session", "--log"]), /an old message\n.*a new message\n$/);
}

async function searchHistory(box, { lost }) {
  await box.ok(["specstory-sync", "--all"]);
  const exported = exportsOf(box, lost.id).join("");
  assert.match(exported, /Remember the zeppelin.*What about the gondola/s);
  assert.equal(exported.match(/an old message/g).length, 1);
  for (const word of ["zeppelin", "gondola"]) {
    const hits = JSON.parse(await box.ok(["claude-recall", word, "--json"]));
    assert.deepEqual(hits.map(({ id }) => id), [lost.id]);
  }
}

async function restoreKeptAndSnapshot(box, { lost, kept }) {
  await box.ok(["claude-keep", "restore"]);
  const { pid } = await box.row({ id: kept.id, state: "finished" });
  assert.match(box.argv(pid).join(" "), /--effort high$/);

  await box.killServer();
  await box.ok(["claude-snapshot", "restore"]);
  assert.deepEqual(box.liveIds(), [lost.id, kept.id].sort());
}

/** Runs the command that the first release wrote into the schedule's unit. */
async function runSchedule(box) {
  const [, command] = box.read(`${UNITS}/claude-schedule-api.service`).match(/^ExecStart=(.*)/m);
  await box.ok(command.split(" "));
  await until("the model has the scheduled prompt", () => box.api.count("Sum up") === 1);
  await box.killServer();
}

async function finishBacklogItem(box, { app }) {
  const { text, stage, attempt } = await app.next("--continue");
  assert.deepEqual({ text, stage, attempt }, { text: "two", stage: "test", attempt: 2 });
  await app.cb("release");
  await app.cb("done");
  assert.ok((await app.landed()).includes("two"));
  assert.match(box.read("app/backlog.md"), /^- \[x\] two$/m);
  assert.equal((await app.next("--continue")).reason, "it has had its 2 items");
}

async function removeAndUndoWorktrees({ app }) {
  assert.match(await app.fails(["worktree-remove", "fix"]), /changed copy: \.env/);
  await app.sh("echo A=1 > .env", "fix");
  await app.sh("worktree-remove fix");
  assert.ok(!fs.existsSync(app.tree("fix")));

  await app.sh("worktree-remove --undo ../app__worktrees/.removed/draft*");
  assert.equal(await app.sh("cat notes", "draft"), "unsaved");
}

/** Today's uninstall must take back what the first release's install did. */
async function uninstallCleanly(box) {
  await box.ok(["claude-kit", "uninstall", "--yes"]);
  assert.deepEqual(JSON.parse(box.read(".claude/settings.json")), USER_SETTINGS);
  assert.equal(box.read(".claude/CLAUDE.md"), "# Mine\n");
  assert.equal(box.read(".config/claude-tmux/config.jsonc"), CONFIG);
  const installedIn = [".local/bin", ".claude/hooks", ".claude/skills", ".claude/agents", UNITS];
  assert.deepEqual(installedIn.flatMap((dir) => listDir(box.path(dir))), []);
}

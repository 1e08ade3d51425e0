import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { MANUAL } from "../support/events.ts";
import { repository } from "../support/repo.ts";
import { sandbox, until } from "../support/sandbox.ts";

const INSTALL = ["claude-kit", "install", "--yes", "--worktrees"];
const write = (file_path) => `MOCK_TOOL Write ${JSON.stringify({ content: "x", file_path })}`;
const nudged = (box) =>
  until(
    "the settings are read again",
    async () => (await box.run(["pgrep", "-f", "--", `touch-settings ${box.home}`])).code,
  );

async function editsInsideOnly(box, pane, inside, outside) {
  await box.type(pane, write(`${inside}/new`));
  await until("the file is written", () => existsSync(`${inside}/new`));
  await box.row({ pane, state: "finished" });
  await box.type(pane, write(`${outside}/new`));
  await box.row({ pane, state: "waiting" });
  await box.tmux("send-keys", "-t", pane, "Escape");
  await box.row({ pane, state: "finished" });
}

async function portOf(box, pane) {
  await box.type(pane, "!printenv DEV_PORT");
  const [, port] = (await box.sees(pane, /⎿\s+\d+/)).match(/⎿\s+(\d+)/);
  await box.row({ pane, state: "finished" });
  return Number(port);
}

async function exitAndRemove(box, pane) {
  await box.type(pane, "/exit");
  await box.sees(pane, /❯ 1\. Keep worktree/);
  await until(
    "Remove is chosen",
    async () => (await box.tmux("send-keys", "-t", pane, "2"), !/Keep worktree/.test(await box.screen(pane))),
    500,
  );
}

test("claude -w: edits inside need no prompt, the refusal reaches the user, and a clean one is removed", async () => {
  await using box = await sandbox();
  box.write(".claude/CLAUDE.md", "# Mine");
  await box.ok(INSTALL);
  assert.match(await box.ok(INSTALL), /up to date/);
  assert.match(box.read(".claude/CLAUDE.md"), /^# Mine\n\n<!--.*`worktree-create <name>`/s);
  const { tree, sh, list } = await repository(box);
  const pane = await box.shell("my repo", "new-session");
  await box.byHand(pane, "claude --permission-mode manual -w feat");
  await nudged(box);
  assert.equal(await portOf(box, pane), (await list())[0].port);
  await editsInsideOnly(box, pane, tree("feat"), box.mkdir("my repo__worktrees/feat2"));
  await exitAndRemove(box, pane);
  await box.sees(pane, /Not removing .*\n +untracked: new/);

  await sh("git add new; git commit -qm new", "feat");
  // A second press of "2" may have reached the shell.
  await box.tmux("send-keys", "-t", pane, "C-u");
  await box.byHand(pane, "claude -w feat");
  await exitAndRemove(box, pane);
  await box.sees(pane, /Worktree removed/);
  assert.deepEqual([existsSync(tree("feat")), await sh("git log -1 --format=%s feat")], [false, "new"]);
});

test("EnterWorktree gets the port and the rules too", async () => {
  await using box = await sandbox();
  await box.ok(INSTALL);
  const { tree, list, fails } = await repository(box);
  const { pane } = await box.launch("my repo", ...MANUAL);
  await box.type(pane, 'MOCK_TOOL EnterWorktree {"name":"feat"}');
  await box.sees(pane, /Switched to worktree/);
  await nudged(box);
  assert.equal(await portOf(box, pane), (await list())[0].port);
  await editsInsideOnly(box, pane, tree("feat"), box.home);
  assert.match(await fails(["worktree-remove", "feat"]), /Claude is running there/);
});

test("claude-launch --worktree gives it a session that messages, the list and restore know", async () => {
  await using box = await sandbox();
  const { dir, tree, list, fails } = await repository(box, "a [b] (c)");
  box.configure({ projects: { app: { dir, claudeOptions: ["--permission-mode", "manual"] } } });
  await box.ok(["claude-launch", "app", "--detach"]);
  assert.equal(
    await box.ok(["claude-launch", "app", "--worktree", "feat/x", "--detach"]),
    "app@feat/x: started in claude-app_feat_x:0.0\n",
  );
  const { pane, id } = await box.row({ project: "app@feat/x", branch: "feat/x", dir: tree("feat/x") });
  assert.match(await fails(["worktree-remove", "feat/x"]), /Claude is running there, in claude-app_feat_x:0.0/);
  assert.deepEqual((await list())[0].sessions, ["claude-app_feat_x:0.0"]);
  await editsInsideOnly(box, pane, tree("feat/x"), dir);
  assert.match(await box.ok(["notify-session", "app@feat/x", "hi"]), /to app@feat\/x/);
  assert.match(await box.ok(["notify-session", "app", "hi"]), /to app \(/);
  await box.killServer();
  await box.ok(["claude-restore", "app@feat/x"]);
  assert.deepEqual(box.liveIds(), [id]);
  assert.match(await box.ok(["claude-launch", "app@feat/x"]), /already running/);
});

test("--adopt moves Claude Code's own worktree, but not during a turn, and its conversation follows", async () => {
  await using box = await sandbox();
  const { dir, tree, sh, fails } = await repository(box);
  const row = await box.byHand(await box.shell("my repo", "new-session"), "claude -w old");
  await box.type(row.pane, "MOCK_HOLD");
  await until("the turn runs", () => box.api.count("MOCK_HOLD"));
  box.write("my repo/.claude/worktrees/old/draft", "work");
  assert.match(await fails(["worktree-create", "--adopt", ".claude/worktrees/old"]), /is working/);
  assert.match(await fails(["worktree-create", "--adopt", dir]), /not a worktree in/);
  box.api.release();
  await box.row({ state: "finished" });
  assert.equal(await sh("worktree-create --adopt .claude/worktrees/old"), tree("old"));
  assert.equal(await sh("git status --short --branch", "old"), "## worktree-old\n?? draft");
  await box.kill(row.pid);
  await box.ok(["claude-restore"]);
  assert.deepEqual(box.registered().map(({ sessionId, cwd }) => [sessionId, cwd]), [[row.id, tree("old")]]);
});

test("the installer does not add its hooks beside another script's", async () => {
  await using box = await sandbox();
  box.addSettings({
    hooks: { WorktreeRemove: [{ hooks: [{ type: "command", command: "~/my-own-removal" }] }] },
  });
  assert.match(await box.fails(INSTALL), /another WorktreeRemove hook/);
});

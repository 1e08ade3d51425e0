import assert from "node:assert/strict";
import { existsSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { sandbox, until, USUAL_MODE } from "../support/sandbox.ts";

test("with no argument it opens main, and launching at once many times leaves one Claude", async () => {
  await using box = await sandbox();
  const outputs = await Promise.all([1, 2, 3].map(() => box.ok(["claude-launch", "--detach"])));
  assert.deepEqual(outputs.sort(), [
    "main: already running in claude-main:0.0\n",
    "main: already running in claude-main:0.0\n",
    "main: started in claude-main:0.0\n",
  ]);
  assert.deepEqual(box.registered().map(({ cwd, status }) => [cwd, status]), [[box.path("main"), "idle"]]);
});

test("it resumes the last conversation, unless --new, and --dry-run starts nothing", async () => {
  await using box = await sandbox();
  const first = await box.converse("app");
  await box.exit(first);
  await until("its pane has closed", async () => !(await box.panes()).length);
  assert.match(await box.ok(["claude-launch", "app", "--dry-run"]), new RegExp(`would run .* --resume ${first.id}`));
  assert.deepEqual(await box.panes(), []);
  const again = await box.launch("app");
  assert.equal(again.id, first.id);
  await box.exit(again);
  const fresh = await box.launch("app", "--new");
  assert.notEqual(fresh.id, first.id);
  assert.match((await box.run(["claude-launch", "app", "--detach", "--new"])).stderr, /--new did not apply/);
  assert.deepEqual(box.liveIds(), [fresh.id]);
});

test("a conversation from before the kit was installed is resumed, and a later claude -p is not", async () => {
  await using box = await sandbox();
  rmSync(box.path(".claude/settings.json"));
  const old = await box.converse("app");
  await box.exit(old);
  rmSync(box.path(".local/state/claude-tmux/conversations"), { recursive: true });
  await box.ok(["claude", "-p", "a one-off"], { cwd: box.path("app") });
  const { stderr } = await box.run(["claude-launch", "app", "--detach"]);
  assert.match(stderr, /hook is not installed/);
  assert.deepEqual(box.liveIds(), [old.id]);
});

test("where the session exists but Claude has gone, it starts there, and never over a draft", async () => {
  await using box = await sandbox();
  const pane = await box.shell("app", "new-session", "-s", "claude-app");
  const first = await box.launch("app");
  assert.equal(first.pane, pane);
  await box.exit(first);
  await box.sees(pane, /app\$ *$/);
  await box.tmux("send-keys", "-t", pane, "-l", "touch half-typed");
  const second = await box.launch("app");
  assert.equal(second.address, "claude-app:1.0");
  assert.match(await box.screen(pane), /\$ touch half-typed$/);
  await box.kill(second.pid);
  assert.equal((await box.launch("app")).pane, second.pane, "the dead pane is used again");
});

test("app is never app2, and names that tmux alters keep their own projects", async () => {
  await using box = await sandbox();
  const other = await box.launch("app2");
  box.mkdir("app");
  assert.match(await box.fails(["notify-session", "app", "for app"]), /no Claude is running there/);
  const app = await box.launch("app");
  assert.equal(app.address, "claude-app:0.0");
  await box.kill(app.pid);
  assert.match(await box.ok(["claude-restore", "app"]), /^app +claude-app:0.0 .* started fresh/);

  const names = ["my.site", "my_site", "#(touch pwned) é;"];
  const rows = [];
  for (const name of names) rows.push(await box.launch(name));
  assert.equal(new Set(rows.map(({ address }) => address)).size, 3);
  for (const [index, name] of names.entries()) {
    assert.equal(
      await box.ok(["claude-launch", name, "--detach"]),
      `${name}: already running in ${rows[index].address}\n`,
    );
  }
  assert.ok(!existsSync(box.path("pwned")));
  assert.equal((await box.row({ project: "app2" })).pid, other.pid);
  assert.equal(box.api.turns.length, 0);
});

test("a missing directory fails with near names, or is offered on a terminal", async () => {
  await using box = await sandbox();
  box.mkdir("myapp");
  assert.match(await box.fails(["claude-launch", "myap"]), /no directory ~\/myap; did you mean "myapp"\?/);
  const declined = await box.terminal("claude-launch myap");
  await declined.sees(/Create ~\/myap\?/);
  await declined.keys("n", "Enter");
  await declined.sees(/exit status 1/);
  assert.ok(!existsSync(box.path("myap")));
  assert.deepEqual(await box.panes(), []);

  const accepted = await box.terminal("claude-launch fresh");
  await accepted.sees(/Create ~\/fresh\?/);
  await accepted.keys("y", "Enter");
  await accepted.sees(/Claude Code v.*~\/fresh.*\[claude-fr/s);
  await accepted.keys("C-b", "d");
  await accepted.sees(/exit status 0/);
});

test("inside tmux it switches the client, and --pick offers running sessions first", async () => {
  await using box = await sandbox();
  box.mkdir("other");
  await box.launch("app");
  const shell = await box.shell("work", "new-session", "-s", "work");
  const terminal = await box.terminal("tmux attach -t work");
  await terminal.sees(/\[work\]/);
  const shown = (name) => until(`${name} is shown`, async () => await box.tmux("list-clients", "-F", "#S") === name);
  await box.type(shell, "claude-launch other");
  await shown("claude-other");
  await box.type(shell, "claude-launch --pick");
  await box.sees(shell, /app +running in claude-app:0.0.*main.*work/s);
  await box.tmux("send-keys", "-t", shell, "Enter");
  await shown("claude-app");
});

test("the config gives roots, a prefix and options, and a warm-up does not hold up the launch", async () => {
  await using box = await sandbox();
  box.mkdir("data/real", "code");
  symlinkSync(box.path("data/real"), box.path("code/api"));
  box.configure({
    roots: ["~/none", "~/code"],
    sessionPrefix: "cc-",
    claudeOptions: ["--model", "haiku", "--verbose"],
    warmUp: [`while [ -d ~/data ] && [ ! -e ~/go ]; do sleep 0.1; done; echo "$CLAUDE_TMUX_PROJECT $PWD" > ~/warm`],
    projects: { api: { claudeOptions: ["--effort", "low"] } },
  });
  assert.equal(
    await box.ok(["claude-launch", "api", "--detach", "--", "--model", "sonnet"]),
    "api: started in cc-api:0.0\n",
  );
  const row = await box.row({ project: "api" });
  assert.deepEqual(box.argv(row.pid).slice(2), ["--effort", "low", "--verbose", "--model", "sonnet"]);
  assert.match(await box.ok(["claude-launch", "./data/real/", "--detach"]), /already running in cc-api/);
  box.write("go", "");
  assert.equal(await until("the warm-up ends", () => box.read("warm")), `api ${box.path("data/real")}\n`);
});

test("a Claude that exits at once has its error shown", async () => {
  await using box = await sandbox();
  box.mkdir("app");
  assert.match(
    await box.fails(["claude-launch", "app", "--", "--nonsense"]),
    /exited at once.*unknown option '--nonsense'/s,
  );
  assert.equal((await box.launch("app")).address, "claude-app:0.0");
  await box.shell("typed", "new-session", "-s", "claude-typed");
  box.replaceClaude("echo 'The licence has expired' >&2; exit 1");
  assert.match(await box.fails(["claude-launch", "typed"]), /exited at once: The licence has expired/);
});

test("trust and bypass dialogs are reported and left alone", async () => {
  await using box = await sandbox();
  const untrusted = box.path("../untrusted");
  mkdirSync(untrusted);
  box.mkdir("risky");
  for (let twice = 0; twice < 2; twice++) {
    assert.match(await box.ok(["claude-launch", untrusted, "--detach"]), /waiting at the trust dialog/);
  }
  assert.match(
    await box.ok(["claude-launch", "risky", "--", "--dangerously-skip-permissions"]),
    /waiting at the bypass dialog/,
  );
  const rows = await box.list();
  assert.deepEqual(rows.map(({ state, waitingFor }) => [state, waitingFor]), [["waiting", "bypass dialog"], [
    "waiting",
    "trust dialog",
  ]]);
  for (const { pane } of rows) assert.match(await box.screen(pane), /❯ No, exit/);
});

test("a tmux server or warm-up started from inside a Claude does not inherit its identity", async () => {
  await using box = await sandbox();
  box.mkdir("app");
  box.configure({ warmUp: ["env > ~/env.tmp; mv ~/env.tmp ~/env"] });
  await box.ok(["claude-launch", "app"], {
    env: { CLAUDECODE: "1", CLAUDE_CODE_MESSAGING_TOKEN: "secret", CLAUDE_CODE_ENTRYPOINT: "sdk-cli" },
  });
  assert.doesNotMatch(await box.tmux("show-environment", "-g"), /secret|CLAUDECODE/);
  assert.doesNotMatch(await until("the warm-up has run", () => box.read("env")), /secret|CLAUDECODE/);
  const { id } = await box.row({ project: "app" });
  await until("the hook records it", () => box.record(id).tracked);
});

test("a project's settings are its directory's alone, and its mode beats the shared one", async () => {
  await using box = await sandbox();
  box.mkdir("api", "clients/api", "docs");
  const command = (word) => box.ok(["claude-launch", word, "--dry-run"]);
  box.configure({ projects: { api: { claudeOptions: ["--dangerously-skip-permissions"] } } });
  assert.match(await command("api"), /--dangerously/);
  assert.doesNotMatch(await command("~/clients/api"), /--dangerously/);
  const projects = { docs: { claudeOptions: ["--permission-mode", "plan"] } };
  box.configure({ claudeOptions: ["--dangerously-skip-permissions"], projects });
  assert.match(await command("docs"), /claude --session-id \S+ --permission-mode plan\n/);

  box.configure({});
  await box.ok(["claude-launch", "~/clients/api"]);
  assert.match(await box.fails(["notify-session", "api", "hello"]), /no Claude is running in ~\/api.*\n.*%0 +api/);
});

test("a lost conversation keeps its own options, and what it or the config forbids stays forbidden", async () => {
  await using box = await sandbox();
  const { id } = await box.converse("app", "--", "--model", "haiku", "--disallowedTools", "Bash");
  box.configure({ claudeOptions: ["--model", "opus", "--disallowedTools", "Edit"] });
  for (let twice = 0; twice < 2; twice++) {
    // With no wait: the old Claude is still shutting down.
    await box.ok(["sh", "-c", "tmux kill-server; claude-launch app"]);
    const args = box.argv((await box.row({ id })).pid).join(" ");
    assert.match(
      args,
      new RegExp(`${USUAL_MODE}( --effort \\w+)? --disallowedTools Edit --model haiku --disallowedTools Bash$`),
    );
  }
});

test("with --worktree, a project still has one Claude, and comes back to that worktree", async () => {
  await using box = await sandbox();
  const dir = box.mkdir("app");
  await box.ok(["sh", "-c", "git init -q && git -c user.name=a -c user.email=a@b commit -qm a --allow-empty"], {
    cwd: dir,
  });
  const trusted = box.onboarded();
  box.write(".claude.json", { ...trusted, projects: { [dir]: { hasTrustDialogAccepted: true } } });
  box.configure({ projects: { app: { claudeOptions: ["-w", "feat"] } } });
  await box.ok(["claude-launch", "app"]);
  const row = await box.row({ project: "app", state: "finished" });
  await box.say(row, "hello there");
  assert.equal(await box.ok(["ensure-session", "app"]), "");
  await box.killServer();
  assert.equal(await box.ok(["claude-launch", "app"]), "app: resumed in claude-app:0.0\n");
  const entries = box.registered().map(({ sessionId, cwd }) => [sessionId, cwd]);
  assert.deepEqual(entries, [[row.id, `${dir}/.claude/worktrees/feat`]]);
  assert.match(await box.ok(["notify-session", "app", "hello"]), /^delivered/);
});

test("a launch wakes a Claude that Ctrl-Z suspended, and from Claude's own tools moves no client", async () => {
  await using box = await sandbox();
  const row = await box.launch("app");
  await box.tmux("send-keys", "-t", row.pane, "C-z");
  await box.sees(row.pane, /(is|has been) suspended/);
  await box.shell("work", "new-session", "-s", "work");
  await (await box.terminal("tmux attach -t work")).sees(/\[work\]/);
  const TMUX = await box.tmux("display", "-p", "#{socket_path},#{pid},0");
  assert.match(await box.ok(["claude-launch", "app"], { env: { TMUX, CLAUDECODE: "1" } }), /already running/);
  assert.equal(await box.tmux("list-clients", "-F", "#S"), "work");
  await box.sees(row.pane, /^❯/m);
  await box.say(row, "awake again");
  assert.equal(await box.ok(["claude-launch", "app"], { env: { TMUX } }), "");
  assert.equal(await box.tmux("list-clients", "-F", "#S"), "claude-app");
});

test("a closed conversation of another account is not resumed on the one that the user names", async () => {
  await using box = await sandbox();
  const row = await box.converse("app");
  await box.exit(row);
  await box.quiet();
  renameSync(box.path(".claude/projects"), `${box.mkdir(".claude-work")}/projects`);
  box.editRecord(row.id, () => ({ account: box.path(".claude-work") }));
  assert.match(await box.ok(["claude-launch", "app", "--dry-run", "--account", "default"]), /--session-id/);
  const env = { CLAUDE_CONFIG_DIR: box.path(".claude-work") };
  assert.match(await box.ok(["claude-launch", "app", "--dry-run"], { env }), new RegExp(`--resume ${row.id}`));
});

test("/exit closes the pane that the launcher made, and a crash leaves it", async () => {
  await using box = await sandbox();
  const crashed = await box.launch("crashed");
  // Left to itself, Debian's tmux misses about every other ending.
  for (let n = 0; n < 5; n++) {
    await box.exit(await box.launch(`app${n}`));
    await until("its pane has closed", async () => (await box.panes()).length === 1);
  }
  await box.kill(crashed.pid);
  await until("its pane is dead", async () => (await box.panes("#{pane_dead}")).join() === "1");
});

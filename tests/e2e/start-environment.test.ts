/** A conversation's variables and account: who gets them, and where they may be kept. */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import process from "node:process";
import { test } from "node:test";
import { type Sandbox, sandbox, until } from "../support/sandbox.ts";

const TOKEN = "made-up-token-for-work-7731";
const WORK = { ANTHROPIC_AUTH_TOKEN: TOKEN, AWS_PROFILE: "work", DATABASE_URL: `postgres://me:${TOKEN}@db/x` };
const onLinux = { skip: process.platform !== "linux" && "only Linux shows a process's environment" };

async function launchWith(box: Sandbox, name: string, env: Record<string, string>, ...args: string[]) {
  const dir = box.mkdir(name);
  await box.ok(["claude-launch", name, "--detach", ...args], { env });
  const row = await box.row({ dir, state: "finished" });
  await box.say(row, "hello there");
  return row;
}

async function variablesOf(box: Sandbox, id: string, names: string[]) {
  const env = box.environment((await box.row({ id, state: "finished" })).pid);
  return Object.fromEntries(names.flatMap((name) => name in env ? [[name, env[name]]] : []));
}

async function filesWith(box: Sandbox, text: string) {
  return (await box.run(["grep", "-rlF", "--devices=skip", text, box.root])).stdout;
}

test(
  "one project's variables reach no other, at a launch or a restore, and no key reaches the disk (Linux only)",
  onLinux,
  async () => {
    await using box = await sandbox();
    const names = Object.keys(WORK);
    const work = await launchWith(box, "work", WORK);
    const hobby = await launchWith(box, "hobby", {});
    assert.deepEqual(await variablesOf(box, work.id, names), WORK);
    assert.deepEqual(await variablesOf(box, hobby.id, names), {});
    assert.doesNotMatch(await box.tmux("show-environment", "-g"), /ANTHROPIC|AWS_|DATABASE/);
    await box.ok(["claude-snapshot", "save"]);
    await box.killServer();

    // The user's own tmux server has the variables of the shell that started it.
    await box.ok(["tmux", "new-session", "-d", "-s", "mine"], { env: WORK });
    await box.ok(["claude-restore"], { env: WORK });
    assert.deepEqual(await variablesOf(box, work.id, names), WORK);
    assert.deepEqual(await variablesOf(box, hobby.id, names), {});
    assert.equal(await filesWith(box, TOKEN), "");
  },
);

test(
  "a gateway, a proxy, a profile and the env setting come back from a shell that has none (Linux only)",
  onLinux,
  async () => {
    await using box = await sandbox();
    const odd = "a 'b' \"$c\"\n`d` é\\";
    box.configure({ env: ["TEAM_REGION"], projects: { api: { env: { GREETING: odd } } } });
    await box.shell(".", "new-session", "-s", "first");
    const env = {
      AWS_PROFILE: "prod",
      HTTPS_PROXY: "http://127.0.0.1:9",
      NO_PROXY: "127.0.0.1",
      ANTHROPIC_BASE_URL: `${box.api.url}/`,
      TEAM_REGION: "north",
    };
    const wanted = { ...env, GREETING: odd };
    const { id } = await launchWith(box, "api", env);
    assert.deepEqual(await variablesOf(box, id, Object.keys(wanted)), wanted);
    await box.killServer();
    assert.match(await box.ok(["claude-restore"], { env: { AWS_PROFILE: "other" } }), /restored\n/);
    assert.deepEqual(await variablesOf(box, id, Object.keys(wanted)), wanted);
  },
);

test(
  "a timer restarts a conversation with its key while tmux lives, and afterwards says what is missing (Linux only)",
  onLinux,
  async () => {
    await using box = await sandbox();
    const { id, pid } = await launchWith(box, "work", WORK);
    await box.ok(["claude-keep", "add", "work"]);
    await box.kill(pid, "SIGTERM");
    await box.ok(["ensure-session", "work"]);
    assert.deepEqual(await variablesOf(box, id, Object.keys(WORK)), WORK);

    await box.killServer();
    const missing = /ANTHROPIC_AUTH_TOKEN is not set.*--anyway/;
    assert.match(await box.ok(["claude-restore", id]), missing);
    assert.match((await box.run(["claude-keep", "restore"])).stdout, missing);
    assert.match(await box.fails(["ensure-session", "work"]), missing);
    const rotated = { env: { ANTHROPIC_AUTH_TOKEN: "another" } };
    assert.match(await box.fails(["claude-launch", "work"], rotated), /ANTHROPIC_AUTH_TOKEN differs/);
    assert.deepEqual(box.liveIds(), []);

    assert.match(
      await box.ok(["claude-restore", "--anyway", id], rotated),
      /restored, with other ANTHROPIC_AUTH_TOKEN/,
    );
    assert.deepEqual(await variablesOf(box, id, Object.keys(WORK)), rotated.env);
  },
);

test("a Claude that was started by hand comes back with its own variables (Linux only)", onLinux, async () => {
  await using box = await sandbox();
  const pane = await box.shell("api", "new-session", "-s", "work");
  const row = await box.byHand(pane, "AWS_PROFILE=byhand claude");
  await box.say(row, "hello there");
  await box.killServer();
  await box.ok(["claude-restore"], { env: WORK });
  assert.deepEqual(await variablesOf(box, row.id, Object.keys(WORK)), { AWS_PROFILE: "byhand" });
});

test("a restore that is interrupted leaves no key on disk, and the next one works", async () => {
  await using box = await sandbox();
  const { id } = await launchWith(box, "work", WORK);
  await box.killServer();
  // tmux holds the restore at the moment when its script has been written.
  box.write(".tmux.conf", `run-shell 'touch ~/held; until [ -e ~/go ]; do sleep 0.1; done'\n`);
  const variables = Object.entries({ ...box.env, ...WORK }).map(([name, value]) => `${name}=${value}`);
  const restore = spawn("/usr/bin/env", ["-i", ...variables, "claude-restore"], { stdio: "ignore" });
  await until("tmux is starting", () => box.read("held") !== undefined);
  await box.kill(restore.pid ?? assert.fail("The restore did not start"), "SIGINT");
  assert.equal(await filesWith(box, TOKEN), "");
  box.write("go", "");
  await box.ok(["claude-restore"], { env: WORK });
  assert.deepEqual(box.liveIds(), [id]);
});

test("a project stays on the account that it last used, until its setting or --account says otherwise", async () => {
  await using box = await sandbox();
  const account = box.mkdir(".claude-work");
  box.write(".claude-work/.claude.json", box.onboarded());
  await box.ok(["claude-kit", "install", "--yes"], { env: { CLAUDE_CONFIG_DIR: account } });
  const first = await launchWith(box, "infra", { CLAUDE_CONFIG_DIR: account });
  await box.exit(first);
  const again = await box.launch("infra");
  assert.deepEqual([again.id, again.account], [first.id, account]);
  await box.exit(again);

  box.configure({ accounts: { work: "~/.claude-work" }, projects: { blog: { account: "work" } } });
  const { stderr } = await box.run(["claude-launch", "infra", "--account", "default"]);
  assert.match(stderr, /last conversation of "infra" is on the account work, not on default/);
  assert.equal((await box.row({ project: "infra", state: "finished" })).account, null);
  assert.equal((await box.launch("blog")).account, account);
  box.mkdir("other");
  assert.match(await box.fails(["claude-launch", "other", "--account", "wrok"]), /the known ones are work, default/);
});

test("remoteControl names the conversation and turns Remote Control on, once", async () => {
  await using box = await sandbox();
  box.configure({ remoteControl: true });
  const { id, pid } = await box.converse("api");
  assert.match(box.argv(pid).join(" "), / -n api --remote-control api$/);
  await box.killServer();
  const { pid: restored } = await box.launch("api");
  assert.deepEqual(box.liveIds(), [id]);
  assert.equal(box.argv(restored).join(" ").match(/--remote-control api/g)?.length, 1);
});

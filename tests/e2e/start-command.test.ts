/** Conversations behind a sandbox, direnv, a wrapper, an alias or a version manager. */
import assert from "node:assert/strict";
import { realpathSync, rmSync, symlinkSync } from "node:fs";
import process from "node:process";
import { test } from "node:test";
import { BWRAP } from "../support/programs.ts";
import { type Sandbox, sandbox, until } from "../support/sandbox.ts";
import { isAlive } from "../support/sandbox/wait.ts";

const BYPASS = "--dangerously-skip-permissions";
const onLinux = {
  skip: process.platform !== "linux" && "only Linux has namespaces, and shows a process's environment",
};

async function isInBubblewrap(box: Sandbox, id: string) {
  const { pid } = await box.row({ id, state: "finished" });
  const spaces = await box.ok(["readlink", `/proc/${pid}/ns/pid`, "/proc/self/ns/pid"]);
  return new Set(spaces.trim().split("\n")).size === 2;
}

async function argumentsOf(box: Sandbox, id: string) {
  return box.argv((await box.row({ id, state: "finished" })).pid);
}

/** Starts Claude in a shell, and has one exchange. Nothing but its hook looks at it. */
async function typeAndTalk(box: Sandbox, name: string, command: string) {
  const id = crypto.randomUUID();
  const pane = await box.shell(name, "new-session", "-s", name);
  await box.type(pane, `${command} --session-id ${id}`);
  await box.sees(pane, /^❯/m);
  await until("the hook has recorded it", () => box.record(id));
  await box.say({ pane, id }, "hello there");
  return { id, pane };
}

async function crash(box: Sandbox) {
  const pids = (await box.list()).flatMap(({ pid, state }) => pid && state !== "dead" ? [pid] : []);
  await box.killServer();
  await until("every Claude has ended", () => !pids.some(isAlive));
}

test(
  "a Claude that was confined by hand is offered, and the command setting brings it back confined (Linux only)",
  onLinux,
  async () => {
    await using box = await sandbox();
    box.addSettings({ skipDangerousModePermissionPrompt: true });
    const jailed = await typeAndTalk(box, "jailed", `${BWRAP.join(" ")} claude ${BYPASS}`);
    const shared = await typeAndTalk(box, "shared", `unshare --map-current-user --mount claude ${BYPASS}`);
    assert.equal(box.record(jailed.id)?.confinedBy, "bwrap");
    assert.match(box.record(shared.id)?.confinedBy ?? "", /its own/);
    assert.deepEqual((await box.list()).map(({ id, state }) => [id, state]), [[jailed.id, "finished"], [
      shared.id,
      "finished",
    ]]);
    await box.ok(["claude-snapshot", "save"]);
    await crash(box);

    const offer = /it ran in a sandbox.*"command" setting/;
    assert.match(await box.ok(["claude-restore", jailed.id]), offer);
    assert.match(await box.fails(["claude-launch", "shared"]), offer);
    assert.match((await box.run(["claude-snapshot", "restore"])).stdout, offer);
    box.configure({ command: ["env", "claude"], projects: { jailed: { command: [...BWRAP, "claude"] } } });
    const lines = await box.ok(["claude-restore"]);
    assert.match(lines, /shared .*not started: it ran in a sandbox/);
    assert.ok(await isInBubblewrap(box, jailed.id));
    assert.ok((await argumentsOf(box, jailed.id)).includes(BYPASS));

    assert.match(await box.ok(["claude-restore", "--anyway", "shared"]), /outside the sandbox.*without bypass mode/);
    assert.ok(!(await argumentsOf(box, shared.id)).includes(BYPASS));
  },
);

test(
  "two conversations keep their sandbox after the setting is gone, and can be messaged and closed (Linux only)",
  onLinux,
  async () => {
    await using box = await sandbox();
    box.configure({ command: [...BWRAP, "claude"] });
    const rows = [await box.converse("one"), await box.converse("two")];
    await crash(box);
    box.configure({});
    await box.ok(["claude-restore"]);
    for (const { id } of rows) assert.ok(await isInBubblewrap(box, id));
    assert.match(await box.ok(["claude-restore"]), /Nothing to restore/);

    await box.ok(["notify-session", "one", "only for the first"]);
    await until("it has arrived", () => box.transcript(rows[0].id).includes("only for the first"));
    assert.doesNotMatch(box.transcript(rows[1].id), /only for the first/);
    await box.exit(await box.row({ id: rows[1].id }));
    await until("it counts as closed", () => box.record(rows[1].id)?.ended?.how === "closed");
  },
);

test(
  "two sandboxes that give Claude one pid are told apart, though they share a registry file (Linux only)",
  onLinux,
  async () => {
    await using box = await sandbox();
    box.configure({ command: [...BWRAP, "claude"] });
    const [one, two] = [await box.converse("one"), await box.converse("two")];
    const idIn = async ({ pane }) => (await box.list()).find((row) => row.pane === pane)?.id;
    await box.type(one.pane, "/clear");
    await until("the first has a new conversation", async () => await idIn(one) !== one.id);
    assert.equal(await idIn(two), two.id);

    // The file stays as the first one left it.
    process.kill(one.pid, "SIGKILL");
    await until("the first is gone", () => !isAlive(one.pid));
    assert.equal(await idIn(two), two.id);

    box.mkdir("three");
    assert.match(await box.ok(["ensure-session", "three", "--prompt", "a first prompt"]), /delivered/);
    assert.match(await box.ok(["notify-session", "three", "for the third"]), /delivered|queued/);
    await box.ok(["notify-session", "two", "for the second"]);
    await until("the message has arrived", () => box.transcript(two.id).includes("for the second"));
    await box.ok(["notify-session", "two", "--after-turn", "for later"]);
    await until("the kept message has arrived", () => box.transcript(two.id).includes("for later"));
  },
);

test("a command in a sandbox does not take the Claudes that it cannot see for lost (Linux only)", onLinux, async () => {
  await using box = await sandbox();
  const { id } = await box.converse("app");
  await box.ok([...BWRAP, "claude-tmux", "list"]);
  assert.equal(box.record(id).ended, undefined);
  assert.match(await box.ok([...BWRAP, "claude-restore"]), /Nothing to restore/);
});

test("direnv gives a restored conversation the key that the restoring shell lacks (Linux only)", onLinux, async () => {
  await using box = await sandbox();
  box.write("api/.envrc", "export ANTHROPIC_AUTH_TOKEN=from-direnv\n");
  await box.ok(["direnv", "allow", box.path("api")]);
  box.configure({ projects: { api: { command: ["direnv", "exec", ".", "claude"] } } });
  await box.ok(["direnv", "exec", "api", "claude-launch", "api"]);
  const row = await box.row({ project: "api", state: "finished" });
  await box.say(row, "hello there");
  await crash(box);
  assert.match(await box.ok(["claude-restore"]), /restored\n/);
  const { pid } = await box.row({ id: row.id, state: "finished" });
  assert.equal(box.environment(pid).ANTHROPIC_AUTH_TOKEN, "from-direnv");

  await crash(box);
  box.write("api/.envrc", "");
  await box.ok(["direnv", "allow", box.path("api")]);
  assert.match(await box.ok(["claude-restore"]), /restored, without the ANTHROPIC_AUTH_TOKEN that it had/);
});

test("a login shell as the command passes Claude's options on", async () => {
  await using box = await sandbox();
  const shells = ["bash", "zsh", "fish"];
  box.configure({
    projects: Object.fromEntries(shells.map((shell) => [shell, { command: [shell, "-lc", `${box.root}/bin/claude`] }])),
  });
  for (const shell of shells) {
    const { id, pid } = await box.launch(shell, "--", "--append-system-prompt", "it's $HOME");
    assert.deepEqual(box.argv(pid), ["--session-id", id, "--append-system-prompt", "it's $HOME"]);
  }

  box.configure({ command: [box.write("careless", "#!/bin/sh\nexec claude\n", 0o755)] });
  box.mkdir("app");
  assert.match(await box.fails(["claude-launch", "app", "--detach"]), /without the conversation's id or options/);
});

test("the options that a script named claude adds come back once, however it was started", async () => {
  await using box = await sandbox();
  const real = realpathSync(box.path("../bin/claude"));
  box.replaceClaude(`more="--add-dir /usr"\nexec ${real} --disallowedTools WebFetch --add-dir "$HOME" "$@"`);
  const rows = [
    await typeAndTalk(box, "typed", "claude --model sonnet"),
    await box.converse("launched", "--", "--model", "sonnet"),
  ];
  for (let round = 0; round < 2; round++) {
    await crash(box);
    await box.ok(["claude-restore"]);
    for (const { id } of rows) {
      const words = await argumentsOf(box, id);
      const counts = ["WebFetch", "--add-dir", "sonnet"].map((word) => words.filter((one) => one === word).length);
      assert.deepEqual(counts, [1, 1, 1], words.join(" "));
    }
  }
});

test("Claude Code is found again behind an alias, and after a version manager's link has gone", async () => {
  await using box = await sandbox();
  const real = realpathSync(box.path("../bin/claude"));
  rmSync(box.path("../bin/claude"));
  symlinkSync(real, `${box.mkdir("versions/22/bin")}/claude`);
  symlinkSync(box.path("versions/22"), box.path("this-shell"));
  const managed = await typeAndTalk(box, "managed", "PATH=~/this-shell/bin:$PATH claude");
  const aliased = await typeAndTalk(box, "aliased", "~/versions/22/bin/claude");
  await crash(box);
  rmSync(box.path("this-shell"));
  await box.ok(["claude-restore"]);
  assert.deepEqual(box.liveIds(), [managed.id, aliased.id].sort());
});

test("a settings file that has gone is named, with the way out", async () => {
  await using box = await sandbox();
  box.addSettings({ skipDangerousModePermissionPrompt: true });
  const file = box.write("temporary.json", {});
  const { id } = await box.converse("api", "--", "--settings", file, BYPASS);
  await crash(box);
  rmSync(file);
  assert.match(await box.ok(["claude-restore"]), /its --settings file .*temporary.json is gone.*--anyway/);
  assert.match(await box.fails(["claude-launch", "api"]), /claude-launch api --anyway/);
  await box.ok(["claude-launch", "api", "--anyway"]);
  assert.deepEqual((await argumentsOf(box, id)).filter((word) => [file, BYPASS].includes(word)), []);
});

test("bypass mode that was left in vim mode stays off, and so does one that the screen no longer shows", async () => {
  await using box = await sandbox();
  box.addSettings({ skipDangerousModePermissionPrompt: true, editorMode: "vim" });
  const [left, stayed] = [await box.converse("left", "--", BYPASS), await box.converse("stayed", "--", BYPASS)];
  const wiped = await typeAndTalk(box, "wiped", `claude ${BYPASS}`);
  await box.tmux("send-keys", "-t", left.pane, "BTab");
  await box.sees(left.pane, /-- INSERT -- \S+ (auto|manual) mode/);
  for (const { pid } of box.registered()) await box.kill(pid);
  await box.tmux("respawn-pane", "-k", "-t", wiped.pane);
  assert.match(await box.ok(["claude-restore"]), /wiped .*without bypass mode/);
  const isBypass = async ({ id }: { id: string }) => (await argumentsOf(box, id)).includes(BYPASS);
  assert.deepEqual([await isBypass(left), await isBypass(stayed), await isBypass(wiped)], [false, true, false]);
});

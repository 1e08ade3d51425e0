/** Programs that are too old, or newer than any tested. Each is a script that gives the real program's version line. */
import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { test } from "node:test";
import { OLDEST } from "../../lib/basics/versions.ts";
import { sandbox } from "../support/sandbox.ts";

const says = (version) => `case $1 in --version | -V) echo "${version}" ;; *) echo ran; exit 9 ;; esac`;
const wasRun = (calls) => calls().some((call) => !["--version", "-V"].includes(call));

test("a runtime that is too old is passed over for another, and the oldest that works is used", async () => {
  await using box = await sandbox();
  const cases = [
    ...["1.0.0", "1.2.23", "1.3.2"].map((version) => ["bun", version, false]),
    ...[OLDEST.bun, "1.3.14", "1.10.0", "2.0.0"].map((version) => ["bun", version, true]),
    ...["1.46.3", "2.7.14"].map((version) => ["deno", `deno ${version} (stable)`, false]),
    ...[OLDEST.deno, "2.10.0", "3.0.0", "10.0.0"].map((version) => ["deno", `deno ${version} (stable)`, true]),
  ];
  for (const [name, version, isUsed] of cases) {
    const runtime = box.write(`other/${name}`, `#!/bin/sh\n${says(version)}\n`, 0o755);
    const { stdout } = await box.run(["claude-launch", "--version"], { env: { CLAUDE_TMUX_RUNTIME: runtime } });
    assert.match(stdout, isUsed ? /^ran/ : /^claude-launch \d/, `${name} ${version}`);
  }
});

test("with only a runtime that is too old, a command refuses in one line", async () => {
  await using box = await sandbox();
  const real = box.env.CLAUDE_TMUX_RUNTIME;
  rmSync(box.path(`../bin/${basename(real, ".exe")}`));
  const calls = box.fake("bun", says("1.2.23"));
  // The copy must find no runtime in a place that the test cannot hide.
  const text = box.read(".local/bin/claude-launch").replace(/installed_with=[^;]*/, "installed_with=");
  box.write("copy", text.replace(/ \/(opt\/homebrew|usr\/local)\/bin\/(bun|deno)\b/g, ""), 0o755);
  const options = { env: { CLAUDE_TMUX_RUNTIME: undefined, PATH: box.path("../bin") }, code: 127 };
  assert.match(
    await box.fails(["./copy"], options),
    /^copy: needs Bun 1\.3\.3 .* Deno 2\.8 .*bin\/bun is too old\)\n$/,
  );
  assert.equal(wasRun(calls), false);
});

test("with an old fzf, the switcher is the numbered menu", async () => {
  await using box = await sandbox();
  await box.launch("app");
  const calls = box.fake("fzf", says("0.29 (devel)"));
  const terminal = await box.terminal("claude-tmux switch");
  await terminal.sees(/1\b.*app.*Go to which\?/s);
  assert.equal(wasRun(calls), false);
});

test("an old git, gh or tmux is refused in one line, before anything is changed", async () => {
  await using box = await sandbox();
  const cwd = box.mkdir("app");
  await box.ok(["git", "init", "-q"], { cwd });
  await box.ok(["git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "--allow-empty", "-qm", "a"], { cwd });
  await box.ok(["git", "remote", "add", "origin", "git@github.com:me/app.git"], { cwd });
  const gh = box.fake("gh", says("gh version 2.4.0+dfsg1 (2022-03-23 Ubuntu 2.4.0+dfsg1-2)"));
  const refusal = (name) =>
    new RegExp(`^[\\w-]+: .*Cannot use ${name} [\\d.]+: the kit needs ${OLDEST[name]} or later.*\\n$`);
  assert.match(await box.fails(["claude-backlog", "status", "me/app"], { cwd }), refusal("gh"));
  assert.equal(wasRun(gh), false);

  box.fake("git", '[ "$1" = --version ] && echo "git version 2.25.1" || exec /usr/bin/git "$@"');
  assert.match(await box.fails(["worktree-create", "one"], { cwd }), refusal("git"));
  assert.equal(existsSync(`${cwd}/.git/worktrees`), false);

  // git 2.30 leaves locks out of its list of worktrees.
  box.fake(
    "git",
    `case $* in --version) echo "git version 2.30.2" ;;
      *"worktree list"*) /usr/bin/git "$@" | grep -v ^locked ;; *) exec /usr/bin/git "$@" ;; esac`,
  );
  const path = (await box.ok(["worktree-create", "one"], { cwd })).trim();
  assert.match(await box.fails(["worktree-merge", "one"], { cwd }), /Cannot use git 2\.30\.2: a merge needs 2\.33/);
  await box.ok(["git", "worktree", "lock", "--reason=on a stick", path], { cwd });
  assert.match(await box.fails(["worktree-remove", "one"], { cwd }), /it is locked: on a stick/);

  box.fake("tmux", '[ "$1" = -V ] && echo "tmux 3.1c" && exit; echo "no server running" >&2; exit 1');
  assert.match(await box.fails(["claude-launch", "app", "--detach"]), /Cannot use tmux 3\.1: the kit needs 3\.2/);
});

test("doctor names each program that is too old, and only notes a newer Claude Code", async () => {
  await using box = await sandbox();
  box.replaceClaude(says("2.2.0 (Claude Code)"));
  const other = box.env.CLAUDE_TMUX_RUNTIME.includes("/bun") ? "deno" : "bun";
  const lines = { git: "git version 2.30.2", fzf: "0.29 (devel)", gh: "gh version 2.4.0", [other]: "1.2.23" };
  for (const [name, line] of Object.entries(lines)) box.fake(name, says(line));
  const findings = JSON.parse(await box.ok(["claude-kit", "doctor", "--json"])).filter(({ check }) =>
    check === "versions"
  );
  const warned = findings.filter(({ level }) => level === "warning").map(({ message }) => message.split(",")[0]);
  assert.deepEqual(warned, [
    "git 2.30.2 is older than 2.33",
    "fzf 0.29 is older than 0.38",
    "gh 2.4.0 is older than 2.23",
    `${other} 1.2.23 is older than ${OLDEST[other]}`,
  ]);
  assert.ok(
    findings.some(({ level, message }) => level === "ok" && /^claude 2\.2\.0, newer than .* tested/.test(message)),
  );
});

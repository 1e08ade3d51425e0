import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { test } from "node:test";
import { findProgram } from "../../lib/basics/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

/** What a timer gives a job, plus what keeps this one inside its sandbox. */
function timer(box, PATH) {
  return {
    bare: true,
    cwd: "/",
    env: { ...box.env, PATH, LANG: undefined, TERM: undefined, SHELL: undefined, CLAUDE_TMUX_RUNTIME: undefined },
  };
}

test("under a bare environment, overlapping runs start one Claude, and later ones are quiet", async () => {
  await using box = await sandbox();
  box.mkdir("café");
  const ensure = () => box.run([box.path(".local/bin/ensure-session"), "café", "main"], timer(box, "/usr/bin:/bin"));
  const runs = await Promise.all([ensure(), ensure(), ensure()]);
  const withoutWaits = (text: string) => text.replace(/^ensure-session: Waiting for .*\n/gm, "");
  assert.deepEqual(runs.map(({ code, stderr }) => [code, withoutWaits(stderr)]), [[0, ""], [0, ""], [0, ""]]);
  assert.deepEqual(runs.flatMap(({ stdout }) => stdout.split("\n")).filter(Boolean).sort(), [
    "café: started in claude-café:0.0",
    "main: started in claude-main:0.0",
  ]);
  assert.equal(box.registered().length, 2);
  assert.deepEqual(await ensure(), { code: 0, stdout: "", stderr: "" });
  assert.equal(box.api.turns.length, 0);
});

const cannotHide = !!findProgram(
  "tmux",
  "/opt/homebrew/bin:/usr/local/bin:/opt/local/bin:/home/linuxbrew/.linuxbrew/bin",
);

test("without tmux, every command fails loudly and changes no record", { skip: cannotHide }, async () => {
  await using box = await sandbox();
  const { id, pid } = await box.launch("app");
  await until("the hook has run", () => box.record(id).tracked);
  await box.kill(pid);
  rmSync(box.path(".local/state/claude-tmux/path"));
  const before = box.record(id);
  for (const [name, ...args] of [["ensure-session", "app"], ["claude-restore"], ["claude-tmux", "list"]]) {
    const error = await box.fails([box.path(`.local/bin/${name}`), ...args], timer(box, "/nowhere"));
    assert.match(error, /Cannot find tmux \(install it with ".* tmux"\)/);
  }
  assert.deepEqual(box.record(id), before);
});

test("a prompt arrives once, as the user's own, however many runs carry it", async () => {
  await using box = await sandbox();
  box.mkdir("app");
  const ensure = () => box.ok(["ensure-session", "app", "--prompt", "!touch ran; sort the backlog\\"]);
  assert.equal((await Promise.all([ensure(), ensure()])).join("").match(/prompt delivered/g)?.length, 1);
  assert.equal(await ensure(), "");
  await until("the model has it", () => box.api.turns.length);
  assert.equal(box.api.count("!touch ran; sort the backlog\\"), 1);
  // That prompt was an argument of the start. This one is pasted.
  await box.ok(["ensure-session", "app", "--prompt", "!touch pasted\\"]);
  await until("the model has it once", () => box.api.count("!touch pasted\\") === 1);
  assert.equal(box.api.count("Another Claude session"), 0);
  assert.deepEqual(readdirSync(box.path("app")), []);
});

test("a slash command from a file runs with all its lines, and an unknown one is an error", async () => {
  await using box = await sandbox();
  box.write("app/.claude/commands/errand.md", "Work through <$ARGUMENTS> now");
  const lines = ["one", "two", "", "three ".repeat(200).trim(), "four", "five"];
  const file = box.write("prompt.txt", `\ufeff\r\n/errand ${lines.join("\r\n")}\r\n`);
  assert.match(await box.ok(["ensure-session", "app", "--prompt-file", file]), /prompt delivered/);
  await until("the command has run", () => box.api.count("Work through <"));
  assert.equal(box.api.count(`Work through <${lines.join("\n")}> now`), 1);
  assert.match(await box.fails(["ensure-session", "app", "--prompt", "/nonesuch x"]), /Unknown command: \/nonesuch/);
});

test("a prompt is never typed into a dialog: it waits as an argument, or the next run delivers it", async () => {
  await using box = await sandbox();
  const command = ["ensure-session", box.mkdir("../untrusted"), "--prompt", "my errand"];
  const first = ["ensure-session", command[1], "--prompt", "my first task", "--timeout", "0.5"];
  assert.match(await box.ok(first), /prompt queued/);
  assert.match(await box.fails([...command, "--timeout", "0.5"]), /trust dialog; nothing was typed/);
  const { pane } = await box.row({ state: "waiting" });
  const waiting = box.ok(command);
  await box.trustFolder(pane);
  assert.match(await waiting, /prompt (delivered|queued)/);
  await until("the model has it once", () => box.api.count("my errand") === 1);
  assert.equal(box.api.count("my first task"), 1);
});

test("a timer backs off from a Claude that keeps failing, and claude-launch does not", async () => {
  await using box = await sandbox();
  box.mkdir("app");
  box.replaceClaude("echo try >> ~/tries; echo 'No such licence'; exit 1");
  for (let run = 0; run < 2; run++) {
    assert.match(await box.fails(["ensure-session", "app"]), /: Cannot start.*No such licence/);
  }
  assert.match(await box.fails(["ensure-session", "app"]), /Backing off for \d+ s.*No such licence/);
  assert.equal(box.read("tries"), "try\ntry\n");
  await box.fails(["claude-launch", "app"]);
  assert.equal(box.read("tries"), "try\ntry\ntry\n");
});

test("one missing project does not stop the others, and a bad prompt starts nothing", async () => {
  await using box = await sandbox();
  box.mkdir("app");
  assert.match(await box.fails(["ensure-session", "app", "--prompt-file", "absent"]), /Cannot read absent/);
  await box.fails(["ensure-session", "app", "--prompt", " "], { code: 2 });
  assert.deepEqual(await box.panes(), []);
  assert.match(await box.fails(["ensure-session", "gone", "app"]), /no directory ~\/gone/);
  assert.deepEqual(await box.panes(), ["claude-app:0.0"]);
});

test("a prompt that begins another conversation counts as delivered", async () => {
  await using box = await sandbox();
  const { id } = await box.converse("app");
  assert.equal(await box.ok(["ensure-session", "app", "--prompt", "/clear"]), "app: prompt delivered\n");
  assert.ok(!box.liveIds().includes(id));
});

test("--timeout takes a duration such as 5m, and anything else starts nothing", async () => {
  await using box = await sandbox();
  box.mkdir("app");
  const ensure = (prompt, timeout) => ["ensure-session", "app", "--prompt", prompt, "--timeout", timeout];
  assert.match(await box.fails(ensure("never", "5 parsecs"), { code: 2 }), /such as 5m, not "5 parsecs"/);
  assert.deepEqual(await box.panes(), []);
  assert.match(await box.ok(ensure("my errand", "5m")), /prompt delivered/);
  await until("the model has it once", () => box.api.count("my errand") === 1);
});

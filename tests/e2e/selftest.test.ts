import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { listDir, readText } from "../../lib/basics/files.ts";
import { program, ROOT } from "../support/programs.ts";
import { isAlive, sandbox, until } from "../support/sandbox.ts";

/** The limit is for a busy machine. No wait here reaches it. */
const SELFTEST = ["claude-kit", "selftest", "--timeout", "60"];
const NOTE = ".local/state/claude-tmux/selftest.json";

function scratchFolders(box) {
  return listDir(box.env.TMPDIR).filter((name) => name.startsWith("claude-selftest-"));
}

/** Each file of the home with the time of its last change, less the runtimes' own caches. */
function filesIn(box) {
  return readdirSync(box.home, { recursive: true, encoding: "utf8" })
    .filter((name) => !/^(\.cache|\.bun|Library)\//.test(name) && statSync(box.path(name)).isFile())
    .map((name) => `${name} ${statSync(box.path(name)).mtimeMs}`);
}

async function doctorSays(box) {
  const { stdout } = await box.run(["claude-kit", "doctor", "--json"]);
  const { level, message, cure } = JSON.parse(stdout).find(({ check }) => check === "selftest");
  return `${level}: ${message}; ${cure}`;
}

test("the selftest passes with only claude-kit installed, touches nothing, and doctor follows the version", async () => {
  await using box = await sandbox({ install: false });
  await box.ok([join(ROOT, "dist/claude-kit.js"), "install", "--yes", "--only", "claude-kit"]);
  assert.match(await doctorSays(box), /^ok: never run.*claude-kit selftest/);
  const pane = await box.shell("work", "new-session", "-s", "mine");
  const env = { TMUX: await box.tmux("display-message", "-p", "#{socket_path},#{pid},0"), TMUX_PANE: pane };
  const before = filesIn(box);

  const report = await box.ok(SELFTEST, { env });
  assert.match(report, /^kit .*, claude \d.*, tmux \d.*\n(✓ .*\n){12}12 held, in \d+ s/);
  assert.deepEqual(filesIn(box).filter((file) => !file.startsWith(NOTE)), before);
  assert.deepEqual([await box.panes(), await box.screen(pane)], [["mine:0.0"], "work$"]);
  assert.deepEqual([scratchFolders(box), box.api.turns], [[], []]);

  assert.match(await doctorSays(box), /^ok: passed on Claude Code/);
  box.write(NOTE, readFileSync(join(ROOT, "tests/samples/stored/selftest-1.json")));
  assert.match(await doctorSays(box), /^warning: Claude Code has changed from 2\.1\.200 to .*claude-kit selftest/);
});

test("on Claude Code 2.1.200 the selftest names the missing inbox", async () => {
  await using box = await sandbox({ claude: program("oldClaude") });
  const { code, stdout } = await box.run([...SELFTEST, "--json"]);
  const { ok, versions, assumptions } = JSON.parse(stdout);
  assert.deepEqual([code, ok, versions.claude], [1, false, "2.1.200"]);
  const notHeld = assumptions.filter(({ result }) => result !== "held");
  assert.deepEqual(notHeld.map(({ name, result, detail }) => [name, result, detail]), [
    ["inbox", "broke", "its entry has no messagingSocketPath"],
    ["message", "not tried", 'it needs "inbox"'],
  ]);
  assert.match(await doctorSays(box), /^warning: .*did not pass: inbox, message/);
});

test("an interrupted or killed selftest leaves no process, no folder and no note", async () => {
  await using box = await sandbox();
  for (const [signal, status] of [["SIGINT", 130], ["SIGKILL", null]]) {
    const running = box.run(["sh", "-c", 'echo $$ > pid; exec "$@"', "sh", ...SELFTEST]);
    const claude = await until("its Claude has registered", () => {
      const files = scratchFolders(box).flatMap((name) => listDir(join(box.env.TMPDIR, name, "home/.claude/sessions")));
      return parseInt(files.find((name) => name.endsWith(".json")) ?? "");
    });
    const socket = join(box.env.TMPDIR, scratchFolders(box)[0], "tmux");
    const server = Number(await box.tmux("-S", socket, "list-sessions", "-F", "#{pid}"));
    const { HOME, HTTPS_PROXY, ANTHROPIC_BASE_URL } = box.environment(claude);
    assert.deepEqual([HOME, HTTPS_PROXY], [join(socket, "../home"), ANTHROPIC_BASE_URL]);
    await box.kill(Number(readText(box.path("pid"))), signal);
    assert.equal((await running).code, status);
    await until("all is gone", () => !isAlive(claude) && !isAlive(server) && !scratchFolders(box).length);
  }
  assert.equal(box.read(NOTE), undefined);
});

test("the selftest reports a Claude that fails without its secrets, and refuses a wrapper that picks an account", async () => {
  await using box = await sandbox();
  box.replaceClaude(`echo "No licence in ${box.home}/acme/key for sk-ant-api03-abcdefghijklmnop"; exit 1`);
  const { code, stdout } = await box.run(SELFTEST);
  assert.equal(code, 1);
  assert.match(stdout, /✗ launch +starts .*\n.*No licence in …\/key for \[masked\][^]*1 broke, 11 not tried/);

  box.replaceClaude(`[ "$1" = --version ] || touch ${box.path("ran")}; CLAUDE_CONFIG_DIR=${box.path(".claude")} true`);
  assert.match(await box.fails(SELFTEST), /a script that sets CLAUDE_CONFIG_DIR/);
  assert.match(await box.fails(["claude-kit", "selftest-trials"]), /a part of "claude-kit selftest"/);
  assert.equal(box.read("ran"), undefined);
});

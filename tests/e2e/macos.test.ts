import assert from "node:assert/strict";
import * as fs from "node:fs";
import process from "node:process";
import { test } from "node:test";
import { findProgram } from "../../lib/basics/programs.ts";
import { LAUNCHCTL } from "../support/launchctl.ts";
import { sandbox, until } from "../support/sandbox.ts";

async function withPs() {
  const box = await sandbox();
  box.env.CLAUDE_TMUX_PROCESSES = "ps";
  return box;
}

/** Starts Claude as a user's shell would, and waits until its prompt has been answered. */
async function startByHand(box, name, ...args) {
  const where = ["-s", name, "-c", box.mkdir(name), "-P", "-F", "#{pane_pid}"];
  const pid = Number(await box.tmux("new-session", "-d", ...where, "claude", ...args));
  const { sessionId: id } = await until("it registers", () => box.registered().find((entry) => entry.pid === pid));
  await until("its prompt is answered", () => box.record(id)?.prompted);
  await box.row({ id, pid, state: "finished" });
  return id;
}

test("through ps, a prompt hides no Claude and is never an option, and a doubtful restriction is offered", async () => {
  await using box = await withPs();
  const settings = box.write("Application Support/s.json", {});
  const plain = await startByHand(box, "plain", "update it: why do mkdir -p and git push --force fail");
  const spaced = await startByHand(box, "spaced", "--settings", settings, "hello there");
  const limited = await startByHand(box, "limited", "--append-system-prompt", "never push", "hello");
  assert.match(box.record(plain).process.start, /^\w+ \w+ /);
  await box.killServer();

  const OFFER = /limited .* not started: it may have had --append-system-prompt/;
  assert.match((await box.run(["claude-restore"])).stdout, OFFER);
  assert.deepEqual(box.liveIds(), [plain, spaced].sort());
  const wordsOf = (id) => box.argv(box.registered().find(({ sessionId }) => sessionId === id).pid);
  assert.doesNotMatch(wordsOf(plain).join(" "), /update|-p\b|--force/);
  assert.deepEqual(wordsOf(spaced).slice(-2), ["--settings", settings]);
  await box.ok(["claude-launch", "limited", "--detach", "--", "--append-system-prompt", "never push"]);
  assert.ok(wordsOf(limited).includes("never push"));

  // The new server has the choice too, so it reaches the hooks. So does a job.
  assert.match(await box.tmux("show-environment", "-g"), /^CLAUDE_TMUX_PROCESSES=ps$/m);
  const units = await box.ok(["claude-kit", "service", "install", "keep", "--manager", "systemd", "--dry-run"]);
  assert.match(units, /^Environment=CLAUDE_TMUX_PROCESSES=ps$/m);
});

test("the wait for a start polls single processes, and the choice of ps reaches a server that lacks it (Linux only)", {
  skip: process.platform === "darwin",
}, async () => {
  await using box = await sandbox();
  delete box.env.CLAUDE_TMUX_PROCESSES;
  await box.tmux("new-session", "-d", "-c", box.mkdir("app"));
  const claude = fs.realpathSync(box.path("../bin/claude"));
  const calls = box.fake("ps", `exec ${findProgram("ps")} "$@"`);
  box.configure({
    command: ["sh", "-c", `: > ~/waiting; until [ -e ~/go ]; do sleep 0.1; done; exec ${claude} "$@"`, "sh"],
  });
  const launch = box.ok(["claude-launch", "app", "--detach"], { env: { CLAUDE_TMUX_PROCESSES: "ps" } });
  await until("the start waits", () => fs.existsSync(box.path("waiting")));
  const before = calls().length;
  await until("it has polled a few times", () => calls().length > before + 3);
  assert.deepEqual(calls().slice(before).filter((call) => !call.startsWith("-p ")), []);
  box.write("go", "");
  await launch;
  assert.equal(box.environment(box.registered()[0].pid).CLAUDE_TMUX_PROCESSES, "ps");
});

test("a Claude that macOS says is in a sandbox is not restored outside it", async () => {
  await using box = await withPs();
  box.fake("osascript", 'case "$*" in *sandbox_check*) echo 1 0 ;; esac');
  await startByHand(box, "app", "hello");
  await box.killServer();
  assert.match((await box.run(["claude-restore"])).stdout, /not started: it ran in a sandbox \(sandbox-exec\)/);
});

test("a refused folder is not called missing, and doctor and service install say what to grant", async () => {
  await using box = await sandbox();
  const dir = box.mkdir("Documents/app");
  box.configure({ roots: ["~/Documents"] });
  await box.ok(["claude-launch", "app", "--detach"]);
  const row = await box.row({ dir, state: "finished" });
  await box.say(row, "hello");
  const GRANT = /give Full Disk Access to your terminal, \S*tmux/;
  const access = async () => {
    const findings = JSON.parse((await box.run(["claude-kit", "doctor", "--json"])).stdout);
    return findings.filter(({ check }) => check === "access").map((one) => `${one.level}: ${one.message}`).join("\n");
  };

  box.fake("launchctl", LAUNCHCTL);
  const { stderr } = await box.run(["claude-kit", "service", "install", "restore", "--manager", "launchd"]);
  assert.match(stderr, /projects in ~\/Documents/);
  assert.match(stderr, GRANT);
  assert.match(await access(), /^warning: You have projects in ~\/Documents.*$/);

  // Only what the server starts has TMUX.
  const refuse = 'echo "ls: $3: Operation not permitted" >&2; exit 1';
  box.fake("ls", `[ -n "$TMUX" ] || exec ${findProgram("ls")} "$@"; ${refuse}`);
  box.fake("security", "exit 36");
  assert.match(await access(), /^fault: the tmux server is refused ~\/Documents.*\nwarning: the Keychain is locked/);

  await box.killServer();
  box.fake("ls", refuse);
  const restored = await box.run(["claude-restore"]);
  assert.deepEqual([restored.code, GRANT.test(restored.stdout)], [1, true]);
  assert.match(await box.fails(["claude-launch", "app", "--detach"]), /privacy protection refuses/);
  assert.deepEqual([box.liveIds(), box.record(row.id).ended.how], [[], "lost"]);

  fs.unlinkSync(box.path("../bin/ls"));
  fs.chmodSync(box.path("Documents"), 0);
  try {
    assert.match((await box.run(["claude-restore"])).stdout, /failed: you may not read/);
    assert.match(await box.fails(["claude-launch", "app", "--detach"]), /you may not read/);
    assert.equal((await box.list()).length, 1);
  } finally {
    fs.chmodSync(box.path("Documents"), 0o700);
  }

  box.replaceClaude("echo 'error: EPERM: operation not permitted, uv_cwd'; exit 1");
  assert.match((await box.run(["claude-restore"])).stdout, /refuses the folder to tmux/);
});

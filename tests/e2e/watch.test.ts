import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { makeRow } from "../../scripts/watch/row.ts";
import { formatState, parseState } from "../../scripts/watch/state-files.ts";
import { event, MANUAL } from "../support/events.ts";
import { seeded } from "../support/random.ts";
import { sandbox, until } from "../support/sandbox.ts";

const SESSIONS = ".claude-tmux/sessions";
const OLD_FILE =
  'TMUX_SESSION=main\nTMUX_WINDOW=2\nTMUX_PANE=0\nPROJECT=/path/to/old\nSTATE=running\nSUMMARY="Old work"\n' +
  "LAST_ACTIVITY=1234567890\nGIT_BRANCH=main\nPID=12345\n";

test("the Go program's settings alone keep state files, a log, and a record to restore from", async () => {
  await using box = await sandbox();
  const names = {
    SessionStart: "start",
    UserPromptSubmit: "prompt",
    Stop: "stop",
    Notification: "notification",
    SessionEnd: "session-end",
  };
  const entry = (name) => [{ hooks: [{ type: "command", command: `claude-tmux hook on-${name}` }] }];
  box.write(".claude/settings.json", {
    hooks: Object.fromEntries(Object.entries(names).map(([event, name]) => [event, entry(name)])),
  });
  const first = await box.converse("app");
  const { id, pid, pane } = await box.replace(first, "/clear");
  const file = () => box.read(`${SESSIONS}/${id}.state`);
  await box.type(pane, "MOCK_HOLD");
  await until("the hook says so", () => file().includes("STATE=running"));
  await until("the model has it", () => box.api.count("MOCK_HOLD"));
  box.api.release();
  await until("the hook says so", () => file().includes("STATE=finished"));
  assert.match(
    file(),
    new RegExp(`^TMUX_SESSION=claude-app\nTMUX_WINDOW=0\nTMUX_PANE=0\nPROJECT=${first.dir}\n.*\nPID=${pid}\n$`, "s"),
  );
  await until("the log has the turn", () => box.read(".claude-tmux/hook.log").includes(`on-stop: Stop ${id}`));
  assert.doesNotMatch(box.read(".claude-tmux/hook.log"), /Error/);

  assert.equal(await box.ok(["claude-tmux", "find-by-pid", `${pid}`]), `${id}\n`);
  assert.match(await box.fails(["claude-tmux", "find-by-pid", "1"]), /Cannot find a conversation/);
  assert.match(await box.ok(["claude-tmux", "register-current"], { env: { TMUX_PANE: pane } }), /^Registered app/);
  assert.match(await box.fails(["claude-tmux", "register-current"]), /Cannot find a Claude here/);
  assert.match(
    await box.ok(["claude-tmux", "list", "fzf"]),
    new RegExp(`^${id}\\|✓ finished\\|app\\|\\|.*\\|claude-app:0.0\n$`),
  );
  assert.match(await box.ok(["claude-tmux", "scan-processes"]), /^Found 1 running/);
  assert.match(await box.ok(["claude-tmux", "update-summaries"]), /^Read 1 title/);
  for (const command of ["install", "setup-hooks"]) {
    assert.equal(
      JSON.parse(await box.ok(["claude-tmux", command])).hooks.Stop[0].hooks[0].command,
      "claude-tmux hook on-stop",
    );
  }
  await box.killServer();
  await box.ok(["claude-restore"]);
  assert.deepEqual(box.liveIds(), [id]);
});

test("update and remove-dead tidy the list, and drop what could be restored only when told to", async () => {
  await using box = await sandbox();
  const { pid, id } = await box.converse("app");
  await box.kill(pid);
  box.write(`${SESSIONS}/old-one.state`, `\ufeff${OLD_FILE.replaceAll("\n", "\r\n")}`);
  assert.match(await box.ok(["claude-tmux", "list"]), /✗ dead +old +main:2.0 +old-one +main .* Old work\n/);
  assert.match(await box.ok(["claude-tmux", "remove-dead", "--force", "--dry-run"]), /Would remove 2/);
  assert.match(await box.ok(["claude-tmux", "update"]), /could still be restored:\n +app .*\nRemoved 1 .*kept 1/);
  assert.match(await box.ok(["claude-tmux", "remove-dead"]), /Removed 0/);
  assert.deepEqual((await box.list()).map((row) => row.id), [id]);
  assert.match(await box.ok(["claude-tmux", "remove-dead", "-f"]), /could still be restored.*Removed 1/s);
  assert.deepEqual([await box.list(), fs.readdirSync(box.path(SESSIONS)), !!box.transcriptPath(id)], [[], [], true]);
});

test("nothing in ~/.claude-tmux is followed, waited for or run", async () => {
  await using box = await sandbox();
  const { id } = await box.converse("app");
  const secret = box.write("private/secret.state", OLD_FILE);
  await until("the hooks are done", () => box.read(".claude-tmux/hook.log")?.includes("on-stop"));
  fs.symlinkSync(secret, box.path(`${SESSIONS}/link.state`));
  await box.ok(["mkfifo", `${SESSIONS}/pipe.state`]);
  await box.ok(["ln", "-sf", secret, `${SESSIONS}/${id}.state`]);
  box.write(`${SESSIONS}/planted.state`, `PROJECT=${box.mkdir("planted")}\nSTATE=dead\nSUMMARY=\x1b]0;x\x07\n`);
  assert.deepEqual((await box.list()).map(({ project }) => project), ["app", "planted"]);
  assert.ok(!(await box.ok(["claude-tmux", "list"])).includes("\x1b"));
  assert.match(await box.fails(["claude-tmux", "switch", "planted"]), /only its state file is left/);
  await box.ok(["sh", "-c", `mv ${SESSIONS} moved; ln -s ~/private ${SESSIONS}; claude-tmux update`]);
  assert.deepEqual([fs.readdirSync(box.path("private")), box.read("private/secret.state")], [
    ["secret.state"],
    OLD_FILE,
  ]);
});

test("a state file gives back any title, to us and to a shell", async () => {
  await using box = await sandbox({ install: false });
  const random = seeded(11);
  const titles = Array.from({ length: 100 }, () => random.text().replace(/\s+/g, " ").trim());
  const files = titles.map((title) => formatState(makeRow({ project: "p", status: "dead", title, dir: title })));
  assert.deepEqual(
    files.map((text) => parseState("id", text)).map(({ title, dir }) => [title, dir]),
    titles.map((title) => [title, title]),
  );
  const input = files.map((text) => `${text}printf '%s\\n' "$SUMMARY$PROJECT"\n`).join("");
  assert.equal(await box.ok(["sh"], { input }), titles.map((title) => `${title}${title}\n`).join(""));
});

test("wait returns at the state, times out with 124, and fails if Claude dies", async () => {
  await using box = await sandbox();
  const { pane, pid } = await box.converse("app", ...MANUAL);
  await box.type(pane, "MOCK_HOLD");
  assert.equal(await box.ok(["claude-tmux", "wait", "app", "--state", "Running"]), "running\n");
  assert.match(await box.fails(["claude-tmux", "wait", "app", "--timeout", "0.3"], { code: 124 }), /still running/);
  const waiting = box.ok(["claude-tmux", "wait", "app"]);
  box.api.release();
  assert.equal(await waiting, "finished\n");
  assert.match(await box.fails(["claude-tmux", "wait", "app", "--state", "over"], { code: 2 }), /not "over"/);
  assert.match(await box.fails(["claude-tmux", "wait", "apq"]), /did you mean "app"/);
  const failing = box.fails(["claude-tmux", "wait", "app", "--state", "waiting"]);
  await box.kill(pid);
  assert.match(await failing, /is dead/);
});

test("--timeout takes a duration or a number of seconds, and nothing else", async () => {
  await using box = await sandbox();
  await box.converse("app");
  assert.equal(await box.ok(["claude-tmux", "wait", "app", "--timeout", "5m"]), "finished\n");
  const neverComes = ["claude-tmux", "wait", "--state", "running", "--timeout", "0.005m", "--", "app"];
  assert.match(await box.fails(neverComes, { code: 124 }), /still finished after 0.3 s/);
  // 30 days are more than a timer can hold.
  for (const timeout of ["1h30m", "30d"]) {
    assert.match(await box.ok(["claude-tmux", "generate-summaries", "-f", "--timeout", timeout]), /^Summarised 1/);
  }
  for (const words of [["wait", "app"], ["generate-summaries"]]) {
    assert.match(await box.fails(["claude-tmux", ...words, "--timeout", "soon"], { code: 2 }), /such as 5m/);
  }
});

test("the help, completion and hints leave out the plumbing, which still works", async () => {
  await using box = await sandbox();
  const { id } = await box.converse("app");
  const offered = (await box.ok(["claude-tmux", "--complete", ""])).trim().split("\n");
  const help = await box.ok(["claude-tmux", "--help"]);
  assert.deepEqual(offered.filter((name) => !help.includes(name)), []);
  for (const name of ["hook", "feed", "preview", "step", "scan-containers"]) {
    assert.ok(!offered.includes(name) && !help.includes(`  ${name} `), name);
  }
  assert.doesNotMatch(await box.fails(["claude-tmux", "previw"], { code: 2 }), /did you mean/);

  assert.match(await box.ok(["claude-tmux", "feed", "100"]), new RegExp(`^${id}\t.*• unseen`));
  assert.match(await box.ok(["claude-tmux", "preview", id]), /Noted/);
  assert.doesNotMatch((await box.run(["claude-tmux", "step", "update"], { input: "n\n" })).stderr, /Found/);
  assert.match((await box.run(["claude-tmux", "step", "update"], { input: "y\n" })).stderr, /\] Found 1 running/);
  for (const words of [["scan-containers"], ["hook"], ["hook", "on-nothing", "more", "words"]]) {
    assert.equal(await box.ok(["claude-tmux", ...words]), "");
  }
});

test("a hook refuses 300 MB of input without reading it all, logs the limit, and exits 0", async () => {
  await using box = await sandbox();
  const hooks = {
    "claude-tmux hook on-prompt": "",
    ".claude/hooks/session-track": "",
    ".claude/hooks/session-events": "",
    ".claude/hooks/status-line": "ctx -\n",
  };
  for (const [hook, stdout] of Object.entries(hooks)) {
    const command = `{ head -c 300000000 /dev/zero 2>/dev/null; echo $? > writer-status; } | ${hook}`;
    assert.deepEqual(await box.run(["sh", "-c", command], { env: { NO_COLOR: "1" } }), { stdout, stderr: "", code: 0 });
    assert.notEqual(box.read("writer-status"), "0\n", `${hook} read all of its input`);
  }
  assert.equal(box.read(".claude-tmux/hook.log").match(/over the limit of 16 MB/g).length, Object.keys(hooks).length);
});

test("a damaged note is reported and set aside, a newer one is never changed, and neither hides a row", async () => {
  await using box = await sandbox();
  box.write(".claude/settings.json", {});
  const { id } = await box.converse("app");
  const note = `.local/state/claude-tmux/notes/${id}.json`;
  const input = event("UserPromptSubmit", { session_id: id, cwd: box.path("app") });
  const cases = [['{"version": 2}', /newer claude-tmux-kit/], ['{"turn": 7}', /it is damaged/]];
  for (const [text, problem] of cases) {
    box.write(note, text);
    const { stdout, stderr } = await box.run(["claude-tmux", "list"]);
    assert.match(stdout, /finished +app/);
    assert.match(stderr, problem);
    await box.ok(["claude-tmux", "hook", "on-prompt"], { input });
    assert.equal(box.read(`${note}.damaged`) ?? box.read(note), text);
  }
  assert.equal(JSON.parse(box.read(note)).turn.status, "busy");
  assert.match(box.read(".claude-tmux/hook.log"), /newer claude-tmux-kit.*was damaged, and is kept/s);
});

test("notify-session --wait prints the reply to its own message, or exits 3 with the reason", async () => {
  await using box = await sandbox();
  const { pane } = await box.launch("app");
  assert.equal(await box.ok(["notify-session", "app", "MOCK_SAY the first", "--wait"]), "the first\n");
  assert.equal(await box.ok(["notify-session", "app", "MOCK_SAY pasted", "--wait", "--as-user"]), "pasted\n");

  await box.type(pane, "MOCK_HOLD MOCK_SAY another turn's");
  await until("it is busy", () => box.api.count("MOCK_HOLD"));
  const queued = box.ok(["notify-session", "app", "MOCK_SAY its own", "--wait", "--json"]);
  await until(
    "it is queued",
    async () => /its own.*Claude's own queue/.test(await box.ok(["notify-session", "--pending"])),
  );
  box.api.release();
  assert.deepEqual(JSON.parse(await queued).map(({ status, reply }) => [status, reply]), [["queued", "its own"]]);

  assert.match(
    await box.fails(["notify-session", "app", "MOCK_ERROR 500", "--wait"], { code: 3 }),
    /turn failed \(server error/,
  );
  assert.match(
    await box.fails(["notify-session", "app", "MOCK_HOLD", "--wait", "--timeout", "1"], { code: 3 }),
    /none came in 1 s/,
  );
});

test("wait follows a turn into the background, where goto-waiting can still reach it", async () => {
  await using box = await sandbox();
  const { pane } = await box.converse("app", ...MANUAL);
  await box.type(pane, "MOCK_HOLD");
  await until("the turn runs", () => box.api.count("MOCK_HOLD"));
  let isOver = false;
  const waiting = box.ok(["claude-tmux", "wait", "app", "--state", "finished"]).then(() => isOver = true);
  try {
    await box.tmux("send-keys", "-t", pane, "Left");
    await until(
      "it goes on",
      async () =>
        (await box.list()).some(({ job, state }) => job && state === "running") && box.api.count("MOCK_HOLD") > 1,
    );
    assert.equal(isOver, false);
    box.api.release();
    await waiting;

    await box.shell("", "new-session", "-s", "home");
    await box.tmux("kill-pane", "-t", pane);
    const { id } = await box.row({ pane: null, state: "finished" });
    await box.ok(["notify-session", id, "MOCK_BASH touch x"]);
    await box.row({ id, state: "waiting" });
    const terminal = await box.terminal("tmux attach -t home");
    await until("it is attached", () => box.tmux("list-clients"));
    await box.ok(["tmux", "run-shell", "claude-tmux goto-waiting"]);
    await terminal.sees(/Do you want to proceed/);
    await box.row({ id, address: "home:1.0" });
  } finally {
    await box.run(["claude", "daemon", "stop", "--any"]);
  }
});

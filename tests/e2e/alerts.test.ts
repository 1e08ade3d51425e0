import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { MANUAL, question } from "../support/events.ts";
import { ROOT } from "../support/programs.ts";
import { sandbox, until } from "../support/sandbox.ts";

const COMMAND = 'printf "%s|%s\\n" "$CLAUDE_TMUX_STATE" "$1" >> ~/alerts';
const alerts = (box) => (box.read("alerts") ?? "").split("\n").filter(Boolean);

/** Waits until the hook has run that many times, and nothing that it started is left but the watcher of the turn. */
async function settled(box, event, times) {
  await until(`${event} is logged`, () => box.read(".claude-tmux/hook.log").split(`: ${event} `).length > times);
  const isWatcher = (line) => line.endsWith("deliver-notifications");
  await until("no hook runs", async () => (await box.kitProcesses()).every(isWatcher));
}

/** Attaches a client whose terminal goes by that name. */
async function attach(box, session, term = "xterm-256color") {
  // Some builds of ncurses name the folder by the letter's code.
  const terminfo =
    `mkdir -p ~/.terminfo/x; ln -sfn x ~/.terminfo/78; infocmp xterm-256color | sed 's/^xterm-256color|/${term}|/' | tic -o ~/.terminfo -`;
  const terminal = await box.terminal(`${terminfo}; TERM=${term} tmux attach -t ${session}`);
  await until(
    "it is attached",
    async () => (await box.tmux("list-clients", "-F", "#{client_termname}")).includes(term),
  );
  return terminal;
}

test("a wait in another session reaches each terminal in its own way, once, and its text stays text", async () => {
  await using box = await sandbox();
  box.configure({ alerts: { command: COMMAND } });
  const { pane } = await box.converse("app", ...MANUAL);
  await box.shell("", "new-session", "-s", "elsewhere");
  const terminals = [];
  for (const term of ["xterm-256color", "xterm-kitty", "xterm-ghostty"]) {
    terminals.push(await attach(box, "elsewhere", term));
  }
  await box.type(pane, question("#(touch ~/ran) $(touch ~/ran) #[fg=red]%H \x1b]0;t\x07;?"));
  const body = "question: #(touch ~/ran) $(touch ~/ran) #[fg=red]%H  ]0;t ;?";
  // tmux 3.2 can show a message only to the latest client of a session.
  const told = (await box.tmux("-V")).startsWith("tmux 3.2") ? terminals[2] : terminals[0];
  await told.sees(/Claude: app is waiting: question: #\(touch ~\/ran\) \$\(touch ~\/ran\) # \[fg=red\]%H/);
  await settled(box, "Notification", 1);
  await box.ok(["claude-tmux", "deliver-notifications"]);
  const sequences = [
    `\x1b]9;Claude: app is waiting: ${body}\x07`,
    `:d=1:p=body;${body}\x1b\\`,
    `\x1b]777;notify;Claude: app is waiting;${body}\x1b\\`,
  ];
  assert.deepEqual(terminals.map(({ raw }, index) => raw().split(sequences[index]).length - 1), [1, 1, 1]);
  assert.deepEqual([alerts(box), box.read("ran")], [[`waiting|Claude: app is waiting: ${body}`], undefined]);
});

test("someone who is looking is not told; from a hidden window they are, also on the desktop", async () => {
  await using box = await sandbox();
  box.configure({ alerts: { command: COMMAND } });
  box.env.DISPLAY = ":none";
  const desktop = box.fake("notify-send");
  const { pane } = await box.converse("app", ...MANUAL);
  const terminal = await attach(box, "claude-app");
  await box.type(pane, "MOCK_BASH touch one");
  await settled(box, "PermissionRequest", 1);
  await box.tmux("send-keys", "-t", pane, "Escape");
  await box.row({ state: "finished" });
  assert.deepEqual(alerts(box), []);

  await box.tmux("new-window", "-t", "claude-app");
  await box.type(pane, "MOCK_BASH touch '<two>'");
  await terminal.sees(/app is waiting: permission: Bash touch '<two>'/);
  await settled(box, "PermissionRequest", 2);
  assert.deepEqual(desktop(), ["--app-name=Claude -- Claude: app is waiting permission: Bash touch '&lt;two&gt;'"]);
  assert.equal(alerts(box).length, 1);
});

test("a long turn and a failed one are announced; a short one, and one with a prompt queued behind it, are not", async () => {
  await using box = await sandbox();
  box.configure({ alerts: { command: COMMAND, longTurnSeconds: 3 } });
  const { pane } = await box.converse("app");
  await settled(box, "Stop", 1);
  assert.deepEqual(alerts(box), []);

  await box.type(pane, "MOCK_HOLD");
  const { since } = await box.row({ state: "running" });
  await until("the turn is long", () => Date.now() - since > 3500);
  await box.type(pane, "and then this");
  await box.sees(pane, /queued message/);
  // The prompt's hook learns from the registry that a turn is under way, so it must run before that turn ends.
  await settled(box, "UserPromptSubmit", 3);
  box.api.release();
  await settled(box, "Stop", 3);
  assert.deepEqual(alerts(box), ["finished|Claude: app has finished: A mock title"]);

  await box.type(pane, "MOCK_ERROR 429");
  await settled(box, "StopFailure", 1);
  assert.match(alerts(box).slice(1).join("\n"), /^finished\|Claude: app has stopped: rate limit: .*429$/);
});

test("with no hook, deliver-notifications tells of a wait, once", async () => {
  await using box = await sandbox();
  box.configure({ alerts: { command: COMMAND } });
  await box.ok(["git", "init", "-q", box.mkdir("new")]);
  await box.ok(["claude-launch", "new", "--detach"]);
  await Promise.all([1, 2, 3].map(() => box.ok(["claude-tmux", "deliver-notifications"])));
  assert.deepEqual(alerts(box), ["waiting|Claude: new is waiting: trust dialog"]);
});

test("an alert names the account as the list does", async () => {
  await using box = await sandbox({ install: false });
  box.write("second/.claude.json", box.onboarded());
  box.configure({ accounts: { work: "~/second" }, alerts: { command: COMMAND, longTurnSeconds: 0 } });
  await box.ok([join(ROOT, "dist/claude-kit.js"), "install", "--yes"]);
  const { pane } = await box.launch("app", "--account", "work");
  await box.type(pane, "hello there");
  await until("the alert is sent", () => alerts(box).length);
  assert.match(alerts(box)[0], /Claude: app \[work\] has finished/);
});

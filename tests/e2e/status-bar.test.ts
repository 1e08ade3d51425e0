import assert from "node:assert/strict";
import process from "node:process";
import { test } from "node:test";
import { sandbox, until } from "../support/sandbox.ts";

const SCRIPT = ".local/state/claude-tmux/count.sh";

/** What the command repeats with no runtime, and what bash, the /bin/sh of macOS, does. `null` asks for a new look. */
async function repeated(box) {
  const env = { CLAUDE_TMUX_RUNTIME: box.write("no-runtime", "#!/bin/sh\nexit 9\n", 0o755) };
  const command = await box.run(["claude-tmux", "count"], { env });
  if (command.code !== 0) assert.deepEqual([command.code, command.stdout], [9, ""]);
  const bash = await box.run(["bash", "--posix", SCRIPT]);
  if (bash.code !== 0) assert.equal(bash.stdout, "");
  return [command, bash].map(({ code, stdout }) => code === 0 ? stdout : null);
}

/** Waits until that count is repeated. The files are made to look old, which spares the wait for them to settle. */
function settled(box, line) {
  return until(`"${line}" is repeated`, async () => {
    // Without -c, a lock folder that a hook has just renamed would come back as a file.
    await box.run(["sh", "-c", "find .claude/sessions .claude-tmux .local .config -exec touch -ct 202601010000 {} +"]);
    const counts = [await box.ok(["claude-tmux", "count"]), ...await repeated(box)];
    return counts.every((count) => count === `${line}\n`);
  });
}

test("the count is repeated with no runtime until anything that it rests on changes", async () => {
  await using box = await sandbox();
  const [app, other] = [await box.converse("app"), await box.converse("it's")];
  const shell = await box.shell("", "new-session", "-s", "a'b $c é");
  const changes = [
    ["a mark is taken off", () => box.ok(["claude-tmux", "seen", "app"]), "•1"],
    ["a pane comes", () => box.tmux("split-window", "-dt", shell), "•1"],
    ["a config file comes", () => box.configure({}), "•1"],
    ["a draft is typed", () => box.draft(other.pane, "half a thought"), "•1"],
    ["a turn begins", () => box.type(app.pane, "MOCK_HOLD"), "•1 ▶1"],
    ["a Claude is killed", () => box.kill(app.pid), "•1 ✗1"],
  ];
  await settled(box, "•2");
  for (const [what, change, line] of changes) {
    await change();
    if (what === "a turn begins") await box.sees(app.pane, /esc to interrupt/);
    assert.deepEqual(await repeated(box), [null, null], what);
    await settled(box, line);
  }
  assert.match(box.read(`.local/state/claude-tmux/drafts/${other.id}.json`), /half a thought/);
});

test("a count is not repeated for another server, a stopped server, or after a minute", async () => {
  await using box = await sandbox();
  await box.shell("", "new-session", "-s", "one");
  await settled(box, "");
  const run = (env) => box.run(["/bin/sh", SCRIPT], { env });
  const noOutput = ({ code, stdout }) => assert.deepEqual([code !== 0, stdout], [true, ""]);
  noOutput(await run({ TMUX_TMPDIR: box.mkdir("elsewhere") }));
  for (const seconds of [61, -61]) {
    box.write("clock/date", `#!/bin/sh\necho ${Math.floor(Date.now() / 1000) + seconds}\n`, 0o755);
    noOutput(await run({ PATH: `${box.path("clock")}:${box.env.PATH}` }));
  }
  const server = Number(await box.tmux("display", "-p", "#{pid}"));
  process.kill(server, "SIGSTOP");
  try {
    noOutput(await box.run(["sh", "-c", `/bin/sh ${box.path(SCRIPT)} 2>/dev/null`]));
    const isWaiting = async () => (await box.ok(["ps", "-A", "-ww", "-o", "args="])).includes(box.path(SCRIPT));
    await until("nothing waits to signal the timer", async () => !await isWaiting());
  } finally {
    process.kill(server, "SIGCONT");
  }
  await settled(box, "");
});

/** What changes around a conversation while it runs: its folder, its directories, its account, its team, its disk. */
import assert from "node:assert/strict";
import { cpSync, existsSync, readdirSync, renameSync, rmSync, utimesSync } from "node:fs";
import { test } from "node:test";
import { DAY_MS } from "../../lib/rules/duration.ts";
import { type Sandbox, sandbox, until } from "../support/sandbox.ts";

const STATE = ".local/state/claude-tmux";

async function directoryAfterRestore(box: Sandbox, id: string) {
  await box.ok(["claude-restore"]);
  return box.registered().find(({ sessionId }) => sessionId === id)?.cwd;
}

test("a conversation comes back in the folder of its last /cd, with the directory that was added", async () => {
  await using box = await sandbox();
  const [other, extra] = [box.mkdir("other one"), box.mkdir("extra")];
  const row = await box.converse("api");
  await box.type(row.pane, `/add-dir ${extra}`);
  await box.sees(row.pane, /Yes, for this session/);
  await box.tmux("send-keys", "-t", row.pane, "Enter");
  await until("it is added", () => box.transcript(row.id).includes("as a working directory"));
  await box.type(row.pane, `/cd ${other}`);
  await until("it has moved", () => box.transcript(row.id).includes("Moved to"));
  await box.killServer();
  assert.equal(await directoryAfterRestore(box, row.id), other);
  const { pid, pane } = await box.row({ id: row.id, state: "finished" });
  assert.deepEqual(box.argv(pid).slice(-2), ["--add-dir", extra]);

  await box.type(pane, `/cd ${extra}`);
  await box.row({ id: row.id, dir: extra, project: "extra" });
  const cleared = await box.replace({ pane, id: row.id }, "/clear");
  await box.killServer();
  assert.equal(await directoryAfterRestore(box, cleared.id), extra);
});

test("a renamed folder is followed while Claude runs, at a restore, by the keeper, and at a launch there", async () => {
  await using box = await sandbox();
  const { id } = await box.converse("draft");
  await box.ok(["claude-keep", "add", "draft"]);
  renameSync(box.path("draft"), box.path("final"));
  await box.row({ id, project: "final" });
  await box.killServer();
  await box.ok(["claude-keep", "restore"]);
  assert.equal(box.registered()[0].cwd, box.path("final"));

  await box.killServer();
  renameSync(box.path("final"), box.path("last"));
  assert.equal(await directoryAfterRestore(box, id), box.path("last"));

  await box.exit(await box.row({ id, state: "finished" }));
  renameSync(box.path("last"), `${box.mkdir("deep/down")}/there`);
  assert.equal((await box.launch("deep/down/there")).id, id);
});

test("after a move that cannot be proved, a launch offers the old conversation, and move --dir brings it", async () => {
  await using box = await sandbox();
  const row = await box.converse("old/site");
  await box.killServer();
  cpSync(box.path("old/site"), box.path("site"), { recursive: true });
  rmSync(box.path("old"), { recursive: true });
  assert.match(await box.ok(["claude-restore"]), /cannot reach .*claude-tmux move/);
  assert.match((await box.run(["claude-launch", "site", "--dry-run"])).stderr, /old\/site is gone.*claude-tmux move/);
  await box.ok(["claude-tmux", "move", row.id, "--dir", "site"]);
  assert.equal((await box.launch("site")).id, row.id);
  await box.sees((await box.row({ id: row.id })).pane, /hello there/);
});

test("move --account copies a running conversation with its subagents, resumes it there, and keeps the original", async () => {
  await using box = await sandbox();
  const account = box.mkdir(".claude-work");
  box.write(".claude-work/.claude.json", box.onboarded());
  box.configure({ accounts: { work: account, absent: "~/.claude-absent" } });
  await box.ok(["claude-kit", "install", "--yes"]);
  rmSync(box.path(".claude-absent"), { recursive: true, force: true });
  const row = await box.converse("api");
  const original = box.transcriptPath(row.id) ?? "";
  const subagent = original.replace(".jsonl", "/subagents/agent-1.jsonl").slice(box.home.length + 1);
  box.write(subagent, "{}\n");
  assert.match(await box.fails(["claude-tmux", "move", "api", "--account", "absent"]), /log in first/);
  await box.tmux("send-keys", "-t", row.pane, "-l", "half a thought");
  await box.sees(row.pane, /half a thought/);
  assert.match(await box.fails(["claude-tmux", "move", "api", "--account", "work"]), /Cannot move "api": its Claude/);
  await box.tmux("send-keys", "-t", row.pane, "C-u");
  await until("the box is empty", async () => !(await box.screen(row.pane)).includes("half a thought"));

  assert.match(
    await box.ok(["claude-tmux", "move", "api", "--account", "work"]),
    /now on the account work\n.*restored/,
  );
  const moved = await box.row({ id: row.id, account, state: "finished" });
  await box.sees(moved.pane, /hello there/);
  assert.ok(existsSync(original));
  assert.equal(box.read(subagent.replace(".claude/", ".claude-work/")), "{}\n");
  await box.exit(moved);
  assert.equal((await box.launch("api")).account, account);
});

test("a team's teammates belong to their lead, and get its key", async () => {
  await using box = await sandbox();
  box.configure({ env: { CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: "1" } });
  box.addSettings({ teammateMode: "tmux" });
  const lead = await box.converse("api", "--", "--permission-mode", "manual");
  const call = { description: "d", prompt: "work for the team", name: "bob", subagent_type: "general-purpose" };
  await box.type(lead.pane, `MOCK_TOOL Agent ${JSON.stringify(call)}`);
  const teammate = await until(
    "there is a teammate",
    async () => (await box.panes("#{pane_id}")).find((pane) => pane !== lead.pane),
  );
  const folder = (box.transcriptPath(lead.id) ?? "").replace(/\/[^/]*$/, "");
  const repliesOfOthers = async () =>
    (await box.run(["grep", "-l", `--exclude=${lead.id}*`, '"type":"assistant"', ...readdirSync(folder)], {
      cwd: folder,
    })).stdout;
  await until("the teammate has an answer", repliesOfOthers);
  assert.doesNotMatch(await box.screen(teammate), /login/i);
  assert.deepEqual((await box.list()).map(({ id }) => id), [lead.id]);
  const { stdout } = await box.run(["claude-tmux", "sleep", "api"]);
  assert.match(stdout, /left awake: it (is busy|has a subagent, a teammate)/);
  await box.ok(["claude-snapshot", "save"]);
  assert.equal((await box.run(["grep", "-r", "lead-verify-key", STATE, ".cache"])).stdout, "");
  await box.killServer();
  assert.equal((await box.launch("api")).id, lead.id);
});

test("lost and kept conversations outlive Claude Code's clean-up, and excluded or closed ones do not", async () => {
  await using box = await sandbox();
  box.configure({ history: { exclude: ["private"] } });
  const [lost, kept, excluded, closed] = [
    await box.converse("lost"),
    await box.converse("kept"),
    await box.converse("private"),
    await box.converse("closed"),
  ];
  await box.ok(["claude-keep", "add", "kept"]);
  for (const row of [kept, closed]) await box.exit(row);
  await until("the last reply is recorded", () => box.record(excluded.id)?.prompted);
  for (const { pid } of [lost, excluded]) await box.kill(pid);
  const longAgo = new Date(Date.now() - 40 * DAY_MS);
  const all = [lost, kept, excluded, closed];
  for (const { id } of all) utimesSync(box.transcriptPath(id) ?? "", longAgo, longAgo);
  rmSync(box.path(".claude/.last-cleanup"), { force: true });
  const cleaner = box.ok(["claude", "-p", "MOCK_HOLD"]);
  await until("Claude Code has cleaned up", () => all.every(({ id }) => !box.transcriptPath(id)));
  box.api.release();
  await cleaner;

  assert.match(await box.ok(["claude-restore"]), /private .*its transcript is gone/);
  await box.ok(["claude-keep", "restore"]);
  for (const { id } of [lost, kept]) await box.sees((await box.row({ id, state: "finished" })).pane, /hello there/);
  assert.deepEqual(readdirSync(box.path(`${STATE}/transcripts`)).sort(), [lost.id, kept.id].sort());
  await box.ok(["claude-recall", "--forget", lost.id]);
  assert.deepEqual(readdirSync(box.path(`${STATE}/transcripts`)), [kept.id]);
});

test("a /clear that could not be recorded is caught up with at the next prompt", async () => {
  await using box = await sandbox();
  const first = await box.converse("api", "--", "--model", "sonnet");
  await until("the reply is recorded", () => box.record(first.id)?.prompted);
  await box.ok(["chmod", "500", `${STATE}/conversations`]);
  await box.type(first.pane, "/clear");
  await until(
    "the hook has said so twice",
    () => box.read(".claude-tmux/hook.log")?.match(/session-track: /g)?.length === 2,
  );
  await box.ok(["chmod", "700", `${STATE}/conversations`]);
  const [id] = box.liveIds();
  await box.say({ pane: first.pane, id }, "second");
  await box.killServer();
  await box.ok(["claude-restore"]);
  assert.deepEqual(box.liveIds(), [id]);
  assert.equal(box.record(id)?.project, "api");
});

test("old records with nothing left are dropped, and older closed ones stay known though a count does not read them", async () => {
  await using box = await sandbox();
  const row = await box.converse("api");
  await box.exit(row);
  await until("it is closed", () => box.record(row.id)?.ended);
  const write = (id: string, ended: object) =>
    box.write(`${STATE}/conversations/${id}.json`, {
      version: 1,
      id,
      dir: `/gone/${id}`,
      options: [],
      activeAt: 0,
      seenAt: 0,
      prompted: true,
      ended,
    });
  for (let n = 0; n < 20; n++) write(`ancient-${n}`, { how: n % 2 ? "lost" : "closed", at: Date.now() - 400 * DAY_MS });
  for (let n = 0; n < 300; n++) write(`later-${n}`, { how: "closed", at: Date.now() + 1 });
  await box.ok(["claude-tmux", "remove-dead", "--force"]);
  const names = readdirSync(box.path(`${STATE}/conversations`), { recursive: true }).join(" ");
  assert.doesNotMatch(names, /ancient/);
  assert.match(names, new RegExp(`closed/${row.id}`));
  assert.deepEqual(await box.list(), []);
  assert.equal((await box.launch("api")).id, row.id);
  assert.equal(box.record(row.id)?.ended, undefined);
});

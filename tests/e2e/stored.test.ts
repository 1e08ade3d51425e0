import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { shortHash } from "../../lib/rules/text.ts";
import { project } from "../support/backlog.ts";
import { ROOT } from "../support/programs.ts";
import { sandbox } from "../support/sandbox.ts";

const STATE = ".local/state/claude-tmux";

/** Puts a sample in the sandbox, with the sandbox's home and commit in it. */
const putter = (box, commit = "") => (name, path) =>
  box.write(
    path,
    readFileSync(join(ROOT, "tests/samples/stored", name), "utf8").replaceAll("/home/user", box.home)
      .replace(/"[\da-f]{40}"/g, `"${commit}"`),
  );

test("the hash in the names of stored files stays the same", () => {
  assert.equal(shortHash("foobar"), "bf9cf968");
});

test("the first pending message opens whole", async () => {
  await using box = await sandbox();
  putter(box)("mail-1.json", `${STATE}/mail/1.e8181b3c-6be1-4158-85b3-6c5b7c829985.f02f4cfd.json`);
  const [{ from, to, text, messageId }] = JSON.parse(await box.ok(["notify-session", "--log", "--json"]));
  assert.deepEqual([from, to, text, messageId], ["web", "app", "The API has moved", "f02f4cfd"]);
});

test("the first backlog, claim and outcomes open whole", async () => {
  await using box = await sandbox();
  const { sh, cb, next, source } = await project(box, "- [x] one\n- [ ] two\n- [ ] three\n");
  const put = putter(box, await sh("git rev-parse HEAD"));
  const folder = `${STATE}/backlogs/backlog_md-${shortHash(source)}`;
  put("backlog-1.json", `${folder}/backlog.json`);
  put("claim-1.json", `${folder}/claims/76aac0d9.json`);
  put("outcomes-1.jsonl", `${folder}/outcomes.jsonl`);
  assert.match(await cb("status"), /done +one +it needed no commit/);
  const { text, stage, attempt, note, dir } = await next("--continue");
  assert.deepEqual([text, stage, attempt, note, dir], ["two", "test", 2, "a note", box.path("app")]);
  await cb("done");
  assert.equal((await next("--continue")).reason, "it has had its 2 items");
});

test("the first worktree record, and the first worktree that --force saved, open whole", async () => {
  await using box = await sandbox();
  const { sh, list, tree } = await project(box, "");
  const put = putter(box, await sh("git rev-parse HEAD"));
  await sh(`git worktree add -q ${tree("fix")}; echo A=2 > ${tree("fix")}/.env`);
  put("worktree-1.json", `${STATE}/worktrees/${shortHash(tree("fix"))}${shortHash(`${tree("fix")}/`)}.json`);
  assert.equal((await list())[0].port, 20056);
  assert.match(await box.fails(["worktree-remove", tree("fix")]), /changed copy: \.env/);

  const saved = box.mkdir("app__worktrees/.removed/fix");
  await sh(`mv ${tree("fix")} ${saved}/files; mv .git/worktrees/fix ${saved}/git; rm -r ~/${STATE}/worktrees`);
  put("removed-1.json", "app__worktrees/.removed/fix/saved.json");
  await sh(`worktree-remove --undo ${saved}`);
  assert.deepEqual([await sh("cat .env; git branch --show-current", "fix"), (await list())[0].port], [
    "A=2\nfix",
    20056,
  ]);
});

test("the first export is searched, and the first edits are taken back", async () => {
  await using box = await sandbox({ install: false });
  const put = putter(box);
  const id = "09cdb75f-d242-42ad-9f1e-274ab588f21c";
  put("export-1.md", `.claude/History/api/2026-12-26_${id}.md`);
  const [hit] = JSON.parse(await box.ok([join(ROOT, "dist/claude-recall.js"), "zeppelin", "--json"]));
  assert.deepEqual([hit.id, hit.project, hit.title], [id, "api", "A mock title"]);

  put("edits-1.json", `${STATE}/edits/${shortHash(box.path(".claude"))}.json`);
  box.addSettings({
    statusLine: { type: "command", command: box.path(".claude/hooks/status-line"), refreshInterval: 5 },
    hooks: {
      PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: "/usr/local/bin/rtk hook claude" }] }],
    },
  });
  await box.ok([join(ROOT, "dist/claude-kit.js"), "uninstall", "--yes"]);
  assert.deepEqual(JSON.parse(box.read(".claude/settings.json")), { statusLine: { type: "command", command: "mine" } });
});

test("an exclusion reaches an export through the first list of visits, and the first note of an owner", async () => {
  await using box = await sandbox();
  const put = putter(box);
  const [visitor, inWorktree] = ["f36f52d2-fa80-4b7a-b491-5b79109b0b71", "09cdb75f-d242-42ad-9f1e-274ab588f21c"];
  put("export-1-visited.md", `.claude/History/api/2026-12-30_${visitor}.md`);
  put("export-1.md", `.claude/History/api/2026-12-26_${inWorktree}.md`);
  put(
    "worktree-owner-1.txt",
    `${STATE}/worktree-owners/${shortHash(box.path("api"))}${shortHash(`${box.path("api")}/`)}`,
  );
  const foundWithout = async (...exclude) => {
    box.configure({ history: { exclude } });
    const { stdout } = await box.run(["claude-recall", "zeppelin", "--json"]);
    return JSON.parse(stdout).map(({ id }) => id).sort();
  };
  assert.deepEqual(await foundWithout(), [inWorktree, visitor]);
  assert.deepEqual(await foundWithout("~/lib"), [inWorktree]);
  assert.deepEqual(await foundWithout("$HOME/lib"), [inWorktree]);
  assert.deepEqual(await foundWithout("~/shop"), []);
});

test("the first stand-in for an old script, and the first edits of a set-up, are taken back", async () => {
  await using box = await sandbox({ install: false });
  const ledger = `${STATE}/edits/${shortHash(box.path(".claude"))}.json`;
  putter(box)("edits-1-setup.json", ledger);
  const texts = Object.values(JSON.parse(box.read(ledger)).edits).flat().filter(({ kind }) => kind === "text");
  for (const { file, to } of texts) writeFileSync(file, to);
  box.write("claude.sh.replaced", "the original");
  box.write(".tmux.conf", `set -g mouse on\n${box.read(".tmux.conf")}`);
  box.configure({ roots: ["~", "~/code"], continue: true });
  await box.ok([join(ROOT, "dist/claude-kit.js"), "uninstall", "--yes"]);
  assert.deepEqual([box.read("claude.sh"), box.read(".tmux.conf")], ["the original", "set -g mouse on\n"]);
  assert.deepEqual(JSON.parse(box.read(".config/claude-tmux/config.jsonc")), { continue: true });
});

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { github, project } from "../support/backlog.ts";
import { commit, repository } from "../support/repo.ts";
import { isAlive, sandbox, until } from "../support/sandbox.ts";

const SUBJECTS = "git log --reverse --format=%s main";
/** All that a refused merge must leave as it was. */
const EVERYTHING = "git for-each-ref; git worktree list; git status --short; ls -A .. ../*__worktrees";

test("a merge rebases, tests that very commit, fast-forwards, and leaves the user's changes", async () => {
  await using box = await sandbox();
  const { tree, sh } = await repository(box);
  box.configure({ backlog: { test: "git rev-parse HEAD > ~/tested; test -e later; test -e build/needed" } });
  await sh("worktree-create fix");
  await sh(`${commit("one")}; ${commit("two")}; mkdir build; touch build/needed`, "fix");
  await sh(`${commit("later")}; echo staged >> src/a; git add src/a; echo unstaged >> src/a; echo new > new`);
  const changes = () => sh("git diff; git diff --cached; git status --short");
  const [before, everything] = [await changes(), await sh(EVERYTHING)];

  assert.match(await sh("worktree-merge fix --dry-run"), /^Would rebase 2 commits of fix onto main\nWould run: git/);
  assert.equal(await sh(EVERYTHING), everything);

  assert.match(await box.ok(["worktree-merge", "my repo@fix"]), /^Merged fix into main: 2 commits/);
  assert.equal(await sh(SUBJECTS), "first\nlater\none\ntwo");
  assert.equal(box.read("tested").trim(), await sh("git rev-parse main"));
  assert.equal(await changes(), before);
  assert.deepEqual([existsSync(tree("fix")), await sh("git branch; git worktree list | wc -l")], [false, "* main\n1"]);
});

test("--squash, --into and --keep, from inside the worktree, and no second landing of the same work", async () => {
  await using box = await sandbox();
  const { tree, sh } = await repository(box);
  await sh("git branch next; worktree-create fix");
  await sh(`${commit("one")}; ${commit("two")}; cd src; worktree-merge --squash --into next --keep`, "fix");
  assert.equal(await sh("git log -1 --format=%B next; git rev-list --count next main"), "one\n\ntwo\n\n2");
  assert.equal(await sh("git rev-parse fix"), await sh("git rev-parse next"));
  assert.match(await sh("worktree-merge --into next", "fix"), /next already has all of fix/);
  assert.deepEqual([existsSync(tree("fix")), await sh(SUBJECTS)], [false, "first"]);
});

test("uncommitted work, a conflict, a failed test or a file in the way changes nothing", async () => {
  await using box = await sandbox();
  const { sh, fails, list } = await repository(box);
  box.configure({ worktrees: { test: "if [ -e bad ]; then echo it broke; exit 3; fi" }, backlog: { test: "false" } });
  const cases = [
    ["dirty", `${commit("x")}; touch new`, /untracked: new/],
    ["clash", commit("mine", "src/a"), /clash conflicts with main:\n {2}CONFLICT .* src\/a/],
    ["failing", commit("bad"), /test command failed with 3.*\nit broke/],
    ["rival", commit("other", "bad"), /failed with 3/],
    ["over", "echo theirs > .env; git add -f .env; git commit -qm env", /would be overwritten.*\.env/s],
  ];
  for (const [name, work] of cases) await sh(`cd "$(worktree-create ${name})"; ${work}`);
  await sh(`${commit("theirs", "src/a")}; echo mine > .env`);
  const before = await sh(EVERYTHING);
  for (const [name, , reason] of cases) {
    assert.match(await fails(["worktree-merge", name]), reason);
    assert.equal(await sh(EVERYTHING), before, name);
  }
  assert.equal(await sh("cat .env"), "mine");

  const conflicts = Object.fromEntries((await list()).map(({ branch, conflicts }) => [branch, conflicts]));
  assert.deepEqual(conflicts, { dirty: [], clash: ["main"], failing: ["rival"], rival: ["failing"], over: [] });
  assert.match(await sh("worktree-create --list"), /clash \(conflicts with main\)/);
});

test("several merges at once land in turn, each tested on top of the last", async () => {
  await using box = await sandbox();
  const { sh } = await repository(box);
  box.configure({ worktrees: { test: "git rev-parse HEAD >> ~/tested" } });
  for (const name of "abcd") await sh(`cd "$(worktree-create ${name})"; ${commit(name)}`);
  await Promise.all([..."abcd"].map((name) => sh(`worktree-merge ${name}`)));
  assert.equal(box.read("tested").trim(), await sh("git rev-list --reverse -4 main"));
  assert.equal(await sh("ls; git branch"), "a\nb\nc\nd\nsrc\n* main");
});

test("what the user does during the tests is kept: a commit on the target, or more work in the worktree", async () => {
  await using box = await sandbox();
  const { sh, fails } = await repository(box);
  box.configure({ worktrees: { test: "sh ~/meanwhile; echo > ~/meanwhile; git rev-parse HEAD > ~/tested" } });
  await sh(`cd "$(worktree-create fix)"; ${commit("one")}`);
  box.write("meanwhile", `cd ~/'my repo__worktrees/fix'; ${commit("two")}`);
  assert.match(await fails(["worktree-merge", "fix"]), /moved to another commit meanwhile/);

  box.write("meanwhile", `cd ~/'my repo'; ${commit("theirs")}; git switch -qc private; ${commit("private")}`);
  await sh("worktree-merge fix");
  assert.equal(
    await sh(`${SUBJECTS}; git branch --show-current; ls`),
    "first\ntheirs\none\ntwo\nprivate\nprivate\nsrc\ntheirs",
  );
  assert.equal(box.read("tested").trim(), await sh("git rev-parse main"));
});

test("a merge that is killed at any call of git is finished by running it again", async () => {
  await using box = await sandbox();
  const { tree, sh } = await repository(box);
  box.configure({ worktrees: { test: "true" } });
  // This git kills the merge after its nth call.
  box.write(
    "killer/git",
    `#!/bin/sh\n/usr/bin/git "$@"; status=$?; echo >> ~/calls
    [ "$(wc -l < ~/calls)" -eq "$KILL_AT" ] && kill -9 "$(cat ~/merge.pid)"; exit $status`,
    0o755,
  );
  const killed = 'rm -f ~/calls; echo $$ > ~/merge.pid; PATH=~/killer:$PATH exec worktree-merge "$0" --squash';
  const expected = ["first"];
  for (let call = 1;; call++) {
    const name = `w${call}`;
    await sh(`cd "$(worktree-create ${name})"; ${commit(name)}; cd ~/'my repo'; ${commit(`main${call}`)}`);
    expected.push(`main${call}`, name);
    const { code } = await box.run(["sh", "-c", killed, tree(name)], { env: { KILL_AT: `${call}` } });
    if (code === 0) break;
    await sh(`worktree-merge ${name} --squash`);
    assert.equal(await sh("git branch; git worktree list | wc -l; git status --short"), "* main\n1", name);
  }
  assert.ok(expected.length > 20, "The merge was hardly ever killed");
  assert.equal(await sh(SUBJECTS), expected.join("\n"));
});

test("a busy Claude or a draft stops a merge, --ask hands it the conflict, and an idle one is closed", async () => {
  await using box = await sandbox();
  const { tree, sh, fails } = await repository(box);
  await sh(`cd "$(worktree-create fix)"; ${commit("mine", "src/a")}; cd ~/'my repo'; ${commit("theirs", "src/a")}`);

  assert.match(await fails(["worktree-merge", "fix", "--ask"]), /Handed it to the Claude of my repo@fix/);
  await until("the model has the conflict", () => box.api.count("CONFLICT (content)") === 1);
  const claude = await box.row({ dir: tree("fix"), state: "finished" });
  await sh("git rebase -q -Xtheirs main", "fix");

  await box.type(claude.pane, "MOCK_HOLD");
  await until("the model has it", () => box.api.count("MOCK_HOLD"));
  assert.match(await fails(["worktree-merge", "fix"]), /its Claude, in .*, is busy/);
  assert.match(await fails(["worktree-remove", "--force", "fix"]), /is busy/);
  box.api.release();
  await box.row({ id: claude.id, state: "finished" });
  await box.tmux("send-keys", "-t", claude.pane, "-l", "half a thought");
  await box.sees(claude.pane, /half a thought/);
  assert.match(await fails(["worktree-merge", "fix"]), /has a draft/);
  await box.tmux("send-keys", "-t", claude.pane, "C-u");
  await until("the draft has gone", async () => !/half a thought/.test(await box.screen(claude.pane)));

  assert.match(await sh("worktree-merge fix"), /Closed its Claude/);
  assert.deepEqual([isAlive(claude.pid), existsSync(tree("fix"))], [false, false]);
  assert.equal(box.record(claude.id).ended.how, "closed");
  await until("its pane has closed", async () => !(await box.panes()).length);
});

test("a sleeping Claude is woken for a conflict, kept for its draft, and closed by the merge", async () => {
  await using box = await sandbox();
  const { sh, fails } = await repository(box, "app");
  await box.shell("", "new-session", "-s", "other");
  await box.ok(["claude-launch", "app", "--worktree", "fix", "--detach"]);
  const row = await box.row({ project: "app@fix", state: "finished" });
  await box.say(row, "hello there");
  await sh(commit("ours", "both"), "fix");
  await sh(commit("theirs", "both"));

  await box.sleep(row);
  assert.match(await fails(["worktree-merge", "fix", "--ask"]), /Handed it to the Claude of app@fix/);
  await until("the model has the conflict", () => box.api.count("The merge of this worktree has stopped"));
  const woken = await box.woken(row);

  await sh("git reset -q --hard HEAD~");
  await box.draft(woken.pane, "one more thing");
  await box.sleep(woken);
  const refusal = await fails(["worktree-merge", "fix"]);
  const [, close] = refusal.match(/sleeping conversation \w+ has a draft .*"(claude-tmux close --force \w+)"/);
  assert.doesNotMatch(refusal, /\/exit/);
  assert.match(await sh(`${close} --dry-run`), /would be closed$/);
  assert.equal(await sh(SUBJECTS), "first");

  await box.ok(["claude-tmux", "wake", "app@fix"]);
  await box.sees(row.pane, /^❯.one more thing/m);
  await box.tmux("send-keys", "-t", row.pane, "C-u");
  await until("the draft is gone", async () => !/^❯.one more thing/m.test(await box.screen(row.pane)));
  await box.sleep(row);
  await sh("worktree-merge fix");
  assert.deepEqual([await sh(SUBJECTS), await box.panes(), await box.list()], ["first\nours", ["other:0.0"], []]);
  assert.equal(await box.ok(["claude-restore"]), "Nothing to restore\n");
});

test("--ask names the test command that failed, so that Claude can run it", async () => {
  await using box = await sandbox();
  const { sh, fails } = await repository(box);
  box.configure({ worktrees: { test: "test -e fixed" } });
  await sh(`cd "$(worktree-create fix)"; ${commit("one")}`);
  assert.match(await fails(["worktree-merge", "fix", "--ask"]), /Handed it to the Claude/);
  await until("the model has the command", () => box.api.count("The tests (test -e fixed) ran") === 1);
});

test("only --pr pushes: the branch without the target's private commits, and one pull request", async () => {
  await using box = await sandbox();
  const { sh, tree, remote, landed } = await project(box);
  const hub = github(box);
  await sh(`cd "$(worktree-create private)"; ${commit("private")}; worktree-merge`);
  await sh(`cd "$(worktree-create fix)"; ${commit("fix")}`);
  assert.match(await sh("worktree-merge fix --pr"), /Opened https:.*pull\/1/);
  assert.match(await sh("worktree-merge fix --pr"), /Its pull request is open/);
  assert.deepEqual(hub().pulls.map(({ base, head, title }) => [base, head, title]), [["main", "fix", "fix"]]);
  assert.equal(await sh(`git -C ${remote} log --format=%s main..fix`), "fix");
  assert.deepEqual([await landed(), existsSync(tree("fix"))], [[], true]);
});

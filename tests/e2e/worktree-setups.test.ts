/** Merges and releases in repositories that are set up in less usual ways. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { project } from "../support/backlog.ts";
import { ROOT } from "../support/programs.ts";
import { commit, repository } from "../support/repo.ts";
import { sandbox, until } from "../support/sandbox.ts";

const SUBJECTS = "git log --reverse --format=%s main";

test("under a git alias, commands that make a repository of their own leave the user's alone", async () => {
  await using box = await sandbox();
  const { sh, next, work, landed } = await project(box, "- [ ] item\n");
  const ownRepository = 'cd "$(mktemp -d)"; git init -q; git commit -qm stray --allow-empty; test -d .git';
  box.configure({ worktrees: { setup: [ownRepository] }, backlog: { test: ownRepository, worktree: true } });
  await sh("git config alias.run '!env'; worktree-create fix");
  await sh(`${commit("one")}; git run worktree-create fix --setup; git run worktree-merge --keep`, "fix");
  await work(await next(), "item");
  await sh("git run claude-backlog release ~/app/backlog.md", "fix");
  assert.deepEqual([await sh(SUBJECTS), await landed()], ["first\nlist\none", ["item"]]);
  assert.equal(await sh("git config core.bare; git log --all --oneline --grep=stray"), "false");
});

test("a new commit of a submodule is work, though .gitmodules says to ignore that submodule", async () => {
  await using box = await sandbox();
  const { sh } = await repository(box);
  await sh(`git init -q ~/lib; (cd ~/lib; ${commit("old")}); git submodule -q add ~/lib lib`);
  await sh("git config -f .gitmodules submodule.lib.ignore all; git add .; git commit -qm lib; worktree-create fix");
  const wanted = await sh(`cd ~/lib; ${commit("new")}; git rev-parse HEAD`);
  await sh(`git -C lib pull -q origin main; git update-index lib; git commit -qm bump --allow-empty`, "fix");
  assert.match(await sh("worktree-merge fix --squash"), /^Merged fix into main: 1 commit/);
  assert.equal(await sh("git rev-parse main:lib"), wanted);
});

test("a repository that was committed by accident keeps no real submodule from being checked out", async () => {
  await using box = await sandbox();
  const { sh } = await repository(box);
  box.configure({ worktrees: { setup: ["test -e lib/old"], test: "test -e lib/old" } });
  await sh(`git init -q ~/lib; (cd ~/lib; ${commit("old")}); git submodule -q add ~/lib lib`);
  await sh("git clone -q ~/lib accident; git add .; git commit -qm both; worktree-create fix");
  assert.match(await sh(`${commit("one")}; worktree-merge --keep`, "fix"), /^Merged fix into main/);
});

test("the tests see the files of the worktree's sparse checkout, not those of the main checkout's", async () => {
  await using box = await sandbox();
  const { sh, fails } = await repository(box);
  box.configure({ worktrees: { test: "! grep -r bad api src" } });
  await sh(`mkdir api; ${commit("good", "api/a")}; git sparse-checkout set --cone api; worktree-create fix`);
  await sh(`git sparse-checkout add src; ${commit("bad", "src/a")}`, "fix");
  assert.match(await fails(["worktree-merge", "fix"]), /test command failed.*src\/a:bad/s);
});

test("a squashed message keeps its accents, whatever encoding git is set to show", async () => {
  await using box = await sandbox();
  const { sh } = await repository(box);
  await sh(`git config i18n.logOutputEncoding ISO-8859-1; cd "$(worktree-create fix)"; ${commit("café", "a")}`);
  await sh("worktree-merge fix --squash");
  assert.equal(await sh("git log -1 --encoding=UTF-8 --format=%s"), "café");
});

test("a merge does not guess a target that would get another branch's commits", async () => {
  await using box = await sandbox();
  const { sh, fails } = await project(box);
  await sh(`git checkout -qb develop; ${commit("unreleased")}; git push -q origin develop:next`);
  for (const words of ["moved", "renamed", "remote --from origin/next"]) {
    await sh(`cd "$(worktree-create ${words})"; ${commit(words.split(" ")[0])}`);
  }
  await sh("git worktree move ../app__worktrees/moved ../elsewhere; git branch -m develop dev");
  for (const name of ["moved", "renamed", "remote"]) {
    assert.match(await fails(["worktree-merge", name]), /began from commits that dev has and main lacks/);
  }
  assert.match(await sh("worktree-merge moved --into dev"), /Merged moved into dev: 1 commit/);

  // A branch of the remote's, and a branch on top of one that has landed, need no --into.
  await sh(`git checkout -qb theirs main; ${commit("theirs")}; git push -q origin theirs; git checkout -q main`);
  await sh(`git branch -qD theirs; worktree-create theirs; worktree-merge theirs`);
  await sh(`cd "$(worktree-create low)"; ${commit("low")}; cd "$(worktree-create top)"; ${commit("top")}`);
  await sh(`git branch backup low; ${commit("later")}; worktree-merge low; worktree-merge top`);
  assert.equal(await sh(SUBJECTS), "first\nlist\ntheirs\nlater\nlow\ntop");
});

test("a merge never takes away the default branch, or moves a branch whose checkout it cannot find", async () => {
  await using box = await sandbox();
  const { sh, tree, fails } = await repository(box);
  await sh(`cd "$(worktree-create fix)"; ${commit("one")}`);
  await sh("git checkout -qb feature; worktree-create main");
  assert.match(await fails(["worktree-merge", "main", "--into", "feature"]), /it is the default branch/);
  await sh(`mv "${tree("main")}" ~/away`);
  assert.match(await fails(["worktree-merge", "fix"]), /Cannot move main: its checkout is not at/);
  assert.equal(await sh(`${SUBJECTS}; git -C ~/away status --short`), "first");
});

test("a merge reads the stored note of a killed merge, and does not land that work again", async () => {
  await using box = await sandbox();
  const { sh } = await repository(box);
  await sh(`cd "$(worktree-create fix)"; ${commit("one", "src/a")}`);
  await sh(`git merge -q --squash fix; git commit -qm squashed; ${commit("later", "src/a")}`);
  const note = readFileSync(join(ROOT, "tests/samples/stored/landing-1.json"), "utf8")
    .replace(/a{40}/, await sh("git rev-parse fix"))
    .replace(/b{40}/, await sh("git rev-parse main~"));
  box.write("my repo/.git/worktrees/fix/claude-tmux.landing", note);
  assert.match(await sh("worktree-merge fix"), /main already has all of fix/);
});

test("the next command clears an interrupted merge's scratch worktree, read-only folders too, but not a live one", async () => {
  await using box = await sandbox();
  const { sh, tree } = await repository(box);
  box.configure({ worktrees: { test: "mkdir -p build/cache; chmod -R a-w build; touch ~/testing; sleep 600" } });
  await sh(`cd "$(worktree-create fix)"; ${commit("one")}`);
  const merging = box.run(["sh", "-c", 'echo $$ > ~/pid; exec worktree-merge "$0"', tree("fix")]);
  await until("the tests run", () => existsSync(box.path("testing")));
  await sh("worktree-create other");
  assert.ok(existsSync(tree("fix__landing/build/cache")));
  await box.kill(Number(box.read("pid")), "SIGINT");
  await merging;
  await sh("worktree-remove other");
  assert.equal(await sh("ls -A ../*__worktrees; git worktree list | wc -l"), "fix\n2");
});

test("a merge says that it ran no tests and that the shell's folder has gone, and --undo where the work is", async () => {
  await using box = await sandbox();
  const { sh } = await repository(box, "app");
  const said = await sh(`cd "$(worktree-create fix)"; ${commit("one")}; mkdir data; ls > data/a; worktree-merge 2>&1`);
  assert.match(said, /No tests were run.*current directory has gone with it \("cd .*\/app" leaves it\)/s);
  const undo = "mv app moved; worktree-remove --undo app__worktrees/.removed/*";
  assert.match(await box.fails(["sh", "-c", undo]), /until its repository is at ~\/app\/.git again; its files are in/);
});

test("a .backlog.yml with old line ends counts, and one that is misnamed or in UTF-16 stops the work", async () => {
  await using box = await sandbox();
  const { sh, next, refuses, remote } = await project(box, "- [ ] one\n");
  for (const name of [".backlog.yaml", ".backlog.yml.txt"]) {
    box.write(`app/${name}`, "pr_required: true\n");
    assert.match(await refuses("next"), /in ~\/app: rename it to .backlog.yml/);
    await sh(`rm ${name}`);
  }
  await sh(`git clone -q ${remote} ~/other`);
  const push = "cd ~/other; git add -A; git commit -qm rule; git push -q";
  box.write("other/.backlog.yaml", Buffer.from("\ufeffpr_required: true\n", "utf16le"));
  await sh(push);
  assert.match(await refuses("next"), /in the remote's commit \w+: rename it/);
  await sh(`mv ~/other/.backlog.yaml ~/other/.backlog.yml; ${push}`);
  assert.match(await refuses("next"), /it is not UTF-8 text/);
  box.write("other/.backlog.yml", "# The rules\rpr_required: true\r");
  await sh(push);
  assert.match((await next()).branch, /^backlog-one/);
});

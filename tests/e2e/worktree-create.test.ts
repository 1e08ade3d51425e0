import assert from "node:assert/strict";
import * as fs from "node:fs";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { findProgram } from "../../lib/basics/programs.ts";
import { shortHash } from "../../lib/rules/text.ts";
import { commit, repository } from "../support/repo.ts";
import { isAlive, sandbox, until } from "../support/sandbox.ts";

test("with no terminal and a noisy setup that leaves a server, stdout is one path", async () => {
  await using box = await sandbox();
  const { dir, tree, sh } = await repository(box);
  await sh(
    "echo rules > CLAUDE.md; echo KEY=1 > .env; mkdir -p data/db; echo rows > data/db/t; echo x > 'local [1].conf'; echo no > other",
  );
  box.write("my repo/.worktreeinclude", "\ufeff# copied\r\n\r\ndata/\r\n*.conf\r\n");
  box.write(".config/git/ignore", "*.swp");
  const setup = ["echo noise; echo PORT=$PORT >> .env", "sleep 600 & echo $! > ~/server"];
  box.configure({ worktrees: { copy: [".env"] }, projects: { "my repo": { Worktrees: { setup } } } });
  const before = await sh("git status --short");
  const { stdout, stderr, code } = await box.run(["setsid", "-w", "worktree-create"], {
    input: '{"name": "feat/x"}',
    env: { CLAUDE_PROJECT_DIR: `${dir}/src` },
  });
  await box.kill(Number(box.read("server")));
  assert.deepEqual([stdout, code, stderr.includes("noise")], [`${tree("feat/x")}\n`, 0, true]);

  const { env, permissions } = JSON.parse(await sh("cat .claude/settings.local.json", "feat/x"));
  assert.deepEqual(permissions.allow, [`Read(/${tree("feat/x")}/**)`, `Edit(/${tree("feat/x")}/**)`]);
  assert.equal(
    await sh("cat CLAUDE.md .env data/db/t local*; test -L CLAUDE.md; test ! -e other", "feat/x"),
    `rules\nKEY=1\nPORT=${env.DEV_PORT}\nrows\nx`,
  );
  assert.equal(await sh("touch a.swp; git status --short --branch", "feat/x"), "## feat/x");
  assert.equal(await sh("git status --short"), before);
  await sh("rm a.swp; worktree-remove feat/x", "feat/x");
  assert.deepEqual([fs.readdirSync(tree("")), (await sh("cat .git/config")).includes("include")], [[], false]);
});

test("a branch is reused, checked out, fetched or made, from anywhere in the repository, also a bare one", async () => {
  await using box = await sandbox();
  const { dir, tree, sh, list } = await repository(box);
  await sh(`git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git branch local
    git checkout -qb theirs; git commit -qm theirs --allow-empty; git push -q ../origin.git theirs theirs:refs/pull/7/head
    git checkout -q main; git branch -qD theirs; git tag v1; git commit -qm second --allow-empty; git remote set-url origin ~/origin.git`);
  const made = async (words, from) => {
    const path = await sh(`worktree-create ${words}`, from);
    return [path, (await box.ok(["git", "log", "-1", "--format=%s"], { cwd: path })).trim()];
  };
  assert.deepEqual(await made("local"), [tree("local"), "first"]);
  assert.deepEqual(await made("theirs", "local/src"), [tree("theirs"), "theirs"]);
  assert.equal(await sh("git rev-parse --abbrev-ref @{upstream}", "theirs"), "origin/theirs");
  assert.deepEqual(await made("--pr 7"), [tree("pr-7"), "theirs"]);
  assert.deepEqual(await made("feat/x --from v1"), [tree("feat/x"), "first"]);
  assert.deepEqual(await made("feat-x"), [tree("feat-x"), "second"]);
  assert.deepEqual(await made("main", "local"), [dir, "second"]);
  assert.ok(!fs.existsSync(`${dir}/.claude`));
  const before = await list();
  fs.rmSync(tree("local"), { recursive: true });
  await sh("worktree-create local; worktree-create feat/x");
  assert.deepEqual(await list(), before);
  assert.match(await sh("worktree-create --list"), /^local +2\d{4} +0 +0 +1 +- +~\/my repo__worktrees\/local$/m);
  assert.equal(await sh("cd ~/origin.git; worktree-create b"), box.path("origin__worktrees/b"));
  await sh('cd ~/origin__worktrees/b; test -z "$(git status --short)"; worktree-remove .');
});

test("a bad name, ref or place creates nothing", async () => {
  await using box = await sandbox();
  const { dir, tree, sh, fails } = await repository(box);
  for (const name of ["", "../out", "/abs", "a b", "a..b", ".hidden", "x.lock", "HEAD", "@{-1}", "-b"]) {
    assert.match(await fails(["worktree-create", "--", name], 2), /not a valid name/);
  }
  for (const input of ["", "{", '{"name": 1}']) {
    assert.match(await box.fails(["worktree-create"], { input, cwd: dir, code: 2 }), /Give a name/);
  }
  assert.match(await fails(["worktree-create", "x", "--from", "nothing"]), /no such commit/);
  assert.match(await fails(["worktree-create", "--pr", "3"]), /no remote/);
  assert.match(await box.fails(["worktree-create", "x"]), /not a git repository/);
  assert.ok(!fs.existsSync(tree("")));
  box.write("my repo__worktrees/taken/file", "mine");
  fs.symlinkSync(box.mkdir("outside"), tree("link"));
  assert.match(await fails(["worktree-create", "taken"]), /is no worktree/);
  assert.match(await fails(["worktree-create", "link/x"]), /out of its folder/);
  assert.equal(await sh("git branch --format='%(refname:short)'; ls ~/outside"), "main");
});

test("a repository's commands run only once that text is approved, and a failed setup is run again", async () => {
  await using box = await sandbox();
  const { tree, sh, fails, list } = await repository(box);
  const ask = (command) =>
    box.write("my repo/.claude/worktree.jsonc", `\ufeff// ours\r\n${JSON.stringify({ Setup: [command] })}`);
  ask("test -e ~/fixed && echo ran >> ~/ran");
  assert.match(await sh("worktree-create a 2>&1"), /setup: test -e.*not approved/s);
  assert.match(await fails(["worktree-create", "--approve"]), /Nothing was approved/);
  await sh("worktree-create --approve --yes");
  assert.match(await fails(["worktree-create", "a"]), /failed with 1.*"worktree-create a" runs it again/);
  assert.equal((await list())[0].state, "not set up");
  box.write("fixed", "");
  assert.equal(await sh("worktree-create a; worktree-create a"), `${tree("a")}\n${tree("a")}`);
  assert.equal(box.read("ran"), "ran\n");
  ask("echo other >> ~/ran");
  await sh("worktree-create b");
  assert.equal(box.read("ran"), "ran\n");
});

test("tracked settings are merged and a tracked CLAUDE.md is kept, with a clean status", async () => {
  await using box = await sandbox();
  const { sh } = await repository(box);
  box.write("my repo/.claude/settings.local.json", { permissions: { allow: ["Bash(ls)"] }, model: "opus" });
  await sh("echo own > CLAUDE.md; git add .; git commit -qm more; worktree-create a; worktree-create a");
  const { permissions, model } = JSON.parse(await sh("cat .claude/settings.local.json", "a"));
  assert.deepEqual([permissions.allow.length, permissions.allow[0], model], [3, "Bash(ls)", "opus"]);
  assert.equal(await sh("test ! -L CLAUDE.md; git status --short", "a"), "");
  await sh("worktree-remove a");
});

test("ten creations at once all succeed, with ten ports, though two names hash alike", async () => {
  await using box = await sandbox();
  const { sh, tree, list } = await repository(box);
  const all = Array.from({ length: 2000 }, (_, n) => `w${n}`);
  const twins = [...Map.groupBy(all, (name) => parseInt(shortHash(name), 16) % 10_000).values()].find((group) =>
    group.length > 1
  );
  const names = [...twins.slice(0, 2), ..."abcdefgh"];
  assert.deepEqual(
    await Promise.all([...names, "a"].map((name) => sh(`worktree-create ${name}`))),
    [...names, "a"].map(tree),
  );
  assert.equal(new Set((await list()).map(({ port }) => port)).size, 10);
});

for (const moment of ["the checkout", "the setup"]) {
  test(`a creation that is killed during ${moment} is finished by the next run`, async () => {
    await using box = await sandbox();
    const { dir, sh, tree } = await repository(box);
    const stall = "test -e ~/go || { echo $$ > ~/stalled; sleep 600; }";
    await sh("echo 'z filter=slow' > .gitattributes; echo last > z; git add .; git commit -qm more");
    if (moment === "the checkout") await sh(`git config filter.slow.smudge '${stall}; cat'`);
    box.configure({ worktrees: { setup: [stall, "touch ~/done"] } });
    const pid = Number(await sh("setsid worktree-create a >/dev/null 2>&1 & echo $!"));
    await until("it stalls", () => box.read("stalled"));
    await box.ok(["kill", "-KILL", "--", `-${pid}`]);
    await until("it has ended", () => !isAlive(pid));
    box.write("go", "");
    assert.equal(await box.ok(["worktree-create", "a"], { cwd: dir }), `${tree("a")}\n`);
    assert.equal(
      await sh("git status --short; cat z; ls ..; test -e ~/done; git worktree list | grep -c . ", "a"),
      "last\na\n2",
    );
  });
}

test("a post-checkout hook that fails is a warning, and the setup still runs", async () => {
  await using box = await sandbox();
  const { dir, tree } = await repository(box);
  box.write("my repo/.git/hooks/post-checkout", "#!/bin/sh\nnode_modules/.bin/lint\n", 0o755);
  box.configure({ worktrees: { setup: ["mkdir node_modules"] } });
  const { code, stdout, stderr } = await box.run(["worktree-create", "fix"], { cwd: dir });
  assert.deepEqual([code, stdout, existsSync(tree("fix/node_modules"))], [0, `${tree("fix")}\n`, true]);
  assert.match(stderr, /post-checkout hook failed.*node_modules/s);
});

test("a checkout filter that fails leaves no worktree, branch or folder", async () => {
  await using box = await sandbox();
  const { tree, sh, fails } = await repository(box);
  await sh(`${commit("src/a filter=broken", ".gitattributes")}
    git config filter.broken.smudge false; git config filter.broken.required true`);
  assert.match(await fails(["worktree-create", "a/b"]), /smudge filter broken failed/);
  assert.deepEqual([existsSync(tree("")), await sh("git branch; git worktree list | wc -l")], [false, "* main\n1"]);
});

test("a repository with git-crypt and Git LFS is created, merged and removed", {
  skip: !findProgram("git-crypt") || !findProgram("git-lfs"),
}, async () => {
  await using box = await sandbox();
  const { tree, sh } = await repository(box);
  box.configure({ worktrees: { test: "grep -q more secret && grep -q more big" } });
  await sh(
    `git-crypt init; git lfs install --local; git lfs track big; ${commit("secret filter=git-crypt", ".gitattributes")}
    ${commit("secret")}; ${commit("big")}; worktree-create fix; ${commit("later")}`,
  );
  await sh(`${commit("more", "secret")}; ${commit("more", "big")}`, "fix");
  assert.match(await sh("worktree-merge fix"), /^Kept the commits that no branch has in/m);
  assert.equal(await sh("cat secret big; git show main:big | grep -c sha256"), "secret\nmore\nbig\nmore\n1");
  assert.ok(!existsSync(tree("fix")));
});

test("a worktree of a bare layout lands on the default branch's worktree", async () => {
  await using box = await sandbox();
  const { sh } = await repository(box);
  await sh(`git clone -q --bare . ~/shop/.bare; cd ~/shop; echo 'gitdir: .bare' > .git; git worktree add -q main
    cd "$(worktree-create fix)"; ${commit("fix")}; worktree-merge`);
  assert.equal(await sh("cd ~/shop/main; cat fix; git branch; git status --short"), "fix\n* main");
});

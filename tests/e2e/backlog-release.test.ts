import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { project } from "../support/backlog.ts";
import { sandbox } from "../support/sandbox.ts";

/** A test command whose first run does what the user does meanwhile, in their checkout. */
const meanwhile = (line) => `[ -e ~/acted ] || (set -e; touch ~/acted; cd ~/app; ${line})`;
const theyPush = (remote, line) =>
  `git clone -q ${remote} ~/other; (cd ~/other; ${line}; git commit -qam theirs; git push -q)`;

test("the item is released, though the user switches to a private branch while its tests run", async () => {
  await using box = await sandbox();
  const { cb, next, work, landed, sh, remote } = await project(box, "- [ ] one\n");
  const goPrivate =
    "git switch -qc private; echo s > secret; git add secret; git commit -qm secret; echo edit >> src/a";
  const acts = meanwhile(`${goPrivate}; ${theyPush(remote, "echo >> .gitignore")}`);
  box.configure({
    backlog: {
      test: `${acts} && git rev-parse HEAD > ~/tested`,
      deploy: "(git rev-parse HEAD; ls; cat .env) > ~/deployed",
    },
  });
  box.write("app/.env", "KEY=1\n");
  await work(await next(), "one");
  for (const step of ["release", "done"]) await cb(step);
  const pushed = await sh(`git -C ${remote} rev-parse main`);
  assert.deepEqual((await landed()).sort(), ["one", "theirs"]);
  assert.deepEqual([box.read("tested"), box.read("deployed")], [
    `${pushed}\n`,
    `${pushed}\nbacklog.md\none\nsrc\nKEY=1\n`,
  ]);
  assert.equal(await sh("git status -sb; git log -1 --format=%s"), "## private\n M backlog.md\n M src/a\nsecret");
  assert.ok(!existsSync(box.path("app__landing")));
});

test("a conflict's resolution that the user stages while the tests run is left alone", async () => {
  await using box = await sandbox();
  const { cb, next, work, landed, refuses, sh, remote } = await project(box, "- [ ] one\n");
  const pull = "git pull -q --no-rebase || true; echo resolved > one; git add one";
  box.configure({ backlog: { test: meanwhile(`${theyPush(remote, "echo theirs > one; git add one")}; ${pull}`) } });
  await work(await next(), "one");
  assert.match(await refuses("release"), /has moved on/);
  assert.equal(await sh("test -e .git/MERGE_HEAD; git show :one; cat one"), "resolved\nresolved");
  await sh("git commit -q --no-edit");
  for (const step of ["release", "done"]) await cb(step);
  assert.deepEqual([(await landed()).sort(), await sh(`git -C ${remote} show main:one`)], [
    ["one", "theirs"],
    "resolved",
  ]);
});

test("a commit that the user makes on the item's branch while the tests run is never pushed", async () => {
  await using box = await sandbox();
  const { cb, next, work, landed, refuses, sh } = await project(box, "- [ ] one\n");
  box.configure({ backlog: { test: `${meanwhile("git commit -qm mine --allow-empty")}; test -e fix` } });
  const tick = await next();
  await work(tick, "one");
  assert.match(await refuses("release"), /test command failed/);
  await work(tick, "fix");
  assert.match(await refuses("release"), /1 commit from elsewhere.* mine/s);
  await sh("git rebase -q --onto HEAD~2 HEAD~1");
  await cb("release");
  assert.deepEqual(await landed(), ["one", "fix"]);
});

test("with no remote, a feature branch or a paused rebase gets a worktree, and the finished item survives", async () => {
  await using box = await sandbox();
  const { work, sh } = await project(box, "");
  await sh(
    "git remote remove origin; echo todo.md >> .git/info/exclude; git switch -qc feature; git commit -qm mine --allow-empty",
  );
  box.write("app/todo.md", "- [ ] one\n- [ ] two\n");
  const finish = async (name, reason) => {
    const tick = JSON.parse(await sh("claude-backlog next todo.md --json"));
    assert.equal(tick.worktree, reason);
    await work(tick, name);
    await sh("claude-backlog release todo.md");
    assert.ok((await sh("claude-backlog done todo.md")).includes(`committed on ${tick.branch}`));
    return tick.branch;
  };
  const first = await finish("one", "the checkout is not on main");
  await sh("git switch -q main; GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD");
  const second = await finish("two", "a rebase is under way in the checkout");
  await sh("git rebase --abort");
  const added = (branch) => sh(`git log --format=%s main..${branch}`);
  assert.deepEqual([await added(first), await added(second), await added("feature")], ["one", "two", "mine"]);
});

test("private text in the list stays local when a merge needs the file, and an untouched item keeps nothing", async () => {
  await using box = await sandbox();
  const { cb, next, work, landed, sh, remote } = await project(box, "- [ ] one\n- [ ] two\n\n\n\n");
  await sh("sed -i '1i # My salary talk' backlog.md");
  await work(await next(), "one");
  await sh(theyPush(remote, "echo '- [-] theirs' >> backlog.md"));
  for (const step of ["release", "done"]) await cb(step);
  assert.deepEqual((await landed()).sort(), ["one", "theirs"]);
  assert.doesNotMatch(await sh(`git log --all -p; git -C ${remote} log --all -p`), /salary|\[x\]/);
  assert.match(box.read("app/backlog.md"), /^# My salary talk\n- \[x\] one\n/);

  const { dir, worktree } = await next();
  assert.equal(worktree, "the checkout cannot be brought up to date");
  assert.match(await cb("block", "why"), /^blocked: "two" \(why; it had no work, so nothing was kept\)/);
  assert.deepEqual([existsSync(dir), await sh("git branch")], [false, "* main"]);
});

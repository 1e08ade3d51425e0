import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { repository } from "../support/repo.ts";
import { isAlive, sandbox, until } from "../support/sandbox.ts";

const COMMIT = (text, file = "src/a") => `echo '${text}' >> ${file}; git add ${file}; git commit -qm 'add ${text}'`;

test("every kind of work is a refusal, with its name; our own files and ignored ones are not", async () => {
  await using box = await sandbox();
  const { tree, sh, fails } = await repository(box);
  await sh(
    "echo rules > CLAUDE.md; echo KEY=1 > .env; mkdir data; echo rows > data/t; git config status.showUntrackedFiles no",
  );
  box.configure({ worktrees: { copy: ["/.env", "data"], teardown: ["echo $WORKTREE_NAME >> ~/down"] } });
  const cases = {
    "touch new": "untracked: new",
    "echo two >> src/a": "uncommitted: src/a",
    "echo KEY=2 > .env": "changed copy: .env",
    "echo more > data/new": "changed copy: data/new",
    "echo KEY=3 > src/.env": "only here: src/.env",
    "rm CLAUDE.md; echo mine > CLAUDE.md": "only here: CLAUDE.md",
    "git update-index --assume-unchanged src/a; echo two >> src/a": "uncommitted: src/a",
    "git worktree lock --reason usb .": "it is locked: usb",
  };
  for (const [index, [change, reason]] of Object.entries(cases).entries()) {
    await sh(`worktree-create w${index}`);
    await sh(change, `w${index}`);
    assert.equal((await fails(["worktree-remove", `w${index}`])).split("\n").slice(1, -2).join(), `  ${reason}`);
  }
  await sh("worktree-create clean; echo KEY=9 > .env");
  await sh("mkdir build; touch build/out; echo '{}' > .claude/settings.local.json", "clean");
  await box.ok(["worktree-remove"], { input: JSON.stringify({ worktree_path: tree("clean") }) });
  assert.deepEqual([existsSync(tree("clean")), box.read("down"), await sh("cat CLAUDE.md; git branch --list clean")], [
    false,
    "clean\n",
    "rules\n  clean",
  ]);
});

test("a worktree-* branch goes only if it is merged, squashed or pushed, and detached commits are kept", async () => {
  await using box = await sandbox();
  const { sh } = await repository(box);
  await sh("git init -q --bare ~/origin.git; git remote add origin ~/origin.git");
  for (const name of ["unmerged", "merged", "squashed", "added-to", "pushed"]) {
    await sh(`worktree-create worktree-${name}`);
    await sh(`${COMMIT("x", name)}; ${COMMIT("y", name)}`, `worktree-${name}`);
  }
  await sh(`git merge -q worktree-merged; git push -q origin worktree-pushed
    for name in squashed added-to; do git merge -q --squash worktree-$name; git commit -qm squash; done; ${
    COMMIT("later", "squashed")
  }`);
  await sh(COMMIT("", "added-to"), "worktree-added-to");
  await sh("worktree-create loose; worktree-create fresh");
  const loose = await sh(`git checkout -q --detach; ${COMMIT("loose")}; git rev-parse HEAD`, "loose");

  const removed = async (flag) =>
    [...(await sh(`worktree-remove --merged ${flag}`)).matchAll(/(?:Removed|Would remove) .*\/(.*)/g)].map((match) =>
      match[1]
    ).sort();
  assert.deepEqual(await removed("--dry-run"), ["worktree-merged", "worktree-squashed"]);
  assert.deepEqual(await removed(""), ["worktree-merged", "worktree-squashed"]);
  assert.match(await sh("worktree-remove worktree-unmerged"), /Kept the branch/);
  await sh("for name in worktree-added-to worktree-pushed loose; do worktree-remove $name; done");
  assert.equal(await sh("git branch --list 'worktree-*'"), "  worktree-added-to\n  worktree-unmerged");
  assert.match(await sh(`git branch --contains ${loose}`), /detached-/);
});

test("--force saves everything, submodules too, and the printed command brings it back", async () => {
  await using box = await sandbox();
  await repository(box, "library");
  const { tree, sh, fails } = await repository(box);
  box.configure({ worktrees: { copy: [".env"] } });
  await sh(
    "echo KEY=1 > .env; git submodule add -q ~/library 'a lib'; git commit -qm lib; worktree-create clean; worktree-create worktree-x",
  );
  await sh("test -e 'a lib/src/a'; worktree-remove .", "clean");
  await sh(`cd 'a lib'; ${COMMIT("inner")}; cd ..; git commit -qam bump`, "worktree-x");
  assert.match(await fails(["worktree-remove", "worktree-x"]), /unpushed commits in the submodule a lib/);
  await sh(
    "echo staged >> src/a; git add src/a; echo unstaged >> src/a; echo new > new; echo KEY=2 > .env",
    "worktree-x",
  );
  const view = () =>
    sh(
      "git status --short --branch; git diff; git diff --cached; cat new .env; git -C 'a lib' log --oneline",
      "worktree-x",
    );
  const before = await view();
  const undo = (await sh("worktree-remove --force worktree-x")).split("\n").at(-1);
  assert.deepEqual([existsSync(tree("worktree-x")), await sh("git worktree list | grep -c .")], [false, "1"]);
  await sh("git branch -qD worktree-x; git reflog expire --all --expire=now; git gc -q --prune=now");
  await box.ok(["sh", "-c", undo]);
  assert.equal(await view(), before);
  assert.match(await fails(["worktree-remove", "worktree-x"]), /changed copy: .env/);
});

test("the main checkout and other folders are never removed, and a failed teardown stops it", async () => {
  await using box = await sandbox();
  const { dir, tree, sh, fails } = await repository(box);
  await sh("worktree-create a");
  for (const word of [dir, "main", "."]) {
    assert.match(await fails(["worktree-remove", "--force", word]), /main checkout/);
  }
  for (const word of [box.mkdir("my repo__worktrees/b"), "b", "src", tree("a/src"), tree("")]) {
    assert.match(await fails(["worktree-remove", "--force", word]), /not a registered worktree/);
  }
  box.configure({ worktrees: { teardown: ["exit 4"] } });
  assert.match(await fails(["worktree-remove", "a"]), /failed with 4/);
  assert.ok(existsSync(tree("a/src/a")) && existsSync(tree("b")));
});

test("the server on its port is stopped only if it runs from the worktree", async () => {
  await using box = await sandbox();
  const { dir, tree, sh, list } = await repository(box);
  await sh("worktree-create own; worktree-create foreign");
  const pids = {};
  for (const { branch, port } of await list()) {
    const listen =
      `use IO::Socket; $s = IO::Socket::INET->new(Listen => 1, ReuseAddr => 1, LocalAddr => "127.0.0.1:${port}") or die; print "up\\n"; sleep`;
    const made = await box.tmux(
      "new",
      "-dP",
      "-F#{pane_pid} #{pane_id}",
      "-c",
      branch === "own" ? tree("own/src") : dir,
      "perl",
      "-e",
      listen,
    );
    await box.sees(made.split(" ")[1], /up/);
    pids[branch] = parseInt(made);
  }
  await sh("worktree-remove foreign; worktree-remove own");
  await until("its own has ended", () => !isAlive(pids.own));
  assert.ok(isAlive(pids.foreign));
});

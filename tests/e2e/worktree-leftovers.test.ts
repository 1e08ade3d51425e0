import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { listDir } from "../../lib/basics/files.ts";
import { commit, repository } from "../support/repo.ts";
import { isAlive, sandbox } from "../support/sandbox.ts";

const NESTED = (dir) => `mkdir -p ${dir}; cd ${dir}; git init -q; ${commit("inner")}; cd -`;
const undoIn = (output) => output.match(/to get it back: (.*)/)[1];

test("whatever is not proved safe is kept, named in one line, and brought back by the printed command", async () => {
  await using box = await sandbox();
  await repository(box, "library");
  const { sh } = await repository(box);
  await sh(`${commit("CLAUDE.local.md", ".gitignore")}; ${commit("node_modules", ".gitignore")}`);
  const addSubmodule = "git submodule add -q ~/library lib; git commit -qm lib";
  const cases = [
    [`${NESTED("tool")}; git add -A; git commit -qm tool`, /Kept tool\//, "git -C tool log --format=%s", "inner"],
    [NESTED("data/tool"), /Kept data\//, "git -C data/tool log --format=%s", "inner"],
    [NESTED("node_modules/a/b"), /Kept node_modules\//, "git -C node_modules/a/b log --format=%s", "inner"],
    ["echo notes > CLAUDE.local.md", /Kept CLAUDE.local.md/, "cat CLAUDE.local.md", "notes"],
    [`${addSubmodule}; echo KEY=1 > lib/.env`, /Kept lib\//, "cat lib/.env", "KEY=1"],
  ];
  for (const [index, [change, line, look, expected]] of cases.entries()) {
    await sh(`cd "$(worktree-create w${index})"; ${change}`);
    const output = await sh(`worktree-remove w${index}`);
    assert.match(output, line);
    await sh(`git reflog expire --all --expire=now; git gc -q --prune=now; ${undoIn(output)}`);
    assert.equal(await sh(`${look}; git status --short`, `w${index}`), expected);
  }
});

test("build output goes, leftovers expire, and what --force saved stays", async () => {
  await using box = await sandbox();
  const { tree, sh } = await repository(box);
  box.configure({ worktrees: { rebuilt: ["/build/"] } });
  await sh(`${commit("node_modules", ".gitignore")}; for name in built left forced; do worktree-create $name; done`);
  await sh("mkdir -p build src/node_modules/a; touch build/out src/node_modules/a/b", "built");
  assert.equal(await sh("worktree-remove built"), `Removed ${tree("built")}`);
  assert.deepEqual(listDir(tree(".removed")), []);

  await sh("mkdir data; echo rows > data/t", "left");
  await sh("echo work > new", "forced");
  assert.match(await sh("worktree-remove left"), /Kept data\/ in .removed\/ for 30 days/);
  await sh("worktree-remove --force forced; worktree-create other");
  const [forced, left] = listDir(tree(".removed")).sort();
  const note = `my repo__worktrees/.removed/${left}/saved.json`;
  box.write(note, { ...JSON.parse(box.read(note)), expiresAt: Date.now() - 1 });
  await sh("worktree-remove other");
  assert.deepEqual(listDir(tree(".removed")), [forced]);
  assert.equal(await sh("git for-each-ref --format='%(refname:lstrip=3)' refs/claude-tmux"), forced);
});

test("an edited copy survives a move of the worktree, and damage to its record", async () => {
  await using box = await sandbox();
  const { tree, sh } = await repository(box);
  box.configure({ worktrees: { copy: ["data"] } });
  await sh("mkdir data; echo rows > data/t; worktree-create moved; worktree-create damaged");
  for (const name of ["moved", "damaged"]) await sh(`echo ${name} >> data/t`, name);
  await sh(`git worktree move '${tree("moved")}' ~/elsewhere; worktree-remove ~/elsewhere`);
  await sh("for record in ~/.local/state/claude-tmux/worktrees/*.json; do echo '{' > $record; done");
  await sh("worktree-remove damaged");
  assert.equal(await sh(`cat '${tree(".removed")}'/*/files/data/t`), "rows\ndamaged\nrows\nmoved");
});

test("a repository that has moved with its worktrees is refused until git has repaired it", async () => {
  await using box = await sandbox();
  const { sh } = await repository(box, "old/app");
  await sh('cd "$(worktree-create fix)"; echo staged > new; git add new; mv ~/old ~/new');
  const cwd = box.path("new/app");
  for (const words of [["fix"], ["--force", "fix"], ["../app__worktrees/fix"]]) {
    assert.match(await box.fails(["worktree-remove", ...words], { cwd }), /git worktree repair/);
  }
  const look = "git worktree repair ../app__worktrees/fix >&2; git -C ../app__worktrees/fix diff --cached --name-only";
  assert.equal(await box.ok(["sh", "-ec", look], { cwd }), "new\n");
});

test("a worktree that is made where a deleted one was keeps that one's staged files", async () => {
  await using box = await sandbox();
  const { tree, sh } = await repository(box);
  await sh(`cd "$(worktree-create fix)"; echo staged > new; git add new; cd; rm -r '${tree("fix")}'`);
  await sh("worktree-create fix; git gc -q --prune=now");
  assert.equal(await sh("git show $(git for-each-ref --format='%(refname)' refs/claude-tmux):new"), "staged");
});

test("--force closes the worktree's idle Claude first", async () => {
  await using box = await sandbox();
  const { tree, sh, fails } = await repository(box);
  await sh("claude-launch . --worktree fix --detach");
  const { pid } = await box.row({ dir: tree("fix"), state: "finished" });
  assert.match(await fails(["worktree-remove", "fix"]), /Claude is running there/);
  assert.match(await sh("worktree-remove --force fix"), /Closed its Claude/);
  assert.deepEqual([isAlive(pid), existsSync(tree("fix"))], [false, false]);
});

/** The cases, one for each command. Each returns whether its command removed or landed something. */
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { assertUndisturbed, readCheckout } from "./checkouts.ts";
import type { Kit } from "./kit.ts";
import type { Oracle } from "./oracle.ts";
import type { Scene } from "./scene.ts";
import { causeMishap } from "./states.ts";
import type { User } from "./user.ts";

interface Cast {
  scene: Scene;
  user: User;
  kit: Kit;
  oracle: Oracle;
}

export const PLAYS = {
  remove: (cast: Cast) => remove(cast, { force: false }),
  force: (cast: Cast) => remove(cast, { force: true }),
  merge,
  release,
};

async function createWorktree({ scene, kit }: Cast) {
  // A branch that is named worktree-* may go with its worktree.
  const name = scene.random.pick(["fix", "worktree-fix"]);
  kit.configure();
  const { code, stdout } = await kit.run(["worktree-create", name]);
  assert.equal(code, 0, "Cannot create the worktree");
  scene.tree = stdout.trim();
  return name;
}

async function remove(cast: Cast, { force }) {
  const { scene, user, kit, oracle } = cast;
  const name = await createWorktree(cast);
  oracle.userTurn(() => {
    user.workInTree(force ? 70 : 15);
    user.workInMain();
    if (scene.chance(30)) causeMishap(scene, user);
  });
  const before = scene.liveTree && readCheckout(scene, scene.liveTree);
  const argv = ["worktree-remove", scene.random.pick([name, scene.tree]), ...force ? ["--force"] : []];
  const { code, stdout } = await kit.run(argv, { allowed: { deletes: ["worktree-fix"] }, gitCalls: 14 });
  const isRemoved = code === 0 && !!before && !scene.liveTree;

  const saved = stdout.match(/--undo (\S+)/)?.[1];
  if (!saved || !isRemoved) return isRemoved;
  oracle.assertNothingLost();
  assert.equal((await kit.run(["worktree-remove", "--undo", saved])).code, 0, "Cannot undo the removal");
  if (stdout.includes("Its work is saved") && !kit.pauses) {
    assertUndisturbed(scene, before, readCheckout(scene, before.dir));
  }
  return isRemoved;
}

async function merge(cast: Cast) {
  const { scene, user, kit, oracle } = cast;
  const name = await createWorktree(cast);
  let work: string[] = [];
  oracle.userTurn(() => {
    work = commitWork(cast, scene.tree);
    user.workInTree(8);
    user.workInMain();
    if (scene.chance(15)) causeMishap(scene, user);
  });
  const flags = ["--squash", "--keep"].filter(() => scene.chance(25));
  const ownBranch = flags.includes("--keep") ? { replaces: name } : { deletes: [name] };
  const allowed = { advancesMain: "tested" as const, ...ownBranch };
  const { code } = await kit.run(["worktree-merge", name, ...flags], { allowed, gitCalls: 45 });
  if (code === 0) assertLanded(scene, scene.main, work);
  return code === 0;
}

async function release(cast: Cast) {
  const { scene, user, kit, oracle } = cast;
  const step = (action: string) => ["claude-backlog", action, join(scene.main, "backlog.md")];
  kit.configure({ worktree: scene.chance(25) });
  oracle.userTurn(() => {
    if (scene.chance(50)) user.workInMain();
    if (scene.chance(30)) user.letTeammatePush();
  });
  const next = await kit.run([...step("next"), "--json"], { allowed: { advancesMain: "remote" } });
  if (next.code !== 0) return false;
  const { dir, branch } = JSON.parse(next.stdout);
  if (dir !== scene.main) scene.tree = dir;

  const [start] = scene.git(dir, "rev-parse", "HEAD");
  const usersOwn = scene.git(scene.main, "log", "--format=%s", "--all", "--not", "--remotes");
  let work: string[] = [];
  oracle.userTurn(() => {
    work = commitWork(cast, dir);
    user.workInTree(8);
    if (scene.tree) user.workInMain();
    if (scene.chance(40)) user.letTeammatePush();
  });
  const subjects = scene.git(dir, "log", "--format=%s", `${start}..${branch}`);
  const allowed = { pushes: subjects.filter((subject) => !usersOwn.includes(subject)) };
  // A commit that comes before the release has read the branch cannot be told from the coder's.
  const afterGitCall = `refs/heads/${branch}^{commit}`;
  const { code } = await kit.run(step("release"), { allowed, gitCalls: 40, afterGitCall });
  if (code !== 0) return false;
  assertLanded(scene, scene.remote, work);
  await kit.run(step("done"), { allowed: { deletes: scene.tree ? [branch] : [] }, gitCalls: 25 });
  return true;
}

/** Commits a new file, and returns the names of the files that must land. */
function commitWork({ user }: Cast, dir: string) {
  user.commit(dir);
  return readdirSync(dir).filter((name) => name.startsWith("work-"));
}

function assertLanded(scene: Scene, repository: string, files: string[]) {
  const landed = scene.git(repository, "ls-tree", "--name-only", "refs/heads/main");
  assert.deepEqual(files.filter((file) => !landed.includes(file)), [], "Not landed, though the command succeeded");
}

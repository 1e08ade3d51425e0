/** A user's clone of the kit: of the working tree, or of the first release. */
import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { DENO_CACHE, ROOT, RUNTIME } from "./programs.ts";
import type { Sandbox } from "./sandbox.ts";

/** The commit of the first release. What its build has stored must open in every later build. */
export const FIRST_RELEASE = "57b05f2052124ec67c9f98b9d4cb559255d88b2f";

const NOT_IN_A_CLONE = /^\/(\.git|dist|node_modules|tests\/\.programs)$/;
const COMMIT_ALL = "git init -q; git add .; git -c user.name=t -c user.email=t@t commit -qm all";

/** Makes a fresh clone of the working tree. Tests have no network, so the clone comes with the npm packages. */
export async function checkout(box: Sandbox, name: string) {
  const dir = box.path(name);
  await commitWorkingTree(box, dir);
  box.env.DENO_DIR = DENO_CACHE;
  await box.ok(["cp", "-RP", join(ROOT, "node_modules"), dir]);
  return dir;
}

/** Whether git has that commit. A shallow clone does not, and neither does an unpacked archive or package. */
export function hasCommit(commit: string) {
  return spawnSync("git", ["-C", ROOT, "cat-file", "-e", `${commit}^{commit}`]).status === 0;
}

/**
 * Makes a fresh clone of an earlier commit, with no npm packages. Deno takes those from the tests' cache, and Bun from
 * `registryUrl`. Both sources hold only the versions that today's `deno.lock` names.
 */
export async function checkoutAt(box: Sandbox, name: string, { commit, registryUrl }: OldCheckout) {
  const dir = box.mkdir(name);
  const archive = box.path("../tmp/release.tar");
  await box.ok(["git", "-C", ROOT, "archive", "--output", archive, commit]);
  await box.ok(["tar", "-xf", archive], { cwd: dir });
  await box.ok(["sh", "-ec", COMMIT_ALL], { cwd: dir });
  Object.assign(box.env, { DENO_DIR: DENO_CACHE, BUN_CONFIG_REGISTRY: registryUrl });
  return dir;
}

interface OldCheckout {
  commit: string;
  registryUrl: string;
}

/** Has Bun fill a clone's `node_modules/`, as the build does. Deno fills that folder whenever a script starts. */
export async function installPackages(box: Sandbox, dir: string) {
  if (RUNTIME === "bun") await box.ok(["bun", "install", "--no-save", "--ignore-scripts"], { cwd: dir });
}

/** Moves a clone to the working tree's files. As after `git pull`, its old `dist/` and `node_modules/` stay. */
export async function pullWorkingTree(box: Sandbox, dir: string) {
  await box.ok(["git", "rm", "-rq", "."], { cwd: dir });
  await commitWorkingTree(box, dir);
}

async function commitWorkingTree(box: Sandbox, dir: string) {
  cpSync(ROOT, dir, { recursive: true, filter: (path) => !NOT_IN_A_CLONE.test(path.slice(ROOT.length)) });
  await box.ok(["sh", "-ec", COMMIT_ALL], { cwd: dir });
}

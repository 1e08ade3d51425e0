/** Looks at a checkout, and checks that a command has left it as it was. */
import assert from "node:assert/strict";
import { existsSync, lstatSync } from "node:fs";
import { join, relative } from "node:path";
import { blobId, walk } from "./inventory.ts";
import type { Scene } from "./scene.ts";

const OPERATIONS = ["rebase-merge", "rebase-apply", "MERGE_HEAD", "MERGE_AUTOSTASH", "CHERRY_PICK_HEAD"];

export type Checkout = ReturnType<typeof readCheckout>;

/** A checkout's branch, commit, operation, index and files. Where git cannot open it, there are only the files. */
export function readCheckout(scene: Scene, dir: string) {
  const words = ["rev-parse", "--absolute-git-dir", "HEAD", "--symbolic-full-name", "HEAD"];
  const [gitDir, head, branch] = scene.tryGit(dir, ...words) ?? [];
  const operation = OPERATIONS.filter((name) => gitDir && existsSync(join(gitDir, name)));
  const index = scene.tryGit(dir, "ls-files", "--stage", "-v") ?? [];
  const files = walk(dir).files.map((file) => `${lstatSync(file).mode} ${blobId(file)}\t${relative(dir, file)}`);
  return { dir, head, branch, operation, entries: [...index, ...files] };
}

/** Checks that nothing has changed but, if the commit has, the files in which the two commits differ. */
export function assertUndisturbed(scene: Scene, before: Checkout, after: Checkout) {
  const { dir } = before;
  assert.equal(after.branch, before.branch, `Changed: the branch of ${dir}`);
  assert.deepEqual(after.operation, before.operation, `Changed: the operation in ${dir}`);
  const hasMoved = after.head !== before.head;
  assert.ok(!hasMoved || !before.operation.length, `Changed: the commit of ${dir}, during an operation`);
  const brought = hasMoved ? scene.git(dir, "diff-tree", "-r", "--name-only", before.head, after.head) : [];
  const onlyIn = (one: Checkout, other: Checkout) => one.entries.filter((entry) => !other.entries.includes(entry));
  const changed = [...onlyIn(before, after), ...onlyIn(after, before)]
    .filter((entry) => !brought.includes(entry.split("\t")[1]));
  assert.ok(!changed.length, `Changed: the index or files of ${dir}:\n${changed.join("\n")}`);
}

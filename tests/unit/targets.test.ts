import assert from "node:assert/strict";
import { test } from "node:test";
import { placeAt } from "../../lib/rules/model.ts";
import { matchTargets, type Named } from "../../lib/rules/targets.ts";

test("a worktree answers to its folder's name only if nothing has that name, and never to main", () => {
  const worktrees: Named[] = [
    { project: "shop@main", dir: "/shop/main", place: placeAt("main:0.0", "") },
    { project: "shop@dev", dir: "/shop/dev" },
    { project: "shop@fix/login", dir: "/shop/fix/login/.claude/worktrees/a", projectDir: "/shop/fix/login" },
  ];
  const projectsFor = (word: string, all = worktrees) => matchTargets(word, undefined, all).map((one) => one.project);
  assert.deepEqual(projectsFor("main"), []);
  assert.deepEqual(projectsFor("shop@main"), ["shop@main"]);
  assert.deepEqual(projectsFor("main:0.0"), ["shop@main"]);
  assert.deepEqual(projectsFor("dev"), ["shop@dev"]);
  assert.deepEqual(projectsFor("login"), ["shop@fix/login"]);
  assert.deepEqual(projectsFor("dev", [...worktrees, { project: "dev", dir: "/dev" }]), ["dev"]);
});

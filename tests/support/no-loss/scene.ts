/** The place where one case plays: a project with a remote, in a home that is made afresh for each case. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { seeded } from "../random.ts";
import type { Sandbox } from "../sandbox.ts";

const PROJECT = `
  printf '[user]\\nname = t\\nemail = t@t\\n[init]\\ndefaultBranch = main\\n' > .gitconfig
  printf '[protocol "file"]\\nallow = always\\n[gc]\\nauto = 0\\n[maintenance]\\nauto = false\\n' >> .gitconfig
  git init -q --template= --bare hub/app.git
  git init -q --template= hub/lib
  (cd hub/lib; echo lib > code; echo .env > .gitignore; git add .; git commit -qm lib)
  git init -q --template= code/app
  cd code/app
  mkdir src data
  for file in src/a src/b shared assumed skipped .env data/seed CLAUDE.md; do echo "$file" > $file; done
  printf '%s\\n' .env /data build/ node_modules/ vendor/ CLAUDE.md '*.local.md' > .gitignore
  echo '- [ ] item' > backlog.md
  git add .
  git commit -qm first
  git remote add origin ~/hub/app.git
  git push -qu origin main`;
const SUBMODULE = "cd code/app; git submodule add -q ~/hub/lib lib; git commit -qm lib; git push -q";

/** Builds the two projects that the cases start from. */
export async function buildTemplates(box: Sandbox) {
  await box.ok(["sh", "-ec", `${PROJECT}; cp -R ~ ~/../plain`]);
  await box.ok(["sh", "-ec", `${SUBMODULE}; cp -R ~ ~/../with-submodule`]);
}

/** The random choices of one case, its folders, and the story of what has happened in them. */
export class Scene {
  random: ReturnType<typeof seeded>;
  story: string[] = [];
  hasSubmodule: boolean;
  /** The folder that holds the main checkout and its worktrees. */
  code: string;
  remote: string;
  /** The worktree, if the case has one. It may have been removed. */
  tree?: string;

  constructor(public box: Sandbox, seed: number) {
    // Seeds that are neighbours would otherwise begin with related numbers.
    this.random = seeded(Math.imul(seed ^ Math.imul(seed, 0x9e3779b1) >>> 15, 0x85ebca6b) >>> 2 | 1);
    this.code = box.path("code");
    this.remote = box.path("hub/app.git");
    this.hasSubmodule = this.chance(30);
    const template = this.hasSubmodule ? "with-submodule" : "plain";
    const { status, stderr } = this.run(box.root, ["sh", "-ec", `rm -rf home; cp -R ${template} home`]);
    assert.equal(status, 0, stderr);
    this.story.push(`a project, ${template}`);
  }

  get main() {
    return `${this.code}/app`;
  }

  /** The worktree, if it is there now. */
  get liveTree() {
    return this.tree && existsSync(`${this.tree}/.git`) ? this.tree : undefined;
  }

  chance(percent: number) {
    return this.random.below(100) < percent;
  }

  /** Runs a command to its end, with only the sandbox's environment and these variables. */
  run(cwd: string, argv: string[], variables = {}) {
    const env = Object.entries({ ...this.box.env, ...variables }).map(([name, value]) => `${name}=${value}`);
    return spawnSync("/usr/bin/env", ["-i", ...env, ...argv], { cwd, encoding: "utf8" });
  }

  /** Runs git with none of the user's settings, and returns its lines, or `undefined` if it fails. */
  tryGit(cwd: string, ...words: string[]) {
    const { status, stdout } = this.run(cwd, ["git", ...words], { GIT_CONFIG_GLOBAL: "/dev/null" });
    return status === 0 ? stdout.split("\n").filter(Boolean) : undefined;
  }

  git(cwd: string, ...words: string[]) {
    return this.tryGit(cwd, ...words) ?? assert.fail(`git ${words.join(" ")} failed in ${cwd}`);
  }
}

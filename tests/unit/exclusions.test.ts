import assert from "node:assert/strict";
import { mkdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { isExcluded } from "../../lib/adapters/store/exclusions.ts";
import { noteWorktreesAbove } from "../../lib/adapters/store/worktree-owners.ts";
import { defaultConfig } from "../../lib/basics/config.ts";
import { scratchFolder } from "../support/scratch.ts";

/** A scratch folder that is the home, and has the kit's state, until it is disposed of. */
function scratchHome() {
  const folder = scratchFolder();
  const dir = realpathSync(folder.dir);
  const before = { HOME: process.env.HOME, XDG_STATE_HOME: process.env.XDG_STATE_HOME };
  Object.assign(process.env, { HOME: dir, XDG_STATE_HOME: join(dir, "state") });
  return {
    ...folder,
    dir,
    [Symbol.dispose]() {
      for (const [name, value] of Object.entries(before)) {
        if (value === undefined) delete process.env[name];
        else process.env[name] = value;
      }
      folder[Symbol.dispose]();
    },
  };
}

test("an exclusion covers a project's subfolders and worktrees, however either is spelt", () => {
  using home = scratchHome();
  const at = (path: string) => join(home.dir, path);
  const folders = [
    "disk/real/.git",
    "disk/real/src",
    "disk/acme",
    "disk/lib",
    "by-hand",
    "clients",
    "shop/.bare",
    "shop/dev",
  ];
  for (const folder of folders) mkdirSync(at(folder), { recursive: true });
  const links = { "secret": "disk/real", "clients/acme": "disk/acme", "clients/up": ".", "disk/real/lib": "disk/lib" };
  for (const [link, target] of Object.entries(links)) symlinkSync(at(target), at(link));
  home.write("by-hand/.git", "gitdir: ../disk/real/.git/worktrees/by-hand\n");
  home.write("shop/.bare/config", "[core]\nbare = true\n");
  home.write("shop/dev/.git", `gitdir: ${at("shop/.bare")}/worktrees/dev\n`);

  const ofSecret = ["disk/real", "disk/real/src", "secret/gone", "by-hand", "by-hand/src", "disk/real__worktrees/gone"];
  const cases = {
    "~/secret": ofSecret,
    "~/disk/real/": ofSecret,
    "Secret": ofSecret,
    "real": ofSecret.slice(0, -1),
    "store": ofSecret,
    "~/secret/src": ["disk/real/src"],
    "~/clients": ["disk/acme"],
    "shop": ["shop/dev", "shop/dev/src"],
    "shop@dev": ["shop/dev", "shop/dev/src"],
    "dev": ["shop/dev", "shop/dev/src"],
    [basename(home.dir)]: [],
    "": [],
  };
  const places = [...ofSecret, "disk/acme", "shop/dev", "shop/dev/src", "disk/really", "disk/lib", "other"];
  for (const [word, expected] of Object.entries(cases)) {
    const config = { ...defaultConfig(), roots: [home.dir] };
    config.history.exclude = [word];
    config.projects.set("store", { dir: at("secret") });
    const excluded = places.filter((place) => isExcluded({ project: basename(place), dir: at(place) }, config));
    assert.deepEqual(excluded, expected, word);
  }
});

test("a worktree that is excluded by its name stays excluded after its removal", () => {
  using home = scratchHome();
  const at = (path: string) => join(home.dir, path);
  mkdirSync(at("api"));
  const far = "far/lib__worktrees/spike";
  const gitDirs = { [far]: "far/lib/.git", "shop/dev": "shop/.bare", "mall/dev": "mall/repo.git" };
  for (const [worktree, gitDir] of Object.entries(gitDirs)) {
    mkdirSync(at(worktree), { recursive: true });
    home.write(`${worktree}/.git`, `gitdir: ${at(gitDir)}/worktrees/one\n`);
    noteWorktreesAbove(at(worktree));
    rmSync(at(worktree), { recursive: true });
  }

  const cases = {
    "api@feat/x": ["api__worktrees/feat/x", "api__worktrees/feat/x/src"],
    "API@spike/": ["api__worktrees/spike"],
    "lib@spike": [far],
    "lib@Spike": [far],
    "shop@dev": ["shop/dev"],
    "mall@dev": ["mall/dev"],
    "api@x": [],
  };
  const places = [...new Set(Object.values(cases).flat()), "api", "api/spike", "api__worktrees/feat/y", "shop/main"];
  for (const [word, expected] of Object.entries(cases)) {
    const config = { ...defaultConfig(), roots: [home.dir] };
    config.history.exclude = [word];
    const excluded = places.filter((place) => isExcluded({ project: basename(place), dir: at(place) }, config));
    assert.deepEqual(excluded, expected, word);
  }
});

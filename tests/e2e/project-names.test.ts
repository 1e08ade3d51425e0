import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { ROOT, runtimeCommand } from "../support/programs.ts";
import { repository } from "../support/repo.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";

/** Clones a small repository as a bare one at `gitDir`, with a worktree in each of the directories. */
async function bareLayout(box: Sandbox, gitDir: string, ...dirs: string[]) {
  if (!box.read("origin/src/a")) await repository(box, "origin");
  await box.ok(["git", "clone", "-q", "--bare", "origin", gitDir]);
  for (const dir of dirs) await box.ok(["git", "-C", gitDir, "worktree", "add", "-q", "--detach", box.path(dir)]);
  const trusted = box.onboarded();
  const own = [gitDir, gitDir.replace(/\/[^/]*$/, ""), ...dirs].map((
    dir,
  ) => [box.path(dir), { hasTrustDialogAccepted: true }]);
  box.write(".claude.json", { ...trusted, projects: { ...trusted.projects, ...Object.fromEntries(own) } });
}

/** The name and the directory that each word stands for. */
async function lookUp(box: Sandbox, ...words: string[]) {
  const script = box.write(
    "look-up.ts",
    `import { findProject, projectName } from ${JSON.stringify(join(ROOT, "lib/adapters/store/projects.ts"))};
    import { defaultConfig } from ${JSON.stringify(join(ROOT, "lib/basics/config.ts"))};
    const config = defaultConfig();
    config.roots.push(${JSON.stringify(box.path("root"))});
    config.projects.set("store", { dir: ${JSON.stringify(box.path("far/away"))} });
    console.log(JSON.stringify(${JSON.stringify(words)}.map((word) => {
      const { name, dir } = findProject(word, config);
      return [name, projectName({ dir }, config), dir];
    })));`,
  );
  return JSON.parse(await box.ok(runtimeCommand(process.execPath, script)));
}

test("each worktree of a bare layout has a name that leads back to it, and only the overseer is main", async () => {
  await using box = await sandbox({ install: false });
  await bareLayout(box, "shop/.bare", "shop/main", "shop/dev", "shop/fix/login");
  await bareLayout(box, "blog.git", "blog.git/main", "blog-dev");
  await bareLayout(box, "a@b/repo.git", "a@b/main", "a@b/dev");
  await bareLayout(box, "root/.git", "root/main", "root/next");
  await bareLayout(box, "far/away/.bare", "far/away/main");
  box.mkdir("plain/main", "plain/other");
  const names = {
    "main": "main",
    "shop/main": "shop@main",
    "shop/dev": "shop@dev",
    "shop/fix/login": "shop@fix/login",
    "blog.git/main": "blog@main",
    "blog-dev": "blog-dev",
    "a@b/main": "a@b@main",
    "a@b/dev": "a@b@dev",
    "root/main": "root@main",
    "root/next": "next",
    "far/away/main": "store@main",
    "plain/main": "plain@main",
  };
  const expected = Object.entries(names).map(([dir, name]) => [name, name, box.path(dir)]);
  assert.deepEqual(await lookUp(box, ...Object.keys(names).map((dir) => box.path(dir))), expected);
  assert.deepEqual(await lookUp(box, ...Object.values(names)), expected);
});

test("shop/main never gets the overseer's messages, and shop/dev still answers to dev", async () => {
  await using box = await sandbox();
  await bareLayout(box, "code/shop/.bare", "code/shop/main", "code/shop/dev");
  const [main, dev] = await Promise.all([box.converse("code/shop/main"), box.launch("code/shop/dev")]);
  assert.deepEqual([main.project, dev.project], ["shop@main", "shop@dev"]);
  assert.deepEqual((await box.panes("#{session_name}")).sort(), ["claude-shop_dev", "claude-shop_main"]);

  // The first release recorded the folder's name, and anyone may call a tmux session "main".
  await box.quiet();
  box.editRecord(main.id, () => ({ project: "main" }));
  box.editRecord(dev.id, () => ({ project: "dev" }));
  await box.tmux("rename-session", "-t", main.pane, "main");
  assert.match(await box.fails(["notify-session", "main", "for the overseer"]), /no Claude is running there/);
  for (const [word, { id, project }] of [["shop@main", main], ["shop@dev", dev], ["dev", dev]] as const) {
    const [sent] = JSON.parse(await box.ok(["notify-session", word, `for ${word}`, "--json"]));
    assert.deepEqual([sent.id, sent.project], [id, project]);
  }
  await box.ok(["notify-session", "shop@main", "from the boss"], { env: { CLAUDE_SESSION_NAME: "boss" } });
  const logged = async (word: string) =>
    JSON.parse(await box.ok(["notify-session", "--log", word, "--json"])).map(({ text }) => text).join();
  for (const word of ["dev", "shop@dev", "~/code/shop/dev"]) assert.equal(await logged(word), "for shop@dev,for dev");
  assert.deepEqual([await logged("boss"), await logged("main")], ["from the boss", ""]);
  box.mkdir("dev");
  assert.equal(await logged("dev"), "");
  assert.match(await box.fails(["notify-session", "dev", "for ~/dev"]), /no Claude is running in ~\/dev/);

  await box.kill(main.pid);
  await box.ok(["claude-launch", "shop@main", "--detach"]);
  await box.row({ id: main.id, project: "shop@main", state: "finished" });
});

test("the worktree commands take a project's name, from any directory", async () => {
  await using box = await sandbox();
  const { tree, sh } = await repository(box, "api");
  await bareLayout(box, "shop/.bare", "shop/main", "shop/dev");
  assert.equal(await box.ok(["worktree-create", "api@fix/login"]), `${tree("fix/login")}\n`);
  const [{ branch }] = JSON.parse(await box.ok(["worktree-create", "--list", "api", "--json"]));
  assert.equal(branch, "fix/login");
  assert.match(await box.fails(["claude-launch", "api@typo"]), /"claude-launch api --worktree typo" makes it/);
  assert.match(await box.fails(["worktree-remove", "--merged", "apj"]), /no directory ~\/apj/);
  assert.match(await box.fails(["worktree-remove", "api"]), /it is the main checkout/);
  await box.ok(["worktree-remove", "api@fix/login"], { cwd: box.path("shop/main") });

  await sh("git worktree add -q ../beside -b topic; git branch api@old");
  assert.equal(await sh("worktree-create api@old"), tree("api@old"));
  await box.ok(["worktree-remove", "beside"], { cwd: "/" });
  await box.ok(["worktree-remove", "shop@dev"]);
  assert.deepEqual([tree("fix/login"), box.path("beside"), box.path("shop/dev")].filter(existsSync), []);
  assert.match(await box.ok(["worktree-create", "shop@new"]), /\/new\n$/);
});

test("claude-backlog takes a project's name for its backlog", async () => {
  await using box = await sandbox();
  await repository(box, "api");
  await box.ok(["worktree-create", "api@fix"]);
  const sourceOf = async (word: string) =>
    JSON.parse(await box.ok(["claude-backlog", "status", word, "--json"])).source;
  await box.ok(["claude-backlog", "add", "api@fix", "Cache it"]);
  assert.match(box.read("api/backlog.md")!, /- \[ \] Cache it/);
  assert.match(await box.ok(["claude-backlog", "status", "api"]), /^~\/api\/backlog.md: 1 open/);

  box.write("api/.backlog.yml", "file: named.md\n");
  box.write("api/named.md", "- [ ] x\n");
  for (const word of ["~/api", "api@fix"]) assert.equal(await sourceOf(word), box.path("api/named.md"));
  const running = box.write("lists/running.md", "- [ ] Held\n");
  await box.ok(["claude-backlog", "next", running, "--project", "api"]);
  assert.equal(await sourceOf("api"), running);
  await box.ok(["claude-backlog", "block", "api", "not now"]);
  assert.match(box.read("lists/running.md")!, /\[-\] Held/);
  await box.ok(["claude-backlog", "stop", "api"]);
  assert.equal(await sourceOf("api"), box.path("api/named.md"));
});

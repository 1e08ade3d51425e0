import assert from "node:assert/strict";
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
  box.editRecord(main.id, () => ({ project: "main" }));
  box.editRecord(dev.id, () => ({ project: "dev" }));
  await box.tmux("rename-session", "-t", main.pane, "main");
  assert.match(await box.fails(["notify-session", "main", "for the overseer"]), /no Claude is running there/);
  for (const [word, { id, project }] of [["shop@main", main], ["shop@dev", dev], ["dev", dev]] as const) {
    const [sent] = JSON.parse(await box.ok(["notify-session", word, `for ${word}`, "--json"]));
    assert.deepEqual([sent.id, sent.project], [id, project]);
  }
  box.mkdir("dev");
  assert.match(await box.fails(["notify-session", "dev", "for ~/dev"]), /no Claude is running in ~\/dev/);

  await box.kill(main.pid);
  await box.ok(["claude-launch", "shop@main", "--detach"]);
  await box.row({ id: main.id, project: "shop@main", state: "finished" });
});

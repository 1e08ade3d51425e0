import assert from "node:assert/strict";
import { test } from "node:test";
import { repository } from "../support/repo.ts";
import { sandbox, until } from "../support/sandbox.ts";

test("our windows are named for their project or branch, and /exit leaves the client in tmux while sessions remain", async () => {
  await using box = await sandbox();
  await repository(box, "shop");
  const shop = await box.launch("shop");
  await box.ok(["claude-launch", "shop", "--worktree", "login", "--detach"]);
  await box.shell("", "new-session", "-s", "mine");
  const windows = () => box.panes("#{session_name} #{?automatic-rename,-,#{window_name}} #{detach-on-destroy}");
  assert.deepEqual(await windows(), ["claude-shop shop off", "claude-shop_login login off", "mine - on"]);

  await (await box.terminal("tmux attach -t =claude-shop")).sees(/^❯/m);
  await box.exit(shop);
  await until(
    "the client shows another session",
    async () => /^(mine|.*login)$/.test(await box.tmux("list-clients", "-F", "#{session_name}")),
  );
});

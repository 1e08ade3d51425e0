/** `worktree-create --adopt`: moves a worktree out of `.claude/worktrees/`. */
import { existsSync, mkdirSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { git, listWorktrees, openRepo, type Repo, type Worktree } from "../../lib/adapters/git/git.ts";
import { readRecords, updateRecord } from "../../lib/adapters/store/conversations.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { realPath } from "../../lib/basics/files.ts";
import { expandHome, isWithin, tilde } from "../../lib/basics/paths.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { type Created, finishWorktree } from "./create.ts";
import { withRepo, withWorktree } from "./locks.ts";
import { pathFor } from "./names.ts";
import { claudesInWorktree } from "./occupants.ts";
import { registerWorktree } from "./ports.ts";
import { readRepoWorktreeSettings } from "./settings.ts";

/** Moves the worktree, and has its conversations come back in the new place. */
export async function adoptWorktree(given: string, config: Config): Promise<Created> {
  const old = realPath(resolve(expandHome(given)));
  const refusal = (reason: string): Error => new Error(`Cannot adopt ${tilde(old)}: ${reason}`);
  const repo = openRepo(old);
  const tree = listWorktrees(repo).find(({ path, isMain }) => path === old && !isMain);
  const name = old.match(/.*\/\.claude\/worktrees\/(.+)/)?.[1];
  if (!tree || !name) throw refusal("it is not a worktree in .claude/worktrees/");
  const settings = await readRepoWorktreeSettings(repo, config);
  const path = pathFor(repo, settings.folder, name);
  return await withWorktree(path, async () => {
    if (existsSync(path)) throw refusal(`${tilde(path)} is already there`);
    const claudes = claudesInWorktree(old);
    const working = claudes.find(({ status }) => status !== "idle");
    if (working) throw refusal(`its Claude (process ${working.process.pid}) is working; let it finish`);
    await withRepo(repo, () => moveWorktree(repo, tree, path));
    await moveConversations(old, path);
    if (claudes.length) {
      warn(
        `Its Claude still has the old path: /exit it, keep the worktree, and run "claude-launch ${quoteShell(path)}"`,
      );
    }
    const record = await registerWorktree({ path, repo: repo.dir, name, stage: "added" });
    return await finishWorktree(repo, record, settings);
  });
}

function moveWorktree(repo: Repo, tree: Worktree, path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  // Claude Code locks the worktrees that it makes.
  git(repo, ["worktree", "move", "--force", "--force", tree.path, path]);
  if (tree.locked !== undefined) git(repo, ["worktree", "unlock", path]);
}

async function moveConversations(old: string, path: string): Promise<void> {
  for (const { id, dir } of readRecords().records.filter(({ dir }) => isWithin(dir, old))) {
    const moved = { dir: join(path, relative(old, dir)), project: undefined, projectDir: undefined };
    await updateRecord(id, (record) => record && { ...record, ...moved });
  }
}

/** Creates a worktree, or finishes one, and says where it is. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { listWorktrees, openRepo, type Repo, type Worktree } from "../../lib/adapters/git/git.ts";
import {
  forgetWorktree,
  readWorktree,
  type WorktreeRecord,
  writeWorktree,
} from "../../lib/adapters/store/worktrees.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { addWorktree } from "./add.ts";
import { withRepo, withWorktree } from "./locks.ts";
import { pathFor } from "./names.ts";
import { registerWorktree } from "./ports.ts";
import { prepareWorktree } from "./prepare.ts";
import { tidyRemoved } from "./removal/tidy.ts";
import { readRepoWorktreeSettings, type RepoWorktreeSettings } from "./settings.ts";
import type { WorktreeRequest } from "./start-point.ts";
import { clearUnfinished } from "./unfinished.ts";

/** A worktree that exists. `problem` says why it is not fully set up. */
export interface Created {
  path: string;
  problem?: string;
}

/** With `setUpAgain`, the setup runs even if it has succeeded before. */
export async function createWorktree(
  request: WorktreeRequest & { setUpAgain?: boolean },
  config: Config,
): Promise<Created> {
  const repo = openRepo(request.cwd);
  const settings = await withRepo(repo, () => readRepoWorktreeSettings(repo, config));
  const path = pathFor(repo, settings.folder, request.name);
  await tidyRemoved(repo, settings);
  return await withWorktree(path, async () => {
    const record = await withRepo(repo, () => findOrAdd(repo, settings, path, request));
    if (!record) return { path: repo.dir };
    if (request.setUpAgain) record.stage = "added";
    return await finishWorktree(repo, record, settings);
  });
}

/** The worktree's record; none if the branch is the main checkout's, which is left as it is. */
async function findOrAdd(
  repo: Repo,
  settings: RepoWorktreeSettings,
  path: string,
  request: WorktreeRequest,
): Promise<WorktreeRecord | undefined> {
  const { name } = request;
  if (readWorktree(path)?.stage === "adding") await clearUnfinished(repo, path, name);
  const trees = listWorktrees(repo);
  const present = trees.filter((tree) => existsSync(join(tree.path, ".git")));
  const found = present.find(({ branch }) => branch === name) ?? present.find((tree) => tree.path === path);
  if (found) return await reuse(repo, found, name);

  const earlier = readWorktree(path);
  const record = await registerWorktree({ path, repo: repo.dir, name, stage: "adding" });
  try {
    const start = addWorktree({ repo, settings, trees }, path, request);
    const base = start.kind === "new" ? { base: start.commit, baseBranch: start.baseBranch } : {};
    return { ...record, ...base, stage: "added" };
  } catch (error) {
    if (earlier) writeWorktree(earlier);
    else forgetWorktree(path);
    throw error;
  }
}

async function reuse(repo: Repo, tree: Worktree, name: string): Promise<WorktreeRecord | undefined> {
  warn(`Reusing ${tilde(tree.path)}, on ${tree.branch ?? "a detached HEAD"}`);
  if (tree.isMain) return undefined;
  const record = readWorktree(tree.path);
  if (!record) return await registerWorktree({ path: tree.path, repo: repo.dir, name, stage: "added" });
  return record.stage === "adding" ? { ...record, stage: "added" } : record;
}

/** Prepares a worktree that git has made. A failure is returned, since the worktree is still worth having. */
export async function finishWorktree(
  repo: Repo,
  record: WorktreeRecord,
  settings: RepoWorktreeSettings,
): Promise<Created> {
  const { path, name, port } = record;
  try {
    await prepareWorktree(repo, record, settings);
    warn(`${name} is in ${tilde(path)}, with port ${port}`);
    return { path };
  } catch (error) {
    writeWorktree(record);
    const fix = `"worktree-create ${quoteShell(name)}" runs it again`;
    return { path, problem: `Its setup failed: ${messageOf(error)}; ${fix}` };
  }
}

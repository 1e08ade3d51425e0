/** Creates a worktree, or finishes or adopts one, and says where it is. */
import { existsSync, mkdirSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { git, listWorktrees, openRepo, type Repo } from "../../lib/adapters/git/git.ts";
import { readRecords, updateRecord } from "../../lib/adapters/store/conversations.ts";
import {
  forgetWorktree,
  readWorktree,
  type WorktreeRecord,
  writeWorktree,
} from "../../lib/adapters/store/worktrees.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { realPath } from "../../lib/basics/files.ts";
import { expandHome, isWithin, tilde } from "../../lib/basics/paths.ts";
import { quoteShell } from "../../lib/rules/quote.ts";
import { addWorktree, clearUnfinished, existing, pathFor, type WorktreeRequest } from "./add.ts";
import { withRepo, withWorktree } from "./admin.ts";
import { claudesInWorktree } from "./occupants.ts";
import { prepare, register } from "./prepare.ts";
import { readSettings, type Settings } from "./settings.ts";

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
  const { name, cwd } = request;
  const repo = openRepo(cwd);
  const settings = await withRepo(repo, () => readSettings(repo, config));
  const path = pathFor(repo, settings.folder, name);
  return await withWorktree(path, async () => {
    const record = await withRepo(repo, () => findOrAdd(repo, settings, path, request));
    if (!record) return { path: repo.dir };
    if (request.setUpAgain) record.stage = "added";
    return await finish(repo, record, settings);
  });
}

/** The worktree's record; none if the branch is the main checkout's, which is left as it is. */
async function findOrAdd(
  repo: Repo,
  { folder }: Settings,
  path: string,
  request: WorktreeRequest,
): Promise<WorktreeRecord | undefined> {
  const { name } = request;
  if (readWorktree(path)?.stage === "adding") await clearUnfinished(repo, path, name);
  const trees = listWorktrees(repo);
  const found = existing(trees, name, path);
  if (found) {
    warn(`Reusing ${tilde(found.path)}, on ${found.branch ?? "a detached HEAD"}`);
    if (found.isMain) return undefined;
    const record = readWorktree(found.path) ??
      await register({ path: found.path, repo: repo.dir, name, stage: "added" });
    return record.stage === "adding" ? { ...record, stage: "added" } : record;
  }
  const record = await register({ path, repo: repo.dir, name, stage: "adding" });
  try {
    return { ...record, base: addWorktree(repo, trees, folder, path, request), stage: "added" };
  } catch (error) {
    if (!existsSync(join(path, ".git"))) forgetWorktree(path);
    throw error;
  }
}

async function finish(repo: Repo, record: WorktreeRecord, settings: Settings): Promise<Created> {
  const { path, name, port } = record;
  try {
    await prepare(repo, record, settings);
    warn(`${name} is in ${tilde(path)}, with port ${port}`);
    return { path };
  } catch (error) {
    writeWorktree(record);
    return {
      path,
      problem: `Its setup failed: ${messageOf(error)}; "worktree-create ${quoteShell(name)}" runs it again`,
    };
  }
}

/** Moves a worktree out of `.claude/worktrees/`, and has its conversations come back in the new place. */
export async function adoptWorktree(given: string, config: Config): Promise<Created> {
  const old = realPath(resolve(expandHome(given)));
  const repo = openRepo(old);
  const tree = listWorktrees(repo).find(({ path, isMain }) => path === old && !isMain);
  const name = old.match(/.*\/\.claude\/worktrees\/(.+)/)?.[1];
  if (!tree || !name) throw new Error(`Cannot adopt ${tilde(old)}: it is not a worktree in .claude/worktrees/`);
  const settings = await readSettings(repo, config);
  const path = pathFor(repo, settings.folder, name);
  return await withWorktree(path, async () => {
    if (existsSync(path)) throw new Error(`Cannot adopt ${tilde(old)}: ${tilde(path)} is already there`);
    const claudes = claudesInWorktree(old);
    const working = claudes.find(({ status }) => status !== "idle");
    if (working) {
      throw new Error(
        `Cannot adopt ${tilde(old)}: its Claude (process ${working.process.pid}) is working; let it finish`,
      );
    }
    mkdirSync(dirname(path), { recursive: true });
    await withRepo(repo, () => {
      // Claude Code locks the worktrees that it makes.
      git(repo.gitDir, ["worktree", "move", "--force", "--force", old, path]);
      if (tree.locked !== undefined) git(repo.gitDir, ["worktree", "unlock", path]);
    });
    for (const { id, dir } of readRecords().records.filter(({ dir }) => isWithin(dir, old))) {
      const moved = { dir: join(path, relative(old, dir)), project: undefined, projectDir: undefined };
      await updateRecord(id, (now) => now && { ...now, ...moved });
    }
    if (claudes.length) {
      warn(
        `Its Claude still has the old path: /exit it, keep the worktree, and run "claude-launch ${quoteShell(path)}"`,
      );
    }
    return await finish(repo, await register({ path, repo: repo.dir, name, stage: "added" }), settings);
  });
}

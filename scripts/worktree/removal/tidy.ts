/** Clears up after earlier commands: killed removals, expired leftovers, and the scratch worktree of a killed landing. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { git, type Repo } from "../../../lib/adapters/git/git.ts";
import { messageOf, warn } from "../../../lib/basics/cli/errors.ts";
import { listDir } from "../../../lib/basics/files.ts";
import { LockBusy } from "../../../lib/basics/lock.ts";
import { tilde } from "../../../lib/basics/paths.ts";
import { deleteAbandonedScratch } from "../landing/scratch.ts";
import { withRepo, withWorktree } from "../locks.ts";
import type { RepoWorktreeSettings } from "../settings.ts";
import { deleteSaved, readSaved, removedFolder, type SavedWorktree } from "./saved.ts";
import { abandonRemoval, finishRemoval, type Removal, unregister } from "./take-away.ts";

/** Tidies a repository's removed worktrees, and returns those whose removal it finished. Call it with no lock held. */
export async function tidyRemoved(
  repo: Repo,
  settings: RepoWorktreeSettings,
): Promise<SavedWorktree[]> {
  await deleteAbandonedScratch(repo);
  const finished: SavedWorktree[] = [];
  const folder = removedFolder(settings.folder);
  for (const dir of listDir(folder).map((name) => join(folder, name))) {
    const stored = readSaved(dir);
    if ("problem" in stored) warn(stored.problem);
    if (stored.kind !== "valid" || !belongsTo(repo, stored.value)) continue;
    const saved = stored.value;
    try {
      if (!saved.pending) deleteIfExpired(repo, dir, saved);
      else if (await withWorktree(saved.path, () => resume({ repo, settings, dir, say: warn }), 0)) {
        finished.push(saved);
      }
    } catch (error) {
      // A busy lock means that the removal is still running.
      if (!(error instanceof LockBusy)) warn(`Cannot tidy ${tilde(dir)}: ${messageOf(error)}`);
    }
  }
  return finished;
}

/** Repositories can share a folder. If a repository has moved, its leftovers have the old path, and they stay. */
function belongsTo(repo: Repo, saved: SavedWorktree): boolean {
  return saved.gitDir === repo.gitDir;
}

function deleteIfExpired(repo: Repo, dir: string, { expiresAt, ref }: SavedWorktree): void {
  if (expiresAt === undefined || expiresAt > Date.now()) return;
  git(repo, ["update-ref", "-d", ref]);
  deleteSaved(dir);
}

/** Finishes a killed removal, or takes it back if it had moved nothing. True means that the worktree is gone. */
async function resume(known: Omit<Removal, "saved">): Promise<boolean> {
  const { repo, dir } = known;
  const stored = readSaved(dir);
  if (stored.kind !== "valid" || !stored.value.pending) return false;
  const removal = { ...known, saved: { ...stored.value, pending: stored.value.pending } };
  if (!existsSync(join(dir, "files")) && !existsSync(join(dir, "git"))) {
    abandonRemoval(removal);
    return false;
  }
  await withRepo(repo, () => unregister(removal));
  finishRemoval(removal).forEach(warn);
  return true;
}

/** Clears away what git left when it was killed while it made a worktree. */
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { git, type Repo, splitAtNul } from "../../lib/adapters/git/git.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { fileSize, listDir, readText, removeFile } from "../../lib/basics/files.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { waitFor } from "../../lib/basics/wait.ts";
import { adminDirs, registeredPath } from "./admin.ts";
import { INITIALIZING } from "./checkout.ts";

/** If only our script was killed, git is still at work, and gets this long to finish. */
const GRACE_MS = 2000;

/** Makes the path free for a new attempt, unless git has finished after all. Anything of the user's is set aside. */
export async function clearUnfinished(repo: Repo, path: string, name: string): Promise<void> {
  const unfinished = (): string[] => adminDirs(repo).filter((admin) => isUnfinished(admin, path));
  const hasFinished = await waitFor(() => !unfinished().length, GRACE_MS, 100);
  removeFile(join(repo.gitDir, "refs/heads", `${name}.lock`));
  if (hasFinished) return;
  for (const admin of unfinished()) rmSync(admin, { recursive: true });
  removeFile(join(path, ".git"));
  if (!listDir(path).length || !holdsWork(repo, path, name)) return rmSync(path, { recursive: true, force: true });
  const aside = `${path}.unfinished-${Date.now()}`;
  renameSync(path, aside);
  warn(`What was in the unfinished worktree is now in ${tilde(aside)}`);
}

function isUnfinished(admin: string, path: string): boolean {
  return readText(join(admin, "locked"))?.trim() === INITIALIZING && (registeredPath(admin) ?? path) === path;
}

/** Whether a file is there that the branch does not have. An empty file is one that git had only begun to write. */
function holdsWork({ gitDir }: Repo, path: string, name: string): boolean {
  const env = { GIT_DIR: gitDir, GIT_WORK_TREE: path, GIT_INDEX_FILE: join(gitDir, "claude-tmux.index") };
  try {
    git(path, ["read-tree", `refs/heads/${name}`], { env });
    const files = splitAtNul(git(path, ["ls-files", "-z", "--others", "--modified"], { env }));
    return files.some((file) => fileSize(join(path, file)));
  } finally {
    removeFile(env.GIT_INDEX_FILE);
  }
}

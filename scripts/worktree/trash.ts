/** What `--force` saves: the whole folder, and git's own for it, so that the index and submodules come back too. */
import { cpSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import {
  commitOf,
  git,
  listWorktrees,
  openRepo,
  type Repo,
  tryGit,
  type Worktree,
} from "../../lib/adapters/git/git.ts";
import { readWorktree, type WorktreeRecord, writeWorktree } from "../../lib/adapters/store/worktrees.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { listDir, readText, tryJson, writeAtomic } from "../../lib/basics/files.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { findProgram, run } from "../../lib/basics/programs.ts";
import { adminDirOf, ignoreIn, withRepo } from "./admin.ts";
import { INSTRUCTIONS, isOurLink, LOCAL_SETTINGS, register } from "./prepare.ts";

interface Saved extends Pick<Worktree, "path" | "head" | "branch"> {
  version: 1;
  gitDir: string;
  admin: string;
  /** It keeps the commits and the staged files from git's clean-up. */
  ref: string;
  record?: WorktreeRecord;
}

function move(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  const { ok, stderr } = run([findProgram("mv")!, from, to], { timeoutMs: 3_600_000 });
  if (!ok) throw new Error(`Cannot move ${from}: ${stderr.trim()}`);
}

/** Moves the worktree into the folder's `.removed`, and returns where it is. */
export function moveToRemoved(repo: Repo, { path, head, branch }: Worktree, folder: string): string {
  const admin = adminDirOf(path);
  const name = `${basename(admin)}-${new Date().toISOString().replace(/\D/g, "")}`;
  const dir = join(folder, ".removed", name);
  const ref = `refs/claude-tmux/removed/${name}`;
  // An index with conflicts makes no tree, but then its files are in commits.
  const tree = tryGit(path, ["write-tree"]).stdout.trim() || `${head}^{tree}`;
  const identity = ["-c", "user.name=claude-tmux-kit", "-c", "user.email=", "-c", "commit.gpgSign=false"];
  git(repo.gitDir, [
    "update-ref",
    ref,
    git(repo.gitDir, [...identity, "commit-tree", "-p", head, "-m", "Staged files", tree]),
  ]);
  const saved: Saved = { version: 1, path, head, branch, gitDir: repo.gitDir, admin, ref, record: readWorktree(path) };
  writeAtomic(join(dir, "saved.json"), `${JSON.stringify(saved, null, 2)}\n`);
  cpSync(admin, join(dir, "git"), { recursive: true });
  move(path, join(dir, "files"));
  rmSync(admin, { recursive: true });
  return dir;
}

/** Puts a saved worktree back where it was, and returns that path. */
export async function bringBack(dir: string): Promise<string> {
  const saved = tryJson<Saved>(readText(join(dir, "saved.json")));
  if (saved?.version !== 1 || !existsSync(join(dir, "files"))) {
    throw new Error(`${tilde(dir)} is not a worktree that --force saved`);
  }
  const { path, head, branch, gitDir, record } = saved;
  const repo = openRepo(gitDir);
  await withRepo(repo, () => {
    if (listDir(path).length) {
      throw new Error(`Cannot bring it back while ${tilde(path)} is in use; its files are in ${tilde(dir)}/files`);
    }
    const others = listWorktrees(repo).filter((tree) => tree.path !== path);
    const isTaken = (admin: string): boolean =>
      existsSync(admin) && readText(join(admin, "gitdir"))?.trim() !== join(path, ".git");
    let admin = saved.admin;
    if (isTaken(admin) && existsSync(join(dir, "git/modules"))) {
      throw new Error(
        `Cannot bring back its submodules while another worktree has ${tilde(admin)}; its files are in ${
          tilde(dir)
        }/files`,
      );
    }
    for (let number = 1; isTaken(admin); number++) admin = `${saved.admin}${number}`;
    cpSync(join(dir, "git"), admin, { recursive: true });
    writeAtomic(join(dir, "files/.git"), `gitdir: ${admin}\n`, 0o644);
    rmSync(path, { recursive: true, force: true });
    move(join(dir, "files"), path);
    const tip = branch && commitOf(gitDir, `refs/heads/${branch}`);
    if (branch && !tip) git(gitDir, ["branch", "--", branch, head]);
    else if (branch && (tip !== head || others.some((tree) => tree.branch === branch))) {
      git(path, ["update-ref", "--no-deref", "HEAD", head]);
      warn(`${branch} has moved on or is checked out elsewhere, so the worktree's HEAD is detached`);
    }
    if (record) {
      ignoreIn(repo, admin, [
        LOCAL_SETTINGS,
        ...isOurLink(path, repo.dir) ? [INSTRUCTIONS] : [],
        ...Object.keys(record.copies),
      ]);
    }
    git(gitDir, ["update-ref", "-d", saved.ref]);
  });
  if (record) writeWorktree({ ...record, port: (await register(record)).port });
  rmSync(dir, { recursive: true });
  return path;
}

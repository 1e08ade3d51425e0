/** Finds all that there is in a scene, with only git and the file system. */
import { createHash } from "node:crypto";
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join, relative } from "node:path";
import type { Scene } from "./scene.ts";

/** Build output may be deleted, the backlog's list gets marks, and a scratch worktree holds only copies. */
const NOT_THE_USERS = /^(built\.js|backlog\.md)$|__landing/;
/** The files in which a paused operation keeps a commit that no ref has. */
const PAUSED_COMMITS = ["MERGE_HEAD", "MERGE_AUTOSTASH", "rebase-merge/autostash", "rebase-merge/orig-head"];
/** `git add -N` puts this in the index. It has no bytes to lose. */
const EMPTY_FILE = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";

/** The id that git would give a file or link. Line ends do not count, since `core.autocrlf` changes them. */
export function blobId(path: string) {
  const raw = lstatSync(path).isSymbolicLink() ? readlinkSync(path) : readFileSync(path, "utf8");
  const text = raw.replaceAll("\r\n", "\n");
  return createHash("sha1").update(`blob ${new TextEncoder().encode(text).length}\0${text}`).digest("hex");
}

/** The files below a folder, and its git directories, which are not searched for files. */
export function walk(dir: string, found = { files: [] as string[], gitDirs: [] as string[] }, { inGit = false } = {}) {
  const isGitDir = existsSync(join(dir, "HEAD"));
  if (isGitDir) found.gitDirs.push(dir);
  for (const entry of readdirSync(dir, { withFileTypes: true })) {
    const path = join(dir, entry.name);
    if (NOT_THE_USERS.test(entry.name) || (isGitDir && !/^(modules|worktrees)$/.test(entry.name))) continue;
    if (entry.isDirectory()) walk(path, found, { inGit: inGit || isGitDir });
    else if (!inGit && !isGitDir && entry.name !== ".git") found.files.push(path);
  }
  return found;
}

/**
 * The id of each file's content and of each commit, with a place where it is. An object in git counts only if a ref, a
 * reflog, an index or a paused operation holds it, because `git gc` deletes the others.
 */
export function takeInventory(scene: Scene) {
  const { home } = scene.box;
  const inventory = new Map<string, string>();
  const { files, gitDirs } = walk(join(home, existsSync(join(home, "code")) ? "code" : "code-moved"));
  for (const gitDir of gitDirs) {
    for (const line of objectsIn(scene, gitDir)) {
      inventory.set(line.slice(0, 40), `${line.slice(41) || "a commit"} in ${relative(home, gitDir)}`);
    }
  }
  for (const file of files) inventory.set(blobId(file), relative(home, file));
  inventory.delete(EMPTY_FILE);
  return inventory;
}

function objectsIn(scene: Scene, gitDir: string) {
  const paused = PAUSED_COMMITS.map((name) => join(gitDir, name)).filter((path) => existsSync(path));
  const roots = ["--all", "--reflog", "--indexed-objects", ...paused.map((path) => readFileSync(path, "utf8").trim())];
  const git = (...words: string[]) =>
    scene.tryGit(scene.box.home, `--git-dir=${gitDir}`, "--work-tree=.", "rev-list", ...words, ...roots);
  // git cannot open a worktree's git directory that was moved out of its repository, so that holds nothing.
  const commits = git();
  if (!commits) return [];
  // Trees are left out: an index has trees of its own, which hold nothing that its files do not.
  return [...commits, ...git("--objects", "--filter=object:type=blob", "--filter-provided-objects") ?? []];
}

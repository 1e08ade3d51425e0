/** From what the user typed to one worktree: a name, a branch, a path, or project@name. */
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import { bareLayoutOf } from "../../lib/adapters/git/bare-layout.ts";
import { listWorktrees, openRepo, type Repo, tryGit, type Worktree } from "../../lib/adapters/git/git.ts";
import {
  completeProjects,
  findProject,
  noSuchProject,
  projectName,
  splitWorktreeName,
} from "../../lib/adapters/store/projects.ts";
import { readWorktree, readWorktrees } from "../../lib/adapters/store/worktrees.ts";
import type { Config } from "../../lib/basics/config.ts";
import { realPath } from "../../lib/basics/files.ts";
import { readableChildren } from "../../lib/basics/folders.ts";
import { expandHome, tilde } from "../../lib/basics/paths.ts";
import { didYouMean } from "../../lib/rules/text.ts";
import { linkedAdminDir } from "./admin.ts";
import { type OpenedRepo, openWithWorktrees, type RepoWorktreeSettings } from "./settings.ts";

/** One worktree, with its repository and that repository's settings. */
export interface FoundWorktree {
  repo: Repo;
  settings: RepoWorktreeSettings;
  tree: Worktree;
}

/** A repository, and the word that names a worktree in it. */
export interface Lookup extends OpenedRepo {
  word: string;
  /** The directory of the project that the word also names, if there is one. */
  projectDir?: string;
}

function isPath(word: string): boolean {
  return /^[/~.]/.test(word);
}

function asPath(word: string): string {
  return realPath(resolve(expandHome(word)));
}

/** Opens the repository that a word belongs to. */
export async function lookUp(word: string, config: Config): Promise<Lookup> {
  const { repo, name } = repoFor(word, config);
  const project = name === word ? findProject(word, config) : undefined;
  return {
    ...await openWithWorktrees(repo, config),
    word: name,
    projectDir: project?.exists ? project.dir : undefined,
  };
}

function repoFor(word: string, config: Config): { repo: Repo; name: string } {
  const path = asPath(word);
  const recordedRepo = readWorktree(path)?.repo;
  if ((isPath(word) || recordedRepo) && existsSync(join(path, ".git"))) return { repo: openCheckout(path), name: word };
  if (recordedRepo) return { repo: openRepo(recordedRepo), name: word };

  const named = findProject(word, config);
  const isCheckout = named.exists && existsSync(join(named.dir, ".git"));
  if (isCheckout && word.includes("@")) return { repo: openCheckout(named.dir), name: named.dir };
  // The worktree may be gone, or have been made by plain git, or be named here by its branch.
  const split = splitWorktreeName(word, config);
  if (split) return { repo: openProjectRepo(split.project.dir), name: split.name };
  try {
    return { repo: openRepo(process.cwd()), name: word };
  } catch (error) {
    const dir = onlyRepoWith(word, config) ?? (isCheckout ? named.dir : undefined);
    if (!dir) throw error;
    return { repo: openRepo(dir), name: word };
  }
}

/** The folder of a bare layout need not have a ".git" that leads to its repository. */
function openProjectRepo(dir: string): Repo {
  return openRepo(checkoutOfProject(dir));
}

/** A directory in which git finds the project's repository. */
export function checkoutOfProject(dir: string): string {
  if (existsSync(join(dir, ".git"))) return dir;
  return readableChildren(dir).find((child) => bareLayoutOf(child) === dir) ?? dir;
}

/** Has the rest of the command act on the project that the word names, as if it had been run there. */
export function enterProject(word: string | undefined, config: Config): void {
  if (word === undefined) return;
  const project = findProject(word, config);
  if (!word || !project.exists) throw noSuchProject(word, project, config);
  process.chdir(checkoutOfProject(project.dir));
}

/**
 * Where to make the worktree that a word names, and its name there. A branch's name may have an "@" too, so
 * "project@name" needs that project to be a repository, and yields to a branch of the current one.
 */
export function placeForNew(word: string, config: Config): { cwd: string; name: string } {
  const here = { cwd: process.cwd(), name: word };
  const split = splitWorktreeName(word, config);
  if (!split || tryGit(".", ["show-ref", "--", word]).ok) return here;
  const cwd = checkoutOfProject(split.project.dir);
  return tryGit(cwd, ["rev-parse", "--git-dir"]).ok ? { cwd, name: split.name } : here;
}

function openCheckout(path: string): Repo {
  const admin = linkedAdminDir(path);
  if (!admin || existsSync(admin)) return openRepo(path);
  throw new Error(`${tilde(path)} has lost its repository (if that was moved, run "git worktree repair" there)`);
}

/** Outside any repository, a name will do if only one project has a worktree of that name. */
function onlyRepoWith(name: string, config: Config): string | undefined {
  const repos = readWorktrees().filter((record) => record.name === name).map(({ repo }) => repo);
  if (repos.length <= 1) return repos[0];
  const choices = repos.map((dir) => `${projectName({ dir }, config)}@${name}`);
  throw new Error(`Several projects have a worktree "${name}": give ${choices.join(" or ")}`);
}

/** The one among these worktrees that the word names: by its name, else its branch, its path or its project's name. */
export function matchWorktree<T extends Pick<Worktree, "path" | "branch">>(
  { word, settings, projectDir }: Lookup,
  trees: T[],
): T | undefined {
  const atPath = trees.find(({ path }) => path === asPath(word));
  if (isPath(word)) return atPath;
  const named = trees.find(({ path }) => path === join(settings.folder, word));
  return named ?? trees.find(({ branch }) => branch === word) ?? atPath ??
    trees.find(({ path }) => path === projectDir);
}

/** The linked worktree that the word names. `verb` is for the error. */
export function requireWorktree(lookup: Lookup, verb: string): FoundWorktree {
  const { repo, settings, trees, word } = lookup;
  const tree = matchWorktree(lookup, trees);
  if (!tree) {
    const hint = didYouMean(word, worktreeBranches(trees));
    throw new Error(`Cannot ${verb} "${word}": it is not a registered worktree${hint}`);
  }
  if (tree.isMain) throw new Error(`Cannot ${verb} ${tilde(tree.path)}: it is the main checkout`);
  return { repo, settings, tree };
}

/** The worktree as it is now; `undefined` if it has been removed. The caller holds the repository. */
export function currentState({ repo, tree }: FoundWorktree): Worktree | undefined {
  return listWorktrees(repo).find(({ path }) => path === tree.path);
}

/** The branches of the linked worktrees. */
export function worktreeBranches(trees: Worktree[]): string[] {
  return trees.flatMap(({ branch, isMain }) => branch && !isMain ? branch : []);
}

/** The worktrees of this repository, or outside any repository those of every project, for a shell's completion. */
export async function completeWorktrees(_words: string[], flag?: string): Promise<string[]> {
  if (flag) return [];
  const ofProjects = (await completeProjects()).filter((name) => name.includes("@"));
  const isInRepo = tryGit(".", ["rev-parse", "--git-dir"]).ok;
  return isInRepo ? worktreeBranches(listWorktrees(openRepo("."))) : ofProjects;
}

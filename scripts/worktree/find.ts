/** From what the user typed to one worktree: a name, a branch, a path, or project@name. */
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import { listWorktrees, openRepo, type Repo, tryGit, type Worktree } from "../../lib/adapters/git/git.ts";
import { completeProjects, findProject, projectName } from "../../lib/adapters/store/projects.ts";
import { readWorktree, readWorktrees } from "../../lib/adapters/store/worktrees.ts";
import type { Config } from "../../lib/basics/config.ts";
import { realPath } from "../../lib/basics/files.ts";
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
  return { ...await openWithWorktrees(repo, config), word: name };
}

function repoFor(word: string, config: Config): { repo: Repo; name: string } {
  const path = asPath(word);
  const recordedRepo = readWorktree(path)?.repo;
  if ((isPath(word) || recordedRepo) && existsSync(join(path, ".git"))) return { repo: openCheckout(path), name: word };
  if (recordedRepo) return { repo: openRepo(recordedRepo), name: word };

  const [, projectWord, name] = word.match(/^([^@]+)@(.+)/) ?? [];
  const project = projectWord ? findProject(projectWord, config) : undefined;
  if (project?.exists) return { repo: openRepo(project.dir), name };
  const named = name ? findProject(word, config) : undefined;
  if (named?.exists) return { repo: openCheckout(named.dir), name: named.dir };
  try {
    return { repo: openRepo(process.cwd()), name: word };
  } catch (error) {
    return { repo: openRepo(onlyRepoWith(word, config, error)), name: word };
  }
}

function openCheckout(path: string): Repo {
  const admin = linkedAdminDir(path);
  if (!admin || existsSync(admin)) return openRepo(path);
  throw new Error(`${tilde(path)} has lost its repository (if that was moved, run "git worktree repair" there)`);
}

/** Outside any repository, a name will do if only one project has a worktree of that name. */
function onlyRepoWith(name: string, config: Config, whyNotHere: unknown): string {
  const repos = readWorktrees().filter((record) => record.name === name).map(({ repo }) => repo);
  if (!repos.length) throw whyNotHere;
  if (repos.length === 1) return repos[0];
  const choices = repos.map((dir) => `${projectName({ dir }, config)}@${name}`);
  throw new Error(`Several projects have a worktree "${name}": give ${choices.join(" or ")}`);
}

/** The one among these worktrees that the word names. A name wins over a branch, and a branch over a relative path. */
export function matchWorktree<T extends Pick<Worktree, "path" | "branch">>(
  { word, settings }: Lookup,
  trees: T[],
): T | undefined {
  const atPath = trees.find(({ path }) => path === asPath(word));
  if (isPath(word)) return atPath;
  const named = trees.find(({ path }) => path === join(settings.folder, word));
  return named ?? trees.find(({ branch }) => branch === word) ?? atPath;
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

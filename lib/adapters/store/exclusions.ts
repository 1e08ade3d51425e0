/** The conversations of which the user wants no copy kept. */
import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import type { Config } from "../../basics/config.ts";
import { readableChildren } from "../../basics/folders.ts";
import { mayHang } from "../../basics/mounts.ts";
import { expandHome, home, isWithin } from "../../basics/paths.ts";
import { isShortName } from "../../rules/targets.ts";
import { shortHash } from "../../rules/text.ts";
import { accountDir, accountOf } from "../claude/claude.ts";
import { knownAccounts } from "./accounts.ts";
import { dirsNamedBy, isPath, MAIN, projectName, spellingsOf } from "./projects.ts";
import { foldersUpFrom, repositoriesAbove } from "./worktree-owners.ts";

/** Where a conversation ran. */
export interface Workplace {
  project: string;
  dir: string;
}

/** What `history.exclude` stands for on this disk. */
interface Exclusions {
  /** The names of projects, in lower case. */
  names: string[];
  /** Everything in these directories is excluded. */
  dirs: string[];
}

/** No shell reads the config. Taken as it is, "$HOME/api" would exclude nothing, and nothing would say so. */
const HOME_VARIABLE = /^\$(HOME|\{HOME\})(?=\/|$)/;

/** A command asks about the same few directories for each of thousands of transcripts and lines. */
const known = new WeakMap<Config, { exclusions: Exclusions; answers: Map<string, boolean> }>();

function knownFor(config: Config): { exclusions: Exclusions; answers: Map<string, boolean> } {
  const found = known.get(config) ?? { exclusions: resolveExclusions(config), answers: new Map() };
  known.set(config, found);
  return found;
}

/** A text that changes whenever `history.exclude` covers something else. */
export function exclusionsStamp(config: Config): string {
  return shortHash(JSON.stringify(knownFor(config).exclusions));
}

function resolveExclusions(config: Config): Exclusions {
  const words = config.history.exclude.filter(Boolean).map((word) => word.replace(HOME_VARIABLE, "~"));
  const names = words.filter((word) => !isPath(word)).map((word) => word.replace(/\/+$/, "").toLowerCase());
  const named = words.flatMap((word) => dirsNamedBy(word, config));
  const worktrees = words.filter((word) => !isPath(word)).flatMap((word) => worktreeDirsNamedBy(word, config));
  const dirs = [...named, ...worktrees, ...named.flatMap((dir) => linkedProjectsIn(dir, config))].sort();
  return { names, dirs: [...new Set([...dirs, ...dirs.flatMap((dir) => worktreeFoldersOf(dir, config))])] };
}

/** Where the links in a folder of projects lead. A link in a repository is to something that the project only uses. */
function linkedProjectsIn(dir: string, config: Config): string[] {
  if (mayHang(dir) || existsSync(join(dir, ".git"))) return [];
  const [real] = spellingsOf(dir).slice(-1);
  const links = readableChildren(real).filter((path) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink());
  const targets = links.flatMap((link) => spellingsOf(resolve(real, readlinkSync(link))));
  return targets.filter((target) => !isWithin(target, real) && !isAboveProjects(target, config));
}

/** The folders that hold a repository's worktrees and no other's. They cover the worktrees that have been removed. */
function worktreeFoldersOf(repo: string, config: Config): string[] {
  return foldersFor(repo, worktreePatterns(config).filter((pattern) => pattern.includes("{repo}")));
}

function worktreePatterns(config: Config): string[] {
  return [config, ...config.projects.values()].flatMap(({ worktrees }) => worktrees?.dir ?? []);
}

function foldersFor(repo: string, patterns: string[]): string[] {
  return patterns.flatMap((pattern) => {
    const folder = pattern.replaceAll("{repo}", () => basename(repo, ".git"));
    return spellingsOf(resolve(repo, expandHome(folder)));
  });
}

/** Where the worktree of a word such as "api@spike" is or was. Its record, which has its name, goes when it is removed. */
function worktreeDirsNamedBy(word: string, config: Config): string[] {
  return [...word.matchAll(/(?<=.)@(?=.)/g)].flatMap(({ index }) => {
    const repos = dirsNamedBy(word.slice(0, index), config);
    const folders = repos.flatMap((repo) => foldersFor(repo, worktreePatterns(config)));
    return folders.map((folder) => resolve(folder, `./${word.slice(index + 1)}`));
  });
}

/** The names that a directory may have had as a worktree: in the kit's folder, or in a bare layout. */
function worktreeNamesOf(dir: string, config: Config): string[] {
  const nameWithin = (folder: string, project: string): string[] =>
    isWithin(dir, folder) ? [`${basename(project, ".git")}@${relative(folder, dir)}`] : [];
  return repositoriesAbove(dir).flatMap((repo) => [
    ...foldersFor(repo, worktreePatterns(config)).flatMap((folder) => nameWithin(folder, repo)),
    ...nameWithin(repo, repo),
    ...repo.endsWith(".git") ? nameWithin(dirname(repo), dirname(repo)) : [],
  ]);
}

function isAboveProjects(dir: string, { roots }: Config): boolean {
  return [home(), ...roots].flatMap(spellingsOf).some((root) => isInside(root, dir));
}

function isInside(path: string, dir: string): boolean {
  return dir === "/" || isWithin(path, dir);
}

/** Whether `history.exclude` covers the place. An entry covers a project's subfolders and worktrees, through any link. */
export function isExcluded(place: Workplace, config: Config): boolean {
  if (!config.history.exclude.length) return false;
  return hasExcludedName(place, config) || isDirExcluded(place.dir, config);
}

/** Whether `history.exclude` covers the directory. */
export function isDirExcluded(dir: string, config: Config): boolean {
  if (!config.history.exclude.length || !isAbsolute(dir)) return false;
  const { answers, exclusions } = knownFor(config);
  const isCovered = (path: string): boolean =>
    exclusions.dirs.some((excluded) => isInside(path, excluded)) || isInExcludedName(path, config);
  const answer = answers.get(dir) ?? withRepositories(dir).some(isCovered);
  answers.set(dir, answer);
  return answer;
}

/** A project outside the roots is known by its name alone. The folders above the home have names by chance. */
function isInExcludedName(path: string, config: Config): boolean {
  if (!knownFor(config).exclusions.names.length) return false;
  const folders = foldersUpFrom(path).filter((dir) => dir === path || !isAboveProjects(dir, config));
  // Many folders are called "main", but only the overseer's is that project.
  const folderName = (dir: string): string[] => basename(dir) === MAIN ? [] : [basename(dir, ".git")];
  const namesOf = (dir: string): string[] => [
    projectName({ dir }, config),
    ...folderName(dir),
    ...worktreeNamesOf(dir, config),
  ];
  return folders.some((dir) => namesOf(dir).some((project) => hasExcludedName({ project, dir }, config)));
}

function hasExcludedName({ project, dir }: Workplace, config: Config): boolean {
  const place = { project: project.toLowerCase(), dir: dir.toLowerCase() };
  const isNamed = (name: string): boolean =>
    place.project === name || place.project.startsWith(`${name}@`) || isShortName(name, place);
  return knownFor(config).exclusions.names.some(isNamed);
}

/** Each spelling of a directory, and of each repository that the directory is in a worktree of. */
function withRepositories(dir: string): string[] {
  const spellings = spellingsOf(dir);
  return [...spellings, ...spellings.flatMap(repositoriesAbove).flatMap(spellingsOf)];
}

/** Whether the user has asked that this conversation never be exported or indexed again. A move keeps that wish. */
export function isForgotten(id: string): boolean {
  const accounts = new Set([accountOf(), undefined, ...knownAccounts()]);
  return [...accounts].some((account) => existsSync(join(accountDir(account), "History/.forgotten", id)));
}

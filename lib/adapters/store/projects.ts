/** Projects: from a name or path to a directory, and back. */
import { mkdirSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { type Config, readConfigOrDefaults } from "../../basics/config.ts";
import { readableChildren, realFolder } from "../../basics/folders.ts";
import { mayHang } from "../../basics/mounts.ts";
import { composed, expandHome, home, tilde } from "../../basics/paths.ts";
import { refusalOf } from "../../basics/reach.ts";
import { type Claude, type Conversation, recordOf, type World } from "../../rules/model.ts";
import { isShortName, MAIN, type Named } from "../../rules/targets.ts";
import { didYouMean } from "../../rules/text.ts";
import { bareLayoutOf } from "../git/bare-layout.ts";
import { readRecords } from "./conversations.ts";
import { readWorktree, readWorktrees, type WorktreeRecord } from "./worktrees.ts";

export { MAIN };

export interface Project {
  name: string;
  /** The directory with its links resolved, as Claude sees it. */
  dir: string;
  exists: boolean;
}

function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** The project that a name or path stands for. A missing project gets the directory that it would have. */
export function findProject(word: string, config: Config): Project {
  const bare = composed(word).replace(/(?<=.)\/+$/, "");
  const candidates = candidateDirs(word, bare, config);
  const found = candidates.find(isDirectory);
  const worktree = found ? undefined : findWorktree(bare, config);
  if (worktree) return { name: bare, dir: worktree, exists: true };
  const path = found ?? candidates[0];
  const dir = found ? realFolder(found) : path;
  const name = config.projects.get(bare)?.dir ? bare : configuredName(dir, config) ?? nameAtPath(path, dir, config);
  return { name, dir, exists: !!found };
}

/** The name of a directory that the user has reached by `path`. A link to it lends its own name. */
function nameAtPath(path: string, dir: string, config: Config): string {
  const name = folderName(path);
  // On a disk that ignores letter case, "MyApp" leads to "myapp" without being a link.
  const isLinkName = !isSpellingOf(name, folderName(dir)) && (name !== MAIN || isOverseer(dir, config));
  return isLinkName ? name : ownName(dir, config, bareLayoutOf(dir));
}

function isSpellingOf(name: string, other: string): boolean {
  return name.normalize().toLowerCase() === other.normalize().toLowerCase();
}

/** Whether a word is a path, and so not the name of a project. */
export function isPath(word: string): boolean {
  return /^(\/|(~|\.\.?)(\/|$))/.test(word);
}

/** The directories that a word may stand for, in order. `bare` is the word without a final slash. */
function candidateDirs(word: string, bare: string, config: Config): string[] {
  const configured = config.projects.get(bare)?.dir;
  if (configured) return [configured];
  if (isPath(bare)) return [resolve(expandHome(bare))];
  const inRoots = bare === MAIN ? overseerDirs(config) : config.roots.map((root) => join(root, bare));
  // "myapp/" is what the shell's completion gives for a directory here.
  return word.includes("/") ? [resolve(bare), ...inRoots] : inRoots;
}

/**
 * Every directory that a word from the config may stand for, as written and with its links resolved. A name has one in
 * each root, in any letter case. The current directory plays no part, and nothing is read on a mount that may hang.
 */
export function dirsNamedBy(word: string, config: Config): string[] {
  const bare = composed(word).replace(/(?<=.)\/+$/, "");
  const isSame = (name: string): boolean => isSpellingOf(name, bare);
  const configured = [...config.projects].flatMap(([name, { dir }]) => dir && isSame(name) ? dir : []);
  const inRoot = (root: string): string[] => {
    const spellings = mayHang(root) ? [] : readableChildren(root).filter((dir) => isSame(basename(dir)));
    return [join(root, bare), ...spellings];
  };
  const byName = (): string[] => bare === MAIN ? overseerDirs(config) : config.roots.flatMap(inRoot);
  const dirs = isPath(bare) ? [resolve(home(), expandHome(bare))] : [...configured, ...byName()];
  return [...new Set(dirs.flatMap(spellingsOf))];
}

/** A path as it is written, and with the links resolved in as much of it as can be read. */
export function spellingsOf(path: string): string[] {
  return [...new Set([composed(path), resolvedAsFarAsItExists(path)])];
}

function resolvedAsFarAsItExists(path: string): string {
  if (mayHang(path) || isDirectory(path) || dirname(path) === path) return resolved(path);
  return join(resolvedAsFarAsItExists(dirname(path)), composed(basename(path)));
}

/** Where the overseer's directory may be. A later root that is a bare layout has a "main" of its own. */
function overseerDirs(config: Config): string[] {
  const dirs = config.roots.map((root) => join(root, MAIN));
  return dirs.filter((dir, index) => index === 0 || !knownLayoutOf(resolved(dir)));
}

function isOverseer(dir: string, config: Config): boolean {
  const configured = config.projects.get(MAIN)?.dir;
  return leadsTo(dir, configured ? [configured] : overseerDirs(config));
}

/** Whether the first of the paths that exists is the directory. A path that may hang is taken to exist as written. */
function leadsTo(dir: string, paths: string[]): boolean {
  const first = paths.find((path) => mayHang(path) ? composed(path) === dir : isDirectory(path)) ?? paths[0];
  return !!first && resolved(first) === dir;
}

function resolved(path: string): string {
  return mayHang(path) ? composed(path) : realFolder(path);
}

/** The directory of a name such as "shop@main". */
function findWorktree(name: string, config: Config): string | undefined {
  if (!name.includes("@")) return undefined;
  const record = readWorktrees().find((record) => worktreeName(record, config) === name && isDirectory(record.path));
  if (record) return record.path;
  const hasName = (dir: string): boolean => isDirectory(dir) && ownName(dir, config, bareLayoutOf(dir)) === name;
  const inRoots = dirsSpelledBy(name, config).filter(isDirectory).map(realFolder).find(hasName);
  if (inRoots) return inRoots;
  // A folder outside the roots is known by the conversations that have run in it.
  const used = new Set(readRecords().records.map(({ dir, projectDir }) => projectDir ?? dir));
  const found = [...used].filter((dir) => name.endsWith(folderName(dir))).filter(hasName);
  return found.length === 1 ? found[0] : undefined;
}

/** The paths that "folder@rest" may spell. Either part may have an "@" of its own. */
function dirsSpelledBy(name: string, config: Config): string[] {
  return [...name.matchAll(/@/g)].flatMap(({ index }) => {
    const folder = name.slice(0, index);
    const parents = [...config.roots, ...config.roots.map((root) => dirname(root))];
    const usual = parents.flatMap((parent) => [join(parent, folder), join(parent, `${folder}.git`)]);
    const configured = config.projects.get(folder)?.dir;
    return (configured ? [configured, ...usual] : usual).map((dir) => join(dir, name.slice(index + 1)));
  });
}

/**
 * The name of a directory that neither the config nor a worktree's record names. It is the folder's own name, except
 * that a worktree of a bare layout, or a "main" that is not the overseer's, also says where it is: "shop@main".
 */
function ownName(dir: string, config: Config, layout: string | undefined): string {
  const name = folderName(dir);
  if (name === MAIN) return isOverseer(dir, config) ? name : nameWithin(layout ?? dirname(dir), dir, config);
  // A bare repository in the home directory, as for dotfiles, does not make that a layout.
  if (!layout || layout === home()) return name;
  const isFoundByName = leadsTo(dir, config.roots.map((root) => join(root, name)));
  return isFoundByName ? name : nameWithin(layout, dir, config);
}

function nameWithin(folder: string, dir: string, config: Config): string {
  return `${repositoryName(folder, config)}@${relative(folder, dir)}`;
}

function repositoryName(dir: string, config: Config): string {
  return (configuredName(dir, config) ?? folderName(dir)).replace(/\.git$/, "");
}

const layouts = new Map<string, string | undefined>();

/** As `bareLayoutOf`, for listings: each directory is read once, and never on a mount that may hang. */
function knownLayoutOf(dir: string): string | undefined {
  if (!layouts.has(dir)) layouts.set(dir, mayHang(dir) ? undefined : bareLayoutOf(dir));
  return layouts.get(dir);
}

function folderName(dir: string): string {
  return basename(dir) || "root";
}

/** The name that the config gives to a directory, or else its name as a worktree. */
function configuredName(dir: string, config: Config): string | undefined {
  for (const [name, settings] of config.projects) {
    if (settings.dir && (settings.dir === dir || resolved(settings.dir) === dir)) return name;
  }
  const worktree = readWorktree(dir);
  return worktree && worktreeName(worktree, config);
}

/** A worktree is a project of its own: "myapp@fix-login". */
function worktreeName({ repo, name }: WorktreeRecord, config: Config): string {
  return `${repositoryName(repo, config)}@${name}`;
}

/** The name of the project in that directory. `project` is the name that it was launched under. */
export function projectName(
  { dir, project, projectDir }: Pick<Conversation, "dir" | "project" | "projectDir">,
  config: Config,
): string {
  const nameOf = (dir: string): string => configuredName(dir, config) ?? ownName(dir, config, knownLayoutOf(dir));
  if (!project) return nameOf(dir);
  const launchedIn = projectDir ?? dir;
  if (project === MAIN) return isOverseer(launchedIn, config) ? MAIN : nameOf(launchedIn);
  // The first release stored the plain name of a bare layout's worktree.
  const isPlain = project === folderName(launchedIn) && !config.projects.get(project)?.dir;
  return isPlain ? ownName(launchedIn, config, knownLayoutOf(launchedIn)) : project;
}

/** The names of all projects: those in the config, and each directory in a root that is not a folder of worktrees. */
export function projectNames(config: Config): string[] {
  const inRoot = (root: string): string[] =>
    readableChildren(root).filter(isDirectory).map((dir) => basename(dir)).filter(isProjectFolder);
  return [...new Set([...config.projects.keys(), ...config.roots.flatMap(inRoot)])].sort();
}

function isProjectFolder(name: string): boolean {
  return !name.startsWith(".") && !name.endsWith("__worktrees");
}

/** The names of all projects, and of their worktrees that exist, such as "api@fix-login". */
export function projectAndWorktreeNames(config: Config): string[] {
  const worktrees = readWorktrees().filter(({ path }) => mayHang(path) || isDirectory(path));
  return [...projectNames(config), ...worktrees.map((one) => worktreeName(one, config))].sort();
}

/** The projects and worktrees, for a shell's completion. */
export async function completeProjects(): Promise<string[]> {
  return [...new Set([MAIN, ...projectAndWorktreeNames(await readConfigOrDefaults())])];
}

/** The project and the worktree's name in a word such as "api@fix-login", if that project exists. */
export function splitWorktreeName(word: string, config: Config): { project: Project; name: string } | undefined {
  for (const { index } of word.matchAll(/(?<=.)@(?=.)/g)) {
    const project = findProject(word.slice(0, index), config);
    if (project.exists) return { project, name: word.slice(index + 1) };
  }
}

/** Those of the names, as a log may have stored them, that mean the same project as the word. */
export function namesMeaning(word: string, names: string[], config: Config): string[] {
  const project = findProject(word, config);
  // A worktree's folder stands for the worktree only where no project has that name.
  const isShortFor = (short: string, full: string, { exists }: Project): boolean =>
    !exists && isShortName(short, { project: full, dir: `/${short}` });
  return names.filter((name) => {
    if (name === word) return true;
    const other = findProject(name, config);
    if (project.exists && other.dir === project.dir) return true;
    return isShortFor(word, name, project) || isShortFor(name, project.name, other);
  });
}

/** The error for a project whose directory is missing. */
export function noSuchProject(word: string, project: Project, config: Config): Error {
  const refusal = candidateDirs(word, word, config).map(refusalOf).find(Boolean);
  if (refusal) return new Error(`Cannot open "${word}": ${refusal}`);
  const hint = didYouMean(project.name, projectAndWorktreeNames(config));
  return new Error(`Cannot open "${word}": there is no directory ${tilde(project.dir)}${hint}`);
}

/** The project, which must exist. Only the overseer's directory is made if it is missing. */
export function requireProject(word: string, config: Config): Project {
  const project = findProject(word, config);
  if (project.exists) return project;
  if (word !== MAIN) throw noSuchProject(word, project, config);
  mkdirSync(project.dir, { recursive: true });
  return findProject(word, config);
}

/** A word for the project that means the same in any directory, as a job needs. The project must exist. */
export function projectWord(word: string, config: Config): string {
  const project = findProject(word, config);
  if (!word || (!project.exists && word !== MAIN)) throw noSuchProject(word, project, config);
  const nameLeadsBack = findProject(project.name, config).dir === project.dir && !project.name.startsWith("-");
  return nameLeadsBack ? project.name : project.dir;
}

/** A running Claude, with the names that it goes by. */
export interface NamedClaude extends Named {
  claude: Claude;
}

/** The running Claudes, in the order of their panes. */
export function namedClaudes(world: World, config: Config): NamedClaude[] {
  const position = ({ pane }: Claude): number => pane ? world.panes.indexOf(pane) : world.panes.length;
  return world.claudes.toSorted((a, b) => position(a) - position(b)).map((claude) => {
    const { id, dir, name, pane } = claude;
    const record = recordOf(claude, world);
    return {
      id,
      dir,
      name,
      project: projectName(record ?? claude, config),
      projectDir: record?.projectDir,
      place: pane?.place,
      claude,
    };
  });
}

/** A recorded conversation, with the names that it goes by. */
export function namedRecord(record: Conversation, config: Config): Named {
  const { id, dir, projectDir, place } = record;
  return { id, dir, projectDir, place, project: projectName(record, config) };
}

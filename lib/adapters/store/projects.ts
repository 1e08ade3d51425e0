/** Projects: from a name or path to a directory, and back. */
import { mkdirSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { type Config, readConfigOrDefaults } from "../../basics/config.ts";
import { listDir, realPath } from "../../basics/files.ts";
import { expandHome, tilde } from "../../basics/paths.ts";
import { type Claude, type Conversation, recordOf, type World } from "../../rules/model.ts";
import type { Named } from "../../rules/targets.ts";
import { didYouMean } from "../../rules/text.ts";
import { readWorktree, readWorktrees, type WorktreeRecord } from "./worktrees.ts";

/** The overseer session's project, opened when none is named. */
export const MAIN = "main";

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
  const bare = word.replace(/(?<=.)\/+$/, "");
  const candidates = candidateDirs(word, bare, config);
  const found = candidates.find(isDirectory);
  const worktree = found ? undefined : findWorktree(bare, config);
  if (worktree) return { name: bare, dir: worktree.path, exists: true };
  const path = found ?? candidates[0];
  const dir = found ? realPath(found) : path;
  const name = config.projects.get(bare)?.dir ? bare : configuredName(dir, config) ?? folderName(path);
  return { name, dir, exists: !!found };
}

/** The directories that a word may stand for, in order. `bare` is the word without a final slash. */
function candidateDirs(word: string, bare: string, config: Config): string[] {
  const configured = config.projects.get(bare)?.dir;
  if (configured) return [configured];
  const isPath = /^(\/|(~|\.\.?)(\/|$))/.test(bare);
  if (isPath) return [resolve(expandHome(bare))];
  const inRoots = config.roots.map((root) => join(root, bare));
  // "myapp/" is what the shell's completion gives for a directory here.
  return word.includes("/") ? [resolve(bare), ...inRoots] : inRoots;
}

function findWorktree(name: string, config: Config): WorktreeRecord | undefined {
  if (!name.includes("@")) return undefined;
  return readWorktrees().find((record) => worktreeName(record, config) === name && isDirectory(record.path));
}

function folderName(dir: string): string {
  return basename(dir) || "root";
}

/** The name that the config gives to a directory, or else its name as a worktree. */
function configuredName(dir: string, config: Config): string | undefined {
  for (const [name, settings] of config.projects) {
    if (settings.dir && realPath(settings.dir) === dir) return name;
  }
  const worktree = readWorktree(dir);
  return worktree && worktreeName(worktree, config);
}

/** A worktree is a project of its own: "myapp@fix-login". */
function worktreeName({ repo, name }: WorktreeRecord, config: Config): string {
  return `${projectName({ dir: repo }, config).replace(/\.git$/, "")}@${name}`;
}

/** The name of the project in that directory. */
export function projectName({ dir, project }: Pick<Conversation, "dir" | "project">, config: Config): string {
  return project ?? configuredName(dir, config) ?? folderName(dir);
}

/** The names of all projects: those in the config, and each directory in a root. */
export function projectNames(config: Config): string[] {
  const inRoot = (root: string): string[] =>
    listDir(root).filter((name) => !name.startsWith(".") && isDirectory(join(root, name)));
  return [...new Set([...config.projects.keys(), ...config.roots.flatMap(inRoot)])].sort();
}

/** The projects and worktrees, for a shell's completion. */
export async function completeProjects(): Promise<string[]> {
  const config = await readConfigOrDefaults();
  return [...new Set([MAIN, ...projectNames(config), ...readWorktrees().map((one) => worktreeName(one, config))])];
}

/** The error for a project whose directory is missing. */
export function noSuchProject(word: string, project: Project, config: Config): Error {
  const hint = didYouMean(project.name, projectNames(config));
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

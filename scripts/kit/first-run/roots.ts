/** Finds the folders that hold the user's projects, from the projects that Claude Code knows. */
import { statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, isAbsolute, join, relative } from "node:path";
import { knownProjectDirs } from "../../../lib/adapters/claude/known-projects.ts";
import { coveredAccounts } from "../../../lib/adapters/store/accounts.ts";
import { type Config, readConfig } from "../../../lib/basics/config.ts";
import { realPath } from "../../../lib/basics/files.ts";
import { mayHang } from "../../../lib/basics/mounts.ts";
import { configFile, home, isWithin, tilde } from "../../../lib/basics/paths.ts";
import { valueAt } from "../../../lib/rules/json-path.ts";
import { counted } from "../../../lib/rules/text.ts";
import { pathInConfig } from "../companions/steps.ts";
import { planEdits } from "../ledger.ts";
import { checkWritable, readUserJson } from "../user-files.ts";
import type { OfferOrReason } from "./offer.ts";

/** A folder that holds projects. */
interface Root {
  dir: string;
  projectCount: number;
}

/** Every folder in a root becomes a project's name, so the roots with the fewest projects are left out. */
const MAX_ROOTS = 5;

/** Offers to set `roots`, so that each project goes by its name. */
export async function offerRoots(): Promise<OfferOrReason> {
  const file = configFile();
  const path = await pathInConfig(["roots"]);
  if (valueAt(await readUserJson(file), path) !== undefined) return { reason: `${tilde(file)} has roots already` };
  const realHome = realPath(home());
  const found = chooseRoots(knownProjects(await readConfig()), { home: realHome, temporary: temporaryDirs() });
  if (!found.length) return { reason: "Claude Code knows of no project that needs another root than ~" };
  checkWritable(file);
  const spelt = (dir: string): string => isWithin(dir, realHome) ? join("~", relative(realHome, dir)) : dir;
  // The home directory stays first: "main" lives in the first root, and a name that works today must keep its meaning.
  const value = ["~", ...found.map(({ dir }) => spelt(dir))];
  const what = `set roots to ${value.join(", ")} in ${tilde(file)}`;
  const places = found.map(({ dir, projectCount }) => `${spelt(dir)} (${counted(projectCount, "project")})`);
  return {
    question: `Find projects by name in ${places.join(", ")}?`,
    byDefault: "yes",
    changes: [planEdits({ what, purpose: "the roots", edits: [{ kind: "value", file, path, value }] })],
  };
}

/** The parents of the projects, other than the home directory, with the fullest first. */
export function chooseRoots(projects: string[], { home, temporary }: { home: string; temporary: string[] }): Root[] {
  const isScratch = (dir: string): boolean => !isWithin(dir, home) && temporary.some((top) => isWithin(dir, top));
  const isHidden = (dir: string): boolean =>
    /(^|\/)(\.[^./]|node_modules(\/|$))|__worktrees\//.test(relative(home, dir));
  const parents = [...new Set(projects)]
    .filter((dir) => !isHomeOrAbove(dir, home) && !isScratch(dir) && !isHidden(dir))
    .map((dir) => dirname(dir))
    .filter((dir) => !isHomeOrAbove(dir, home));
  return [...new Set(parents)]
    .map((dir) => ({ dir, projectCount: parents.filter((parent) => parent === dir).length }))
    .sort((a, b) => b.projectCount - a.projectCount)
    .slice(0, MAX_ROOTS);
}

/** The projects that Claude Code knows and that still exist, oldest first. A folder in a repository stands for its top. */
export function knownProjects(config: Config): string[] {
  const dirs = coveredAccounts(config).flatMap(knownProjectDirs)
    .filter((dir) => isAbsolute(dir) && !mayHang(dir) && kindOf(dir) === "folder");
  return [...new Set(dirs.flatMap((dir) => projectOf(realPath(dir)) ?? []))];
}

/** A linked worktree or a submodule, whose `.git` is a file, is no project of its own. */
function projectOf(dir: string): string | undefined {
  // A repository of dotfiles in the home directory does not make that the top of everything.
  for (let top = dir; !isHomeOrAbove(top, realPath(home())); top = dirname(top)) {
    const git = kindOf(join(top, ".git"));
    if (git) return git === "folder" ? top : undefined;
  }
  return dir;
}

function isHomeOrAbove(dir: string, homeDir: string): boolean {
  return dir === "/" || isWithin(homeDir, dir);
}

/** A path that is missing, or that the user may not read, has no kind. */
function kindOf(path: string): "folder" | "file" | undefined {
  try {
    return statSync(path).isDirectory() ? "folder" : "file";
  } catch {
    return undefined;
  }
}

function temporaryDirs(): string[] {
  return [tmpdir(), "/tmp", "/var/tmp"].map(realPath);
}

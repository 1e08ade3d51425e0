/** Finds a project in the config that misses its directory only by letter case, such as "App" for ~/app. */
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { composed, tilde } from "./paths.ts";

/** A project whose settings would apply to nothing. */
export interface MiscasedProject {
  /** The path of the wrong key under "projects". */
  key: string;
  written: string;
  /** What the user should have written. */
  actual: string;
  dir: string;
}

interface DirEntry {
  parent: string;
  name: string;
}

/** The first such project, if there is one. */
export function findMiscasedProject(
  projects: Map<string, { dir?: string }>,
  roots: string[],
): MiscasedProject | undefined {
  let inRoots: DirEntry[] | undefined;
  for (const [name, { dir }] of projects) {
    if (!dir) {
      // The names are compared, since on macOS ~/App "exists" too, and the project is still called "app".
      inRoots ??= roots.flatMap(entriesOf);
      const twin = findTwin(name, inRoots);
      if (twin) return { key: name, written: name, actual: basename(twin), dir: twin };
    } else if (!existsSync(dir)) {
      const twin = findTwin(basename(dir), entriesOf(dirname(dir)));
      if (twin) return { key: `${name}.dir`, written: tilde(dir), actual: tilde(twin), dir: twin };
    }
  }
  return undefined;
}

/** The directory that has the name in another letter case, unless an entry has the name as it is written. */
function findTwin(name: string, entries: DirEntry[]): string | undefined {
  const lowerName = name.toLowerCase();
  const matches = entries.filter((entry) => entry.name.toLowerCase() === lowerName);
  if (matches.some((entry) => entry.name === name)) return undefined;
  return matches.map((entry) => join(entry.parent, entry.name)).find(isDirectory);
}

function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

function entriesOf(parent: string): DirEntry[] {
  try {
    return readdirSync(parent).map((name) => ({ parent, name: composed(name) }));
  } catch {
    // A directory that is away or unreadable is no mistake in the config.
    return [];
  }
}

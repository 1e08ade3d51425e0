/** Which of the index's places `--project` means. */
import { isWithin } from "../../../lib/basics/paths.ts";
import { isShortName } from "../../../lib/rules/targets.ts";

/** What the user typed, and the project that it stands for. */
export interface ProjectFilter {
  word: string;
  name: string;
  dir: string;
  exists: boolean;
}

/** The project that a file was exported under, and its directory, which is empty for a note. */
export interface IndexedPlace {
  project: string;
  dir: string;
}

/** The places of the project, its subfolders and its worktrees. If there is no such project, "dev" means "shop@dev". */
export function placesOfProject({ word, name, dir, exists }: ProjectFilter, places: IndexedPlace[]): IndexedPlace[] {
  const hasName = ({ project }: IndexedPlace, wanted: string): boolean =>
    `${project.toLowerCase()}@`.startsWith(`${wanted.toLowerCase()}@`);
  // A path tells a project from its namesakes, so only its worktrees go by its name.
  const isWorktree = (place: IndexedPlace): boolean => place.project.startsWith(`${name}@`);
  const found = places.filter((place) => isWithin(place.dir, dir) || hasName(place, word) || isWorktree(place));
  return found.length || exists ? found : places.filter((place) => isShortName(word, place));
}

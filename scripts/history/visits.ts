/** A conversation can leave its directory, with /cd or a tool's cd. What it says in an excluded one is left out. */
import { linesForwards } from "../../lib/adapters/claude/transcript-files.ts";
import { detailsOf } from "../../lib/adapters/claude/utterance.ts";
import { isDirExcluded } from "../../lib/adapters/store/exclusions.ts";
import { noteWorktreesAbove } from "../../lib/adapters/store/worktree-owners.ts";
import type { Config } from "../../lib/basics/config.ts";
import { isWithin } from "../../lib/basics/paths.ts";
import type { ExportHead } from "./part.ts";

/** The list must fit in a part's head. Folders of the project itself get only half of the room. */
const MAX_VISITED_CHARS = 3000;

/** Notes in the head that a line was written in that directory, and says whether the line may be exported. */
export function noteVisit(head: ExportHead, dir: string, config: Config): boolean {
  if (dir === head.dir) return true;
  const isAllowed = !isDirExcluded(dir, config);
  // What the export already holds from there stays in it until the export is made again.
  if (head.visited?.[dir] !== undefined) return isAllowed;
  noteWorktreesAbove(dir);
  const visited = { ...head.visited, [dir]: isAllowed };
  const room = isAllowed && isWithin(dir, head.dir) ? MAX_VISITED_CHARS / 2 : MAX_VISITED_CHARS;
  if (JSON.stringify(visited).length <= room) head.visited = visited;
  return isAllowed;
}

/** The directories that a whole transcript has been in, for an exporter that does not give us its lines. */
export function readVisits(head: ExportHead, path: string, config: Config): { head: ExportHead; isAllowed: boolean } {
  const noted: ExportHead = { ...head, visited: undefined };
  let isAllowed = true;
  for (const { entry } of linesForwards(path, 0)) {
    const dir = entry && detailsOf(entry).dir;
    if (dir && !noteVisit(noted, dir, config)) isAllowed = false;
  }
  return { head: noted, isAllowed };
}

/** The `visited` of an export that was made before any line was left out. */
export function visitsHeldBy(head: ExportHead, path: string, config: Config): ExportHead["visited"] {
  const { visited } = readVisits(head, path, config).head;
  return visited && Object.fromEntries(Object.keys(visited).map((dir) => [dir, true]));
}

/** Whether the export holds lines from a directory that has been excluded since. */
export function holdsExcludedLines({ visited = {} }: ExportHead, config: Config): boolean {
  return Object.entries(visited).some(([dir, isHeld]) => isHeld && isDirExcluded(dir, config));
}

/** Whether the export lacks lines from a directory that is no longer excluded. */
export function lacksAllowedLines({ visited = {} }: ExportHead, config: Config): boolean {
  return Object.entries(visited).some(([dir, isHeld]) => !isHeld && !isDirExcluded(dir, config));
}

/** Matches what a user typed to conversations. A match is exact, or the start of an id, or a worktree's folder. */
import { addressOf, type Place } from "./model.ts";

/** A conversation under all the names that it goes by. */
export interface Named {
  id?: string;
  project: string;
  dir: string;
  projectDir?: string;
  name?: string;
  place?: Place;
}

/** The overseer session's project, opened when none is named. */
export const MAIN = "main";

const SHORT_ID_CHARS = 8;

/** Whether a conversation runs in that directory, or was launched for it. */
export function isInProject(item: { dir: string; projectDir?: string }, dir: string | undefined): boolean {
  return !!dir && (item.dir === dir || item.projectDir === dir);
}

/** Every conversation that a word could mean. `dir` is the directory that the word stands for as a project. */
export function matchTargets<T extends Named>(word: string, dir: string | undefined, all: T[]): T[] {
  const matches = all.filter((item) =>
    isInProject(item, dir) ||
    [item.project, item.name, item.id].includes(word) ||
    isStartOfId(word, item.id) ||
    isNameOfPlace(word, item.place)
  );
  return matches.length ? matches : all.filter((item) => isShortName(word, item));
}

/** Many people call a tmux session "main". That does not make its Claude the overseer. */
function isNameOfPlace(word: string, place: Place | undefined): boolean {
  return !!place && word !== MAIN && [place.session, place.paneId, addressOf(place)].includes(word);
}

/** Whether the word is the folder of a worktree, as "dev" is for "shop@dev". No worktree answers to "main". */
export function isShortName(word: string, { project, dir, projectDir = dir }: Named): boolean {
  const endsInWord = project.includes("@") && project.split(/[@/]/).at(-1) === word;
  return word !== MAIN && endsInWord && projectDir.endsWith(`/${word}`);
}

/** Whether a word is enough of the start of an id to name it. */
export function isStartOfId(word: string, id: string | undefined): boolean {
  return word.length >= SHORT_ID_CHARS && !!id?.startsWith(word);
}

/** Enough of an id to name a conversation. */
export function shortId(id: string | undefined): string {
  return id?.slice(0, SHORT_ID_CHARS) || "unknown";
}

/** The cells that tell a person which conversation is meant. */
export function targetCells({ project, place, id }: Named): string[] {
  return [project, place ? addressOf(place) : "-", shortId(id)];
}

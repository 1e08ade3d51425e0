/** Matches what a user typed to conversations. Every match is exact, except that the start of an id is enough. */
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

const SHORT_ID_CHARS = 8;

/** Whether a conversation runs in that directory, or was launched for it. */
export function isInProject(item: { dir: string; projectDir?: string }, dir: string | undefined): boolean {
  return !!dir && (item.dir === dir || item.projectDir === dir);
}

/** Every conversation that a word could mean. `dir` is the directory that the word stands for as a project. */
export function matchTargets<T extends Named>(word: string, dir: string | undefined, all: T[]): T[] {
  return all.filter((item) =>
    isInProject(item, dir) ||
    [item.project, item.name, item.id].includes(word) ||
    isStartOfId(word, item.id) ||
    (item.place && [item.place.session, item.place.paneId, addressOf(item.place)].includes(word))
  );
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

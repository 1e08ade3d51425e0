/** The one reader for the JSON files that the kit stores. It tells an absent file from a damaged or a newer one. */
import { existsSync, renameSync } from "node:fs";
import { isObject, parseJson, type Shape } from "../rules/shapes.ts";
import { counted } from "../rules/text.ts";
import { messageOf, warn } from "./cli/errors.ts";
import { ifPresent, readText } from "./files.ts";
import { tilde } from "./paths.ts";

/** One kind of stored file. */
export interface Format<T> {
  isValid: Shape<T>;
  /** The version that this release writes; the default is 1. A file with no `version` field is at version 1. */
  version?: number;
  /** What the user can do about a damaged file. */
  fix?: string;
}

/** What is at a path. `problem` is a sentence for the user, and names the file. */
export type Stored<T> =
  | { kind: "valid"; value: T }
  | { kind: "absent" }
  | { kind: "damaged" | "newer" | "unreadable"; problem: string };

const DEFAULT_FIX = "repair it, or move it away";

/** Reads a stored file. It never throws, so that one bad file does not hide the others. */
export function readStored<T>(path: string, format: Format<T>): Stored<T> {
  try {
    return parseStored(path, readText(path), format);
  } catch (error) {
    return { kind: "unreadable", problem: `Cannot read ${tilde(path)}: ${messageOf(error)}` };
  }
}

/** The same as `readStored`, for text that the caller has read from `path`. */
export function parseStored<T>(path: string, text: string | undefined, format: Format<T>): Stored<T> {
  if (text === undefined) return { kind: "absent" };
  // An editor may have added a byte-order mark while the user repaired the file.
  const value = parseJson(text.replace(/^\ufeff/, ""));
  if (isObject(value) && Number(value.version) > (format.version ?? 1)) {
    const problem = `Cannot read ${tilde(path)}: a newer claude-tmux-kit wrote it (upgrade this one)`;
    return { kind: "newer", problem };
  }
  if (format.isValid(value)) return { kind: "valid", value };
  return { kind: "damaged", problem: `Cannot read ${tilde(path)}: it is damaged (${format.fix ?? DEFAULT_FIX})` };
}

/** A file's value, or `undefined` if the file is absent. It throws for any file that is there and cannot be used. */
export function readStoredOrThrow<T>(path: string, format: Format<T>): T | undefined {
  const stored = readStored(path, format);
  if ("problem" in stored) throw new Error(stored.problem);
  return stored.kind === "valid" ? stored.value : undefined;
}

/**
 * For a file that the kit can do without, such as a count of failures: its value, or `undefined` to begin again.
 * A damaged file is reported and set aside first. It throws for a newer file, which must not be overwritten.
 */
export function readStoredOrSetAside<T>(path: string, format: Format<T>): T | undefined {
  const stored = readStored(path, format);
  if (stored.kind === "valid") return stored.value;
  if (stored.kind === "damaged") setAsideAndWarn(path);
  else if (stored.kind !== "absent") throw new Error(stored.problem);
  return undefined;
}

/** The values of all the files that can be used, and a sentence for each file that cannot. */
export function readAllStored<T>(paths: string[], format: Format<T>): { values: T[]; problems: string[] } {
  const all = paths.map((path) => readStored(path, format));
  return {
    values: all.flatMap((stored) => stored.kind === "valid" ? [stored.value] : []),
    problems: all.flatMap((stored) => "problem" in stored ? [stored.problem] : []),
  };
}

/** The values in a file with one on each line, and a sentence if some lines cannot be used. */
export function readStoredLines<T>(path: string, format: Format<T>): { values: T[]; problems: string[] } {
  const lines = (readText(path) ?? "").split("\n").filter((line) => line.trim());
  const values = lines.map((line) => parseStored(path, line, format))
    .flatMap((stored) => stored.kind === "valid" ? [stored.value] : []);
  const unusable = lines.length - values.length;
  const problem = `Cannot read ${counted(unusable, "line")} of ${
    tilde(path)
  }: damaged, or from a newer claude-tmux-kit`;
  return { values, problems: unusable ? [problem] : [] };
}

/** Sets a damaged file aside, and tells the user where it is now. */
export function setAsideAndWarn(path: string): void {
  warn(`${tilde(path)} was damaged, and is kept as ${tilde(setAside(path))}`);
}

/** Renames a damaged file to `<name>.damaged`, with a number if that name is taken, and returns the new path. */
export function setAside(path: string): string {
  let kept = `${path}.damaged`;
  for (let number = 2; existsSync(kept); number++) kept = `${path}.damaged-${number}`;
  ifPresent(() => renameSync(path, kept));
  return kept;
}

/** Reads and changes the user's own files, such as `settings.json`, and leaves the rest of each file as it is. */
import { accessSync, constants, existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { hookRemovalPath } from "../../lib/adapters/claude/settings-entries.ts";
import { type HookEntry, hooksIn } from "../../lib/adapters/claude/settings.ts";
import { printText } from "../../lib/basics/cli/output.ts";
import { ifPresent, listDir, readText, realPath, removeFile, writeAtomic } from "../../lib/basics/files.ts";
import { parseJsonc, setJsonValue } from "../../lib/basics/jsonc.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { type JsonPath, valueAt } from "../../lib/rules/json-path.ts";
import { parseJson } from "../../lib/rules/shapes.ts";

/** The files that this run has written. Only the first write of a file makes a backup. */
const written = new Set<string>();

/** Whether two values are equal once they are written as JSON. */
export function isSameJson(first: unknown, second: unknown): boolean {
  const asStored = (value: unknown): unknown => parseJson(JSON.stringify(value));
  return process.getBuiltinModule("node:util").isDeepStrictEqual(asStored(first), asStored(second));
}

/** A JSON file's value; `{}` if the file is absent. Only our config may have comments: Claude Code skips a file with any. */
export async function readUserJson(file: string): Promise<unknown> {
  const isStrict = !file.endsWith(".jsonc");
  const { value } = await parseJsonc(tilde(file), readText(file) ?? "", { strict: isStrict });
  return value;
}

/** A JSON file's text, ready to be edited: an absent or blank file gives an empty object. */
export function readEditableJson(file: string): string {
  const text = readText(file);
  return text?.trim() ? text : "{}\n";
}

/** Throws if the file cannot be replaced, as when it is a link into a read-only store. */
export function checkWritable(file: string): void {
  const dir = dirname(realPath(file));
  try {
    ifPresent(() => accessSync(dir, constants.W_OK));
  } catch {
    throw new Error(`Cannot change ${tilde(file)}: ${tilde(dir)} is read-only (see "By hand" in docs/installing.md)`);
  }
}

/** Replaces a file's text, and keeps its mode and any link to it. `settings.json` first gets a backup. */
export function rewriteUserFile(file: string, text: string): void {
  const before = readText(file);
  if (before === text) return;
  if (before !== undefined && basename(file) === "settings.json" && !written.has(file)) backUp(file, before);
  written.add(file);
  writeAtomic(realPath(file), text);
}

function backUp(file: string, text: string): void {
  const timestamp = new Date().toISOString().replace(/[-:]|\..*/g, "");
  let backup = `${file}.backup-${timestamp}`;
  while (existsSync(backup)) backup += "+";
  writeAtomic(backup, text);
  printText(`Your settings as they were: ${tilde(backup)}`);
}

/** The texts of a file's backups, oldest first. */
function readBackups(file: string): string[] {
  const names = listDir(dirname(file)).filter((name) => name.startsWith(`${basename(file)}.backup-`)).sort();
  return names.flatMap((name) => readText(join(dirname(file), name)) ?? []);
}

/** Sets a value in a JSON file. */
export async function setValue(file: string, path: JsonPath, value: unknown): Promise<void> {
  rewriteUserFile(file, await setJsonValue(readEditableJson(file), path, value));
}

/** Appends a value to a list in a JSON file, and creates the list if it is missing. */
export async function appendValue(file: string, listPath: JsonPath, value: unknown): Promise<void> {
  await setValue(file, [...listPath, -1], value);
}

/** Removes a value from a JSON file, together with each list or object that it would leave empty. */
export async function removeValue(file: string, path: JsonPath): Promise<void> {
  const parentPath = path.slice(0, -1);
  const parent = valueAt(await readUserJson(file), parentPath);
  const isOnlyChild = parentPath.length > 0 && Object.keys(parent ?? {}).length === 1;
  if (isOnlyChild) await removeValue(file, parentPath);
  else await setValue(file, path, undefined);
}

/** Removes the chosen hooks from Claude Code's settings, together with each group that they leave empty. */
export async function removeHooks(file: string, isChosen: (entry: HookEntry) => boolean): Promise<void> {
  const chosen = hooksIn(await readUserJson(file)).filter(isChosen);
  // Going backwards keeps the positions of the remaining hooks true.
  for (const entry of chosen.reverse()) await removeValue(file, hookRemovalPath(await readUserJson(file), entry));
}

/**
 * Cleans up a JSON file after edits were undone, since an edit re-indents the lines beside it. If a backup has the same
 * value as the file, the backup's exact bytes come back. Otherwise a file that holds only `{}` is deleted.
 */
export async function restoreFormatting(file: string): Promise<void> {
  const text = readText(file);
  if (text === undefined) return;
  const value = await readUserJson(file);
  const original = readBackups(file).find((backup) => isSameJson(parseJson(backup.replace(/^\ufeff/, "")), value));
  if (original) rewriteUserFile(file, original);
  else if (/^\{\s*\}\s*$/.test(text) && realPath(file) === file) removeFile(file);
}

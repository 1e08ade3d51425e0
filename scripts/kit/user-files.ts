/** Reads and changes the user's own files, such as `settings.json`, leaving the rest of each as it is. */
import { accessSync, constants, existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { hooksIn } from "../../lib/adapters/claude/settings.ts";
import { ifPresent, listDir, readText, realPath, removeFile, tryJson, writeAtomic } from "../../lib/basics/files.ts";
import { parseJsonc, setJsonValue } from "../../lib/basics/jsonc.ts";
import { tilde } from "../../lib/basics/paths.ts";

export type Path = (string | number)[];

const backedUp = new Set<string>();

/** Whether two values say the same as JSON. */
export function isSame(...values: [unknown, unknown]): boolean {
  const [a, b] = values.map((value) => tryJson(JSON.stringify(value)));
  return process.getBuiltinModule("node:util").isDeepStrictEqual(a, b);
}

/** A JSON file's value. Only our own config may have comments: Claude Code skips a file with any. */
export async function readJson(file: string): Promise<unknown> {
  return (await parseJsonc(tilde(file), readText(file) ?? "", !file.endsWith(".jsonc"))).value;
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], root);
}

/** A file's backups, oldest first. */
function backupsOf(file: string): string[] {
  return listDir(dirname(file)).filter((name) => name.startsWith(`${basename(file)}.backup-`)).sort()
    .map((name) => join(dirname(file), name));
}

/** Throws if the file cannot be replaced, as when it is a link into a read-only store. */
export function checkWritable(file: string): void {
  try {
    ifPresent(() => accessSync(dirname(realPath(file)), constants.W_OK));
  } catch {
    throw new Error(
      `Cannot change ${tilde(file)}: ${
        tilde(dirname(realPath(file)))
      } is read-only (see "By hand" in docs/installing.md)`,
    );
  }
}

/** Replaces the text, and keeps the file's mode and a link to it. `settings.json` first gets a backup. */
export function rewrite(file: string, text: string): void {
  const before = readText(file);
  if (before === text) return;
  if (before !== undefined && basename(file) === "settings.json" && !backedUp.has(file)) {
    let backup = `${file}.backup-${new Date().toISOString().replace(/[-:]|\..*/g, "")}`;
    while (existsSync(backup)) backup += "+";
    writeAtomic(backup, before);
    console.log("%s", `Your settings as they were: ${tilde(backup)}`);
  }
  backedUp.add(file);
  writeAtomic(realPath(file), text);
}

export async function setValue(file: string, path: Path, value: unknown): Promise<void> {
  rewrite(file, await setJsonValue(readText(file)?.trim() ? readText(file)! : "{}\n", path, value));
}

/** Removes a value, and each list or object that is left empty. */
export async function removeValue(file: string, path: Path): Promise<void> {
  const parent = valueAt(await readJson(file), path.slice(0, -1)) as object;
  if (path.length > 1 && Object.keys(parent).length === 1) return await removeValue(file, path.slice(0, -1));
  await setValue(file, path, undefined);
}

/** Removes each hook that passes the test, and a group that it leaves empty. */
export async function removeHooks(
  file: string,
  test: (hook: { command?: unknown }, event: string) => boolean,
): Promise<void> {
  for (const { event, hook, group, index } of hooksIn(await readJson(file)).reverse()) {
    if (!test(hook, event)) continue;
    const isAlone = (valueAt(await readJson(file), ["hooks", event, group, "hooks"]) as unknown[]).length === 1;
    await removeValue(file, isAlone ? ["hooks", event, group] : ["hooks", event, group, "hooks", index]);
  }
}

/** An edit re-indents the lines beside it. If a backup says the same as the file now does, its very bytes come back. */
export async function tidy(file: string): Promise<void> {
  const text = readText(file);
  if (text === undefined) return;
  const now = await readJson(file);
  const same = backupsOf(file).map((path) => readText(path)!).find((old) =>
    isSame(tryJson(old.replace(/^\ufeff/, "")), now)
  );
  if (same) rewrite(file, same);
  else if (/^\{\s*\}\s*$/.test(text) && realPath(file) === file) removeFile(file);
}

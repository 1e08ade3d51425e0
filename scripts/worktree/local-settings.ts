/** A worktree's `.claude/settings.local.json`, which lets Claude edit inside the worktree and tells it the port. */
import { join } from "node:path";
import { tryGit } from "../../lib/adapters/git/git.ts";
import type { WorktreeRecord } from "../../lib/adapters/store/worktrees.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { readText, resolveExistingPart, writeAtomic } from "../../lib/basics/files.ts";
import { parseJsonc, setJsonValue } from "../../lib/basics/jsonc.ts";
import { isWithin } from "../../lib/basics/paths.ts";
import { isObject } from "../../lib/rules/shapes.ts";
import { portVariables } from "./ports.ts";

export const LOCAL_SETTINGS = ".claude/settings.local.json";

function rulesFor(path: string): string[] {
  // A rule's path is a pattern, and is absolute only after two slashes.
  return ["Read", "Edit"].map((tool) => `${tool}(/${path.replace(/[\\*?[\]]/g, "\\$&")}/**)`);
}

function newText(path: string, port: number): string {
  return `${JSON.stringify({ permissions: { allow: rulesFor(path) }, env: portVariables(port) }, null, 2)}\n`;
}

/** Whether this text is just what we write for a worktree at that path, so that it holds nothing of the user's. */
export function isOnlyOurSettings(text: string, path: string): boolean {
  return text === newText(path, Number(text.match(/"PORT": "(\d+)"/)?.[1]));
}

/** Adds the rules and the port to the file, and leaves the rest of it as it is. */
export async function writeLocalSettings({ path, port }: WorktreeRecord): Promise<void> {
  const file = join(path, LOCAL_SETTINGS);
  if (!isWithin(resolveExistingPart(file), path)) {
    return warn(`${LOCAL_SETTINGS} is behind a link, so it gets no rules and no port`);
  }
  const before = readText(file);
  if (!before?.trim()) return writeAtomic(file, newText(path, port));

  const { allowed, env } = await readEntries(file, before);
  let text = before;
  for (const rule of rulesFor(path)) {
    if (!allowed.includes(rule)) text = await setJsonValue(text, ["permissions", "allow", -1], rule);
  }
  for (const [name, value] of Object.entries(portVariables(port))) {
    if (env[name] !== value) text = await setJsonValue(text, ["env", name], value);
  }
  if (text === before) return;
  // This fails, harmlessly, unless the repository tracks the file.
  tryGit(path, ["update-index", "--skip-worktree", LOCAL_SETTINGS]);
  writeAtomic(file, text);
}

async function readEntries(file: string, text: string): Promise<{ allowed: unknown[]; env: Record<string, unknown> }> {
  const { value } = await parseJsonc(file, text, { strict: true });
  if (isObject(value)) {
    const { permissions = {}, env = {} } = value;
    const allowed = isObject(permissions) ? permissions.allow ?? [] : undefined;
    if (Array.isArray(allowed) && isObject(env)) return { allowed, env };
  }
  throw new Error(`Cannot change ${file}: "permissions" and "env" must be objects, and "allow" a list`);
}

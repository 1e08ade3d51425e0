/** The folders in which Claude Code has been started, as its own state file lists them. */
import { join } from "node:path";
import { readText } from "../../basics/files.ts";
import { home } from "../../basics/paths.ts";
import { keysOfObject, valueAt } from "../../rules/json-path.ts";
import { parseJson } from "../../rules/shapes.ts";

/** An account's folders, oldest first. Some may no longer exist. */
export function knownProjectDirs(account: string | undefined): string[] {
  const state = parseJson(readText(join(account ?? home(), ".claude.json")));
  return keysOfObject(valueAt(state, ["projects"]));
}

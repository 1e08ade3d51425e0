/** The settings files that apply to one conversation. */
import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { ifPresent, readText } from "../../basics/files.ts";
import { optionValue } from "../../rules/claude-args.ts";
import type { Conversation } from "../../rules/model.ts";
import { isObject, parseJsonAs } from "../../rules/shapes.ts";
import { accountDir } from "./claude.ts";

/** The contents of the user's, the project's and the command line's settings. A later one wins. */
export function settingsOf(
  { account, dir, options }: Pick<Conversation, "account" | "dir" | "options">,
): Record<string, unknown>[] {
  const files = [join(accountDir(account), "settings.json"), ".claude/settings.json", ".claude/settings.local.json"];
  const given = optionValue(options, "--settings");
  const isJson = given?.trim().startsWith("{");
  const paths = [...files, ...given && !isJson ? [given] : []].map((file) => resolve(dir, file));
  const texts = [...paths.filter(isRegularFile).map(readText), isJson ? given : undefined];
  return texts.map((text) => parseJsonAs(isObject, text?.trim()) ?? {});
}

/** A read of a pipe would never end. */
function isRegularFile(path: string): boolean {
  return !!ifPresent(() => statSync(path).isFile());
}

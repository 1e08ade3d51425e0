/** Where Claude Code looks, in the current account, for the files that extend it. */
import { join } from "node:path";
import { accountDir, accountOf } from "./claude.ts";

/** A path in the current account's directory. */
export function pathInAccount(...parts: string[]): string {
  return join(accountDir(accountOf()), ...parts);
}

/** The folder in which hooks are kept by convention. */
export function hooksDir(): string {
  return pathInAccount("hooks");
}

/** The user's instructions for every project. */
export function claudeMdFile(): string {
  return pathInAccount("CLAUDE.md");
}

/** A skill's file, which has a folder to itself. */
export function skillFile(name: string): string {
  return pathInAccount("skills", name, "SKILL.md");
}

/** A subagent's file. */
export function agentFile(name: string): string {
  return pathInAccount("agents", `${name}.md`);
}

/** A slash command's file. */
export function slashCommandFile(name: string): string {
  return pathInAccount("commands", `${name}.md`);
}

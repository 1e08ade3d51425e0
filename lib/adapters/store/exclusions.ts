/** The conversations of which the user wants no copy kept. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../../basics/config.ts";
import { expandHome, isWithin } from "../../basics/paths.ts";
import { accountDir, accountOf } from "../claude/claude.ts";
import { knownAccounts } from "./accounts.ts";

/** An entry of `history.exclude` is a directory, or the name of a project, which covers the project's worktrees. */
export function isExcluded({ project, dir }: { project: string; dir: string }, { history }: Config): boolean {
  const names = [project, project.split("@")[0]].map((name) => name.toLowerCase());
  return history.exclude.some((excluded) => {
    const isDirectory = /^[~/]/.test(excluded);
    if (isDirectory) return isWithin(dir, expandHome(excluded).replace(/\/+$/, ""));
    return names.includes(excluded.toLowerCase());
  });
}

/** Whether the user has asked that this conversation never be exported or indexed again. A move keeps that wish. */
export function isForgotten(id: string): boolean {
  const accounts = new Set([accountOf(), undefined, ...knownAccounts()]);
  return [...accounts].some((account) => existsSync(join(accountDir(account), "History/.forgotten", id)));
}

/** From what the user typed to a backlog: its source, its project and its settings. */
import { existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import process from "node:process";
import { commitOf, openRepo, tryGit } from "../../lib/adapters/git/git.ts";
import { findProject, noSuchProject } from "../../lib/adapters/store/projects.ts";
import { UsageError } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { ifPresent, realPath } from "../../lib/basics/files.ts";
import { expandHome, tilde } from "../../lib/basics/paths.ts";
import { fileSource } from "./file-source.ts";
import { issueSource } from "./issue-source.ts";
import type { Backlog } from "./model.ts";
import { readBacklogState } from "./state.ts";

/** A file's real path, or owner/repo. */
export function backlogName(word: string): string {
  const path = resolve(expandHome(word.replace(/^@/, "")));
  const stat = ifPresent(() => statSync(path));
  const [, repo] = word.match(/^(?:https:\/\/github\.com\/)?(\w[\w-]*\/[\w.-]+?)(?:\.git|\/)?$/) ?? [];
  if (repo && !stat?.isFile() && !/\.(md|markdown|txt)$/i.test(word)) return repo.toLowerCase();
  if (!word || (stat && !stat.isFile())) throw new UsageError(`"${word}" is neither a Markdown file nor owner/repo`);
  return stat ? realPath(path) : resolve(realPath(dirname(path)), path.slice(path.lastIndexOf("/") + 1));
}

export function isFile(name: string): boolean {
  return name.startsWith("/");
}

function checkoutAt(dir: string): string | undefined {
  return tryGit(dir, ["rev-parse", "--show-toplevel"]).stdout.replace(/\n$/, "") || undefined;
}

/** The remote of that checkout that is owner/repo. */
export function remoteFor(dir: string, repo: string): string | undefined {
  const urls = tryGit(dir, ["config", "--get-regexp", "^remote\\..*\\.url$"]).stdout;
  return [...urls.matchAll(/^remote\.(.*)\.url .*[:/]([^/\n]+\/[^/\n]+?)(?:\.git)?\/?$/gm)]
    .find((match) => match[2].toLowerCase() === repo)?.[1];
}

function findDir(name: string, word: string, config: Config): string {
  if (isFile(name)) {
    // A list that is kept apart from the code is for the project that it is run in.
    return checkoutAt(dirname(resolve(expandHome(word)))) ?? checkoutAt(dirname(name)) ?? checkoutAt(process.cwd()) ??
      dirname(name);
  }
  const named = [word, name].map((text) => findProject(text.replace(/\.git$|\/$/, "").split("/").at(-1)!, config).dir);
  const dir = [process.cwd(), ...named].map(checkoutAt).find((dir) => dir && remoteFor(dir, name));
  return dir ? openRepo(dir).dir : "";
}

/** `project` says where the work is done, in place of the directory that was found or remembered. */
export function openBacklog(word: string, config: Config, project?: string): Backlog {
  const name = backlogName(word);
  const given = project === undefined ? undefined : findProject(project, config);
  if (given && !given.exists) throw noSuchProject(project!, given, config);
  const stored = readBacklogState(name)?.dir;
  // The list's own folder is only the last resort, unless it is a repository.
  const known = stored === dirname(name) && !checkoutAt(stored) ? undefined : stored;
  const dir = given?.dir ?? (known && existsSync(known) ? known : findDir(name, word, config));
  const own = [...config.projects].find(([key, { backlog }]) => backlog && findProject(key, config).dir === dir);
  const settings = { ...config.backlog, ...own?.[1].backlog };
  return { name, dir, settings, config, source: isFile(name) ? fileSource(name) : issueSource(name, settings) };
}

/** Throws unless there is somewhere to work. */
export function checkProject({ name, dir }: Backlog): void {
  if (isFile(name) && !existsSync(name)) throw new Error(`Cannot find ${tilde(name)} ("claude-backlog add" makes it)`);
  if (dir && !commitOf(dir, "HEAD") && checkoutAt(dir)) {
    throw new Error(`${tilde(dir)} has no commit yet (make a first one)`);
  }
  if (!dir) throw new Error(`Cannot find a clone of ${name} (run this inside one, or give --project)`);
}

/** Turns what the user typed into a backlog: its source, its project and its settings. */
import { existsSync, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import process from "node:process";
import { commitOf, openRepo, tryGit } from "../../lib/adapters/git/git.ts";
import { findProject, noSuchProject } from "../../lib/adapters/store/projects.ts";
import { UsageError } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { ifPresent, realPath } from "../../lib/basics/files.ts";
import { composed, expandHome, tilde } from "../../lib/basics/paths.ts";
import { fileSource, noSuchChecklist } from "./file-source.ts";
import { issueSource } from "./issue-source.ts";
import { type Backlog, isFileBacklog } from "./model.ts";
import { readProjectRules } from "./project-rules.ts";
import { readBacklogState } from "./state.ts";

const GITHUB_REPO = /^(?:https:\/\/github\.com\/)?(\w[\w-]*\/[\w.-]+?)(?:\.git|\/)?$/;
const LIST_EXTENSION = /\.(md|markdown|txt)$/i;
/** A line of `git config`, with the remote's name and the owner/repo at the end of its URL. */
const REMOTE_URL = /^remote\.(.*)\.url .*[:/]([^/\n]+\/[^/\n]+?)(?:\.git)?\/?$/gm;

/** The backlog that `word` names. `project` says where the work is done, in place of what is found or remembered. */
export async function openBacklog(word: string, config: Config, project?: string): Promise<Backlog> {
  const name = backlogName(word);
  const givenDir = project === undefined ? undefined : existingProjectDir(project, config);
  const storedDir = rememberedDir(name);
  const dir = givenDir ?? storedDir ?? findDir(name, word, config);
  const rules = await readProjectRules(dir, config);
  const source = isFileBacklog(name) ? fileSource(name) : issueSource(name, rules);
  return { name, dir, ...rules, config, source };
}

/** The same as `openBacklog`, but it throws unless there is a list, and somewhere to work on it. */
export async function openBacklogForWork(word: string, config: Config, project?: string): Promise<Backlog> {
  const backlog = await openBacklog(word, config, project);
  const { name, dir } = backlog;
  if (isFileBacklog(name) && !existsSync(name)) throw noSuchChecklist(name);
  if (!dir) throw new Error(`Cannot find a clone of ${name} (run this inside one, or give --project)`);
  requireFirstCommit(dir);
  return backlog;
}

/** Throws for a repository that has no commit to begin from. */
export function requireFirstCommit(dir: string): void {
  if (!commitOf(dir, "HEAD") && checkoutAt(dir)) throw new Error(`${tilde(dir)} has no commit yet (make a first one)`);
}

/** The name under which a backlog is stored: a file's real path, or owner/repo in lower case. */
export function backlogName(word: string): string {
  // Claude Code's prompt completes a path after "@".
  const path = resolve(expandHome(word.replace(/^@/, "")));
  const stat = ifPresent(() => statSync(path));
  if (stat?.isFile()) return realPath(path);
  const repo = word.match(GITHUB_REPO)?.[1];
  if (repo && !LIST_EXTENSION.test(word)) return repo.toLowerCase();
  if (stat) throw new UsageError(`"${word}" is neither a Markdown file nor owner/repo`);
  return resolve(realPath(dirname(path)), basename(path));
}

/** Whether a word has the form of owner/repo or of a checklist's name. */
export function looksLikeSource(word: string): boolean {
  return GITHUB_REPO.test(word) || LIST_EXTENSION.test(word);
}

/** The name of the checkout's remote that is owner/repo. */
export function remoteFor(dir: string, repo: string): string | undefined {
  const urls = tryGit(dir, ["config", "--get-regexp", "^remote\\..*\\.url$"]).stdout;
  for (const [, remote, remoteRepo] of urls.matchAll(REMOTE_URL)) {
    if (remoteRepo.toLowerCase() === repo) return remote;
  }
  return undefined;
}

/** The directory of the project that the user has named. */
export function existingProjectDir(word: string, config: Config): string {
  const project = findProject(word, config);
  if (!project.exists) throw noSuchProject(word, project, config);
  return project.dir;
}

/** The directory of the backlog's last run, if it is still there. */
function rememberedDir(name: string): string | undefined {
  const dir = readBacklogState(name)?.dir;
  if (!dir || !existsSync(dir)) return undefined;
  // A list's own folder was only the last resort, unless it is a repository.
  const wasLastResort = dir === dirname(name) && !checkoutAt(dir);
  return wasLastResort ? undefined : dir;
}

function findDir(name: string, word: string, config: Config): string {
  return isFileBacklog(name) ? findDirForFile(name, word) : findClone(name, word, config);
}

function findDirForFile(path: string, word: string): string {
  // The typed path comes first, since it may be a link. A list that is kept outside any repository is for the
  // project that the command is run in.
  const typedDir = dirname(resolve(expandHome(word)));
  return checkoutAt(typedDir) ?? checkoutAt(dirname(path)) ?? checkoutAt(process.cwd()) ?? dirname(path);
}

/** The current checkout, or the project with the repository's name, if it is a clone of owner/repo; otherwise "". */
function findClone(repo: string, word: string, config: Config): string {
  // The project's directory may be named as the user typed it, or in lower case.
  const projectDirs = [word, repo].map((text) => findProject(basename(text.replace(/\.git$/, "")), config).dir);
  for (const dir of [process.cwd(), ...projectDirs]) {
    const checkout = checkoutAt(dir);
    if (checkout && remoteFor(checkout, repo)) return openRepo(checkout).dir;
  }
  return "";
}

/** The top of the checkout that the directory is in. */
export function checkoutAt(dir: string): string | undefined {
  return composed(tryGit(dir, ["rev-parse", "--show-toplevel"]).stdout.replace(/\n$/, "")) || undefined;
}

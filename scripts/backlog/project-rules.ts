/** Joins the user's backlog settings with a project's `.backlog.yml`. */
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { git, type Repo, splitAtNul } from "../../lib/adapters/git/git.ts";
import { findProject } from "../../lib/adapters/store/projects.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { readUserFile } from "../../lib/basics/cli/input.ts";
import type { BacklogSettings, Config } from "../../lib/basics/config.ts";
import { ifPresent, listDir } from "../../lib/basics/files.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import type { BacklogYml, ProjectRules } from "./model.ts";
import { parseBacklogYml, YML_NAME } from "./yml-format.ts";

const MAX_YML_BYTES = 100_000;
/** The name, also in another letter case, as ".yaml", or with the ".txt" that an editor adds. */
const LIKE_YML_NAME = /^\.backlog\.ya?ml(\.txt)?$/i;

/** The rules for the project in that directory. It names each key of `.backlog.yml` that has no effect. */
export async function readProjectRules(dir: string, config: Config): Promise<ProjectRules> {
  const written = dir ? await readBacklogYml(dir) : undefined;
  const rules = joinRules(config.backlog, written ?? { ignored: [] }, ownSettings(dir, config));
  const ignored = rules.yml.ignored.map((key) => oneLine(key)).join(", ");
  if (ignored) warn(`Ignoring in ${tilde(join(dir, YML_NAME))}: ${ignored}`);
  return rules;
}

function ownSettings(dir: string, config: Config): Partial<BacklogSettings> {
  for (const [key, { backlog }] of config.projects) {
    if (backlog && findProject(key, config).dir === dir) return backlog;
  }
  return {};
}

/** The file wins over the settings for all projects, and loses to those for this one. Nothing undoes `pr_required`. */
export function joinRules(shared: BacklogSettings, written: BacklogYml, own: Partial<BacklogSettings>): ProjectRules {
  const yml = { ...written, ignored: [...written.ignored] };
  const settings = { ...shared, ...own };
  for (const key of ["deploy", "label"] as const) {
    const value = yml[key];
    if (value === undefined) continue;
    if (own[key] === undefined) {
      settings[key] = value;
      continue;
    }
    yml[key] = undefined;
    yml.ignored.push(`${key} (your settings for the project have their own)`);
  }
  if (yml.repo && yml.file) yml.ignored.push('file ("repo" comes first)');
  if (yml.requiresPullRequest && settings.release === "push") settings.release = "pull-request";
  return { settings, yml };
}

/** Whether the directory has a `.backlog.yml`, even one that cannot be read. */
export function hasBacklogYml(dir: string): boolean {
  return ifPresent(() => lstatSync(join(dir, YML_NAME))) !== undefined;
}

/** The directory's `.backlog.yml`, if it has one. It throws if the file cannot be used. */
export async function readBacklogYml(dir: string): Promise<BacklogYml | undefined> {
  if (!hasBacklogYml(dir)) return refuseMisnamed(listDir(dir), tilde(dir));
  const path = join(dir, YML_NAME);
  const text = readUserFile(path, MAX_YML_BYTES);
  if (text === undefined) throw new Error(`Cannot read ${tilde(path)}: it is a link to nothing`);
  return await parseBacklogYml(tilde(path), text);
}

/** A file that is passed over for its name may be the one that forbids a push. */
function refuseMisnamed(names: string[], place: string): undefined {
  const misnamed = names.find((name) => LIKE_YML_NAME.test(name));
  if (misnamed) throw new Error(`Cannot use ${misnamed} in ${place}: rename it to ${YML_NAME}`);
}

/**
 * Whether `.backlog.yml` asks for pull requests, in the main checkout or in the remote's commit. The project's own folder
 * may be a worktree, be out of date, or be on a branch that lacks the file.
 */
export async function repoRequiresPullRequest(repo: Repo, remoteTip: string | undefined): Promise<boolean> {
  const inMainCheckout = await readBacklogYml(repo.dir);
  if (inMainCheckout?.requiresPullRequest) return true;
  return remoteTip !== undefined && await requiresPullRequestAt(repo, remoteTip);
}

async function requiresPullRequestAt(repo: Repo, commit: string): Promise<boolean> {
  const names = splitAtNul(git(repo, ["ls-tree", "--full-tree", "--name-only", "-z", commit]));
  const place = `the remote's commit ${commit.slice(0, 7)}`;
  if (!names.includes(YML_NAME)) {
    refuseMisnamed(names, place);
    return false;
  }
  const shownName = `${YML_NAME} in ${place}`;
  const output = git(repo, ["cat-file", "--batch", "--follow-symlinks"], { input: `${commit}:${YML_NAME}\n` });
  const text = output.match(/^\w+ blob \d+\n(.*)/s)?.[1];
  if (text === undefined || text.length > MAX_YML_BYTES) {
    throw new Error(`Cannot read ${shownName}: it is too large, or is not a file of the repository`);
  }
  if (text.includes("\0")) throw new Error(`Cannot read ${shownName}: it is not UTF-8 text (save it as UTF-8)`);
  const { requiresPullRequest = false } = await parseBacklogYml(shownName, text);
  return requiresPullRequest;
}

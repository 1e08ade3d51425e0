/** The backlog that a call with no source means: the one that the current project's `.backlog.yml` names. */
import { join, resolve } from "node:path";
import process from "node:process";
import { openRepo } from "../../lib/adapters/git/git.ts";
import { UsageError } from "../../lib/basics/cli/errors.ts";
import { realPath } from "../../lib/basics/files.ts";
import { expandHome, tilde } from "../../lib/basics/paths.ts";
import { checkoutAt } from "./open.ts";
import { hasBacklogYml, readBacklogYml } from "./project-rules.ts";
import { YML_NAME } from "./yml-format.ts";

/** The source that the `.backlog.yml` in that directory names. It throws if there is none. */
export async function sourceNamedIn(dir: string): Promise<string> {
  const source = await sourceInYml(dir);
  if (source) return source;
  const missing = hasBacklogYml(dir)
    ? `${tilde(join(dir, YML_NAME))} has neither "repo" nor "file"`
    : `there is no ${YML_NAME} here`;
  throw new UsageError(`Give a source, a Markdown file or owner/repo: ${missing}`);
}

/** The source that the `.backlog.yml` in that directory names, if any. */
export async function sourceInYml(dir: string): Promise<string | undefined> {
  const yml = await readBacklogYml(dir);
  return yml?.repo || (yml?.file ? resolve(dir, expandHome(yml.file)) : undefined);
}

/** The main checkout, if the directory is a worktree of a repository that has one; otherwise the directory. */
export function mainCheckoutOf(dir: string): string {
  const repo = checkoutAt(dir) === dir ? openRepo(dir) : undefined;
  return repo && !repo.bare ? repo.dir : dir;
}

/** The directory whose `.backlog.yml` applies to the current one. */
export function currentYmlDir(): string {
  return ymlDirFor(realPath(process.cwd()));
}

/** The directory whose `.backlog.yml` applies there. A worktree's copy counts only if the main checkout has none. */
export function ymlDirFor(here: string): string {
  const top = checkoutAt(here);
  if (!top) return here;
  if (here !== top && hasBacklogYml(here)) {
    throw new Error(
      `Cannot use ${tilde(join(here, YML_NAME))}: it must be at the top of its repository, ${tilde(top)}`,
    );
  }
  const repo = openRepo(top);
  return !repo.bare && hasBacklogYml(repo.dir) ? repo.dir : top;
}

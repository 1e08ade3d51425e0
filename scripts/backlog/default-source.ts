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

/** The source that the `.backlog.yml` in that directory names. */
export async function sourceNamedIn(dir: string): Promise<string> {
  const yml = await readBacklogYml(dir);
  if (yml?.repo) return yml.repo;
  if (yml?.file) return resolve(dir, expandHome(yml.file));
  const missing = yml ? `${tilde(join(dir, YML_NAME))} has neither "repo" nor "file"` : `there is no ${YML_NAME} here`;
  throw new UsageError(`Give a source, a Markdown file or owner/repo: ${missing}`);
}

/** The directory whose `.backlog.yml` applies here. A worktree's copy counts only if the main checkout has none. */
export function currentYmlDir(): string {
  const here = realPath(process.cwd());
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

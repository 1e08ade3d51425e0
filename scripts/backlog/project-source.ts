/** The backlog that a project's name stands for, where a command takes a source. */
import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { findProject } from "../../lib/adapters/store/projects.ts";
import { UsageError } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { ifPresent } from "../../lib/basics/files.ts";
import { expandHome, tilde } from "../../lib/basics/paths.ts";
import { mainCheckoutOf, sourceInYml, ymlDirFor } from "./default-source.ts";
import { isFileBacklog } from "./model.ts";
import { looksLikeSource } from "./open.ts";
import { readAllBacklogs } from "./state.ts";

/** The list of a project that names none, and has had none. */
const USUAL_LIST = "backlog.md";

/** A checklist or owner/repo. `dir` is the project that the user named in its place. */
export interface NamedSource {
  source: string;
  dir?: string;
}

/** What a word stands for. A file, and a word in the form of a source, come before a project of the same name. */
export async function findSource(word: string, config: Config): Promise<NamedSource> {
  const isFile = ifPresent(() => statSync(resolve(expandHome(word))))?.isFile();
  const project = !word || isFile || looksLikeSource(word) ? undefined : findProject(word, config);
  return project?.exists ? await sourceOfProject(word, project.dir) : { source: word };
}

/** The list that is being worked on comes first, so that "stop" and "status" find it whatever `.backlog.yml` says. */
async function sourceOfProject(word: string, projectDir: string): Promise<NamedSource> {
  const dirs = [projectDir, mainCheckoutOf(projectDir)];
  const known = readAllBacklogs().values
    .filter(({ name, dir }) => dirs.includes(dir) && (!isFileBacklog(name) || existsSync(name)));
  const kept = known.filter(({ run }) => run?.kept && !run.ended);
  const running = kept.length ? kept : known.filter(({ run }) => run && !run.ended);
  if (running.length === 1) return { source: running[0].name, dir: running[0].dir };

  const ymlDir = ymlDirFor(projectDir);
  const inYml = running.length ? undefined : await sourceInYml(ymlDir);
  if (inYml) return { source: inYml, dir: ymlDir };

  const candidates = running.length ? running : known;
  if (candidates.length === 1) return { source: candidates[0].name, dir: candidates[0].dir };
  if (candidates.length) {
    throw new UsageError(
      `"${word}" has several backlogs: give ${candidates.map(({ name }) => tilde(name)).join(" or ")}`,
    );
  }
  // A list in a worktree would go when the worktree does.
  const dir = dirs[1];
  return { source: join(dir, USUAL_LIST), dir };
}

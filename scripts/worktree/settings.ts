/** A repository's worktree settings: the user's, and its own file's, whose commands need the user's approval. */
import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import process from "node:process";
import { listWorktrees, type Repo, tryGit } from "../../lib/adapters/git/git.ts";
import { findProject } from "../../lib/adapters/store/projects.ts";
import { confirm, hasTerminal } from "../../lib/basics/cli/ask.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { type Config, readRepoSettings, type WorktreeSettings } from "../../lib/basics/config.ts";
import { resolveExistingPart, writeAtomic } from "../../lib/basics/files.ts";
import { expandHome, statePath, tilde } from "../../lib/basics/paths.ts";

export interface Settings {
  /** Where its worktrees go. */
  folder: string;
  /** The checkout that files are linked and copied from. */
  source?: string;
  copy: string[];
  /** The user's own commands, and those of the repository's file. */
  own: Commands;
  theirs: Commands;
  file?: string;
  /** It exists once the repository's commands, as they now stand, are approved. */
  approval: string;
}

type Commands = Pick<WorktreeSettings, "setup" | "teardown">;

/** The SHA-256 of some data, in hex. */
export function digest(data: string | Uint8Array): string {
  return process.getBuiltinModule("node:crypto").createHash("sha256").update(data).digest("hex");
}

/** The main checkout or, in a bare repository, the worktree of its default branch. */
function sourceOf(repo: Repo): string | undefined {
  if (!repo.bare) return repo.dir;
  const branch = tryGit(repo.gitDir, ["symbolic-ref", "--short", "HEAD"]).stdout.trim();
  return listWorktrees(repo).find((tree) => tree.branch === branch && existsSync(tree.path))?.path;
}

export async function readSettings(repo: Repo, config: Config): Promise<Settings> {
  const project = [...config.projects].find(([name, { worktrees }]) =>
    worktrees && findProject(name, config).dir === repo.dir
  );
  const [shared, mine] = [config.worktrees, project?.[1].worktrees ?? {}];
  const source = sourceOf(repo);
  const file = source && join(source, ".claude/worktree.jsonc");
  const { copy = [], setup = [], teardown = [] } = file ? await readRepoSettings(file) : {};
  const dir = (mine.dir ?? shared.dir).replaceAll("{repo}", () => basename(repo.dir).replace(/\.git$/, ""));
  return {
    folder: resolveExistingPart(resolve(repo.dir, expandHome(dir))),
    source,
    copy: [...shared.copy, ...mine.copy ?? [], ...copy],
    own: { setup: [...shared.setup, ...mine.setup ?? []], teardown: [...shared.teardown, ...mine.teardown ?? []] },
    theirs: { setup, teardown },
    file,
    approval: setup.length + teardown.length
      ? statePath("approved", digest(JSON.stringify([repo.dir, setup, teardown])))
      : "",
  };
}

/** Shows the repository's commands, and stores the user's approval. With `yes` it does not ask. */
export function approve({ theirs, file, approval }: Settings, yes: boolean): boolean {
  if (!approval || existsSync(approval)) return true;
  // Nothing in a command may hide from the person who reads it.
  const visible = (command: string): string =>
    command.replace(/\p{C}/gu, (mark) => `\\u{${mark.codePointAt(0)!.toString(16)}}`);
  const lines = Object.entries(theirs).flatMap(([when, all]) => all.map((command) => `  ${when}: ${visible(command)}`));
  warn(`${tilde(file!)} asks to run:\n${lines.join("\n")}`);
  if (!yes && !(hasTerminal() && confirm("Run these, now and for later worktrees?", "no"))) return false;
  writeAtomic(approval, `${file}\n`);
  return true;
}

/** The commands that may run. `held` means that the repository has some that are not approved. */
export function commandsFor(when: keyof Commands, settings: Settings): { commands: string[]; held: boolean } {
  const held = settings.theirs[when].length > 0 && !approve(settings, false);
  if (held) warn('They are not approved, so they were not run ("worktree-create --approve" approves them)');
  return { commands: [...settings.own[when], ...held ? [] : settings.theirs[when]], held };
}

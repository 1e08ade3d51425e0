/** A repository's worktree settings: the user's, and those of its own file, whose commands need the user's approval. */
import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { listWorktrees, type Repo, type Worktree } from "../../lib/adapters/git/git.ts";
import { findProject } from "../../lib/adapters/store/projects.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { type BacklogSettings, type Config, readRepoSettings } from "../../lib/basics/config.ts";
import { resolveExistingPart } from "../../lib/basics/files.ts";
import { expandHome } from "../../lib/basics/paths.ts";
import { type ApprovalRequest, approveCommands } from "./approval.ts";
import { branchAt } from "./branches.ts";
import { withRepo } from "./locks.ts";

/** The commands for each moment in a worktree's life. */
type Commands = Record<"setup" | "teardown" | "test", string[]>;

/** The worktree settings in force for one repository. */
export interface RepoWorktreeSettings {
  /** Where its worktrees go. */
  folder: string;
  /** The checkout that files are linked and copied from. */
  source?: string;
  copy: string[];
  /** Patterns for the build output that a removal may delete, beside the usual. */
  rebuilt: string[];
  /** The user's own commands. */
  own: Commands;
  /** The commands of the repository's `.claude/worktree.jsonc`. */
  theirs: Commands;
  /** Absent if the repository asks for no command. */
  approval?: ApprovalRequest;
  /** The backlog's test command, for a merge that has no other, and the time limit for either. */
  backlog: Pick<BacklogSettings, "test" | "timeoutMinutes">;
}

/** A repository with its settings and its worktrees, as they were at one moment. */
export interface OpenedRepo {
  repo: Repo;
  settings: RepoWorktreeSettings;
  trees: Worktree[];
}

/** Reads the settings and lists the worktrees. */
export function openWithWorktrees(repo: Repo, config: Config): Promise<OpenedRepo> {
  return withRepo(repo, async () => {
    const settings = await readRepoWorktreeSettings(repo, config);
    return { repo, settings, trees: listWorktrees(repo) };
  });
}

/** Joins the settings for all projects, those for this project, and the repository's own. */
export async function readRepoWorktreeSettings(repo: Repo, config: Config): Promise<RepoWorktreeSettings> {
  const entries = [...config.projects].filter(([name]) => findProject(name, config).dir === repo.dir);
  const shared = config.worktrees;
  const mine = entries.find(([, { worktrees }]) => worktrees)?.[1].worktrees ?? {};
  const source = sourceCheckout(repo);
  const file = source && join(source, ".claude/worktree.jsonc");
  const { copy = [], setup = [], teardown = [], test } = file ? await readRepoSettings(file) : {};
  const theirs = { setup, teardown, test: asList(test) };
  const dir = (mine.dir ?? shared.dir).replaceAll("{repo}", () => basename(repo.dir).replace(/\.git$/, ""));
  return {
    folder: resolveExistingPart(resolve(repo.dir, expandHome(dir))),
    source,
    copy: [...shared.copy, ...mine.copy ?? [], ...copy],
    rebuilt: [...shared.rebuilt, ...mine.rebuilt ?? []],
    own: {
      setup: [...shared.setup, ...mine.setup ?? []],
      teardown: [...shared.teardown, ...mine.teardown ?? []],
      test: asList(mine.test ?? shared.test),
    },
    theirs,
    approval: file ? approvalFor(repo, file, theirs) : undefined,
    backlog: { ...config.backlog, ...entries.find(([, { backlog }]) => backlog)?.[1].backlog },
  };
}

function asList(command: string | undefined): string[] {
  return command ? [command] : [];
}

/** The main checkout or, in a bare repository, the worktree of its default branch. */
function sourceCheckout(repo: Repo): string | undefined {
  if (!repo.bare) return repo.dir;
  const branch = branchAt(repo);
  return listWorktrees(repo).find((tree) => tree.branch === branch && existsSync(tree.path))?.path;
}

function approvalFor(repo: Repo, file: string, commands: Commands): ApprovalRequest | undefined {
  const { setup, teardown, test } = commands;
  if (!setup.length && !teardown.length && !test.length) return undefined;
  // The key of a file with no test command must stay as it is, or users would have to approve that file again.
  return { file, commands, key: [repo.dir, setup, teardown, ...test] };
}

/** The commands that may run. `isHeld` means that the repository has some that are not approved. */
export function commandsFor(
  when: keyof Commands,
  { own, theirs, approval }: RepoWorktreeSettings,
): { commands: string[]; isHeld: boolean } {
  const isHeld = !!approval && theirs[when].length > 0 && !approveCommands(approval);
  if (!isHeld) return { commands: [...own[when], ...theirs[when]], isHeld };
  warn('They are not approved, so they were not run ("worktree-create --approve" approves them)');
  return { commands: own[when], isHeld };
}

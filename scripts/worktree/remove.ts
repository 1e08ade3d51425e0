/** Removes worktrees, unless that would lose work. */
import { existsSync, rmdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import process from "node:process";
import { git, listWorktrees, openRepo, type Repo, tryGit, type Worktree } from "../../lib/adapters/git/git.ts";
import { readRecords, updateRecord } from "../../lib/adapters/store/conversations.ts";
import { forgetWorktree, readWorktree } from "../../lib/adapters/store/worktrees.ts";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import type { Config } from "../../lib/basics/config.ts";
import { listDir, realPath, removeFile } from "../../lib/basics/files.ts";
import { expandHome, isWithin, tilde } from "../../lib/basics/paths.ts";
import { lineage, readProcesses } from "../../lib/basics/processes.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { addressOf } from "../../lib/rules/model.ts";
import { oneLine, quoteShell } from "../../lib/rules/quote.ts";
import { didYouMean } from "../../lib/rules/text.ts";
import { adminDirOf, dropOwnIgnores, withRepo, withWorktree } from "./admin.ts";
import { isMerged, isReached, mainlines } from "./branches.ts";
import { claudesInWorktree, stopServer } from "./occupants.ts";
import { commandsFor, readSettings, type Settings } from "./settings.ts";
import { logOf, runCommands } from "./setup-commands.ts";
import { moveToRemoved } from "./trash.ts";
import { findWork } from "./unsaved-work.ts";

const MAX_LISTED = 30;

export interface Options {
  force?: boolean;
  dryRun?: boolean;
  /** In place of standard output. */
  say?: (line: string) => void;
}

interface Target {
  repo: Repo;
  settings: Settings;
  tree: Worktree;
}

/** The worktree with that name, branch or path. */
export async function findTarget(word: string, config: Config): Promise<Target> {
  const path = realPath(resolve(expandHome(word)));
  const isPath = /^[/~.]/.test(word);
  const known = readWorktree(path)?.repo;
  const repo = openRepo(existsSync(join(path, ".git")) && (isPath || known) ? path : known ?? process.cwd());
  const { settings, trees } = await withRepo(
    repo,
    async () => ({ settings: await readSettings(repo, config), trees: listWorktrees(repo) }),
  );
  const named = isPath
    ? undefined
    : trees.find((tree) => tree.path === join(settings.folder, word)) ?? trees.find(({ branch }) => branch === word);
  const tree = named ?? trees.find((tree) => tree.path === path);
  if (!tree) {
    const hint = didYouMean(word, trees.flatMap(({ branch, isMain }) => branch && !isMain ? branch : []));
    throw new Error(`Cannot remove "${word}": it is not a registered worktree${hint}`);
  }
  if (tree.isMain) throw new Error(`Cannot remove ${tilde(tree.path)}: it is the main checkout`);
  return { repo, settings, tree };
}

/** Why it should not be removed. The Claude that runs us is no reason. */
function obstacles({ settings, tree: { path, locked } }: Target): string[] {
  const ours = [...lineage(process.pid, readProcesses()), Number(process.env.CLAUDE_PID)];
  const others = claudesInWorktree(path).filter(({ process }) => !ours.includes(process.pid));
  return [
    ...existsSync(path) ? findWork(path, settings.source) : [],
    ...others.map(({ pane, process }) =>
      `Claude is running there, ${pane ? `in ${addressOf(pane.place)}` : `as process ${process.pid}`}`
    ),
    // Claude Code locks each worktree that it makes.
    ...locked === undefined || /^claude/i.test(locked) ? [] : [`it is locked${locked && `: ${locked}`}`],
  ];
}

function refusal({ path }: Worktree, reasons: string[]): Error {
  const more = reasons.length > MAX_LISTED ? [`and ${reasons.length - MAX_LISTED} more`] : [];
  const lines = [...reasons.slice(0, MAX_LISTED), ...more].map((reason) => `  ${oneLine(reason)}\n`).join("");
  return new Error(
    `Not removing ${tilde(path)}:\n${lines}"worktree-remove --force ${quoteShell(path)}" saves it all first`,
  );
}

/** Removes one worktree, and prints what it did. It throws if it refuses. */
export function removeWorktree(target: Target, { force, dryRun, say }: Options): Promise<void> {
  const { repo, settings, tree: { path } } = target;
  return withWorktree(path, async () => {
    const check = (): string[] => {
      const reasons = obstacles(target);
      if (reasons.length && !force) throw refusal(target.tree, reasons);
      return reasons;
    };
    const inner = (await withRepo(repo, () => listWorktrees(repo))).find((tree) =>
      tree.path !== path && isWithin(tree.path, path)
    );
    if (inner) throw new Error(`Not removing ${tilde(path)}: the worktree ${tilde(inner.path)} is inside it`);
    let reasons = check();
    if (dryRun) return console.log("%s", `Would ${reasons.length ? "save and " : ""}remove ${path}`);
    // Both can take a while, and write files.
    if (existsSync(path) && await tearDown(target, !!force)) reasons = check();
    await withRepo(repo, () => {
      const tree = listWorktrees(repo).find((tree) => tree.path === path);
      if (tree) takeAway({ repo, settings, tree }, reasons.length > 0, say);
    });
    await forget(path, settings.folder, reasons.length > 0);
  });
}

/** Runs the teardown and stops the dev server. False means that there was neither. */
async function tearDown({ repo, settings, tree: { path, branch } }: Target, force: boolean): Promise<boolean> {
  const record = readWorktree(path);
  const { commands } = commandsFor("teardown", settings);
  await runCommands(commands, record ?? { path, repo: repo.dir, name: branch ?? basename(path) }).catch((error) => {
    if (!force) throw new Error(`Not removing ${tilde(path)}: ${messageOf(error)}; --force goes on regardless`);
    warn(messageOf(error));
  });
  return (!!record && await stopServer(record.port, path)) || commands.length > 0;
}

function takeAway({ repo, settings, tree }: Target, save: boolean, print?: Options["say"]): void {
  const { path, head, branch } = tree;
  const say = (line: string): void => print ? print(oneLine(line)) : console.log("%s", oneLine(line));
  const admin = existsSync(path) ? adminDirOf(path) : undefined;
  if (!branch && !isReached(repo, head, "--branches", "--tags", "--remotes")) {
    const kept = `detached-${head.slice(0, 10)}`;
    git(repo.gitDir, ["branch", kept, head]);
    say(`Its detached commits are kept on the branch ${kept}`);
  }
  // Nothing can be started from a directory that is gone.
  process.chdir(repo.gitDir);
  const saved = save && admin && moveToRemoved(repo, tree, settings.folder);
  if (!saved) git(repo.gitDir, ["worktree", "remove", "--force", "--force", path]);
  if (admin) dropOwnIgnores(repo, admin);
  say(`Removed ${path}`);
  if (saved) {
    const self = realPath(findProgram("worktree-remove", process.env.PATH) ?? "/") === realPath(process.argv[1])
      ? "worktree-remove"
      : process.argv[1];
    say("Its work is saved. This brings it back:");
    console.log("%s", `  ${[self, "--undo", saved].map(quoteShell).join(" ")}`);
  } else if (branch?.startsWith("worktree-")) {
    const into = mainlines(repo).filter((ref) => ref !== `refs/heads/${branch}`);
    const isSafe = isReached(repo, head, "--remotes") || isMerged(repo, head, into);
    const isDeleted = isSafe && tryGit(repo.gitDir, ["branch", "-D", "--", branch]).ok;
    say(
      isDeleted
        ? `Deleted the branch ${branch} (it was ${head.slice(0, 10)})`
        : `Kept the branch ${branch}: it is neither merged nor pushed`,
    );
  }
}

async function forget(path: string, folder: string, isSaved: boolean): Promise<void> {
  forgetWorktree(path);
  removeFile(logOf(path));
  for (
    let dir = dirname(path);
    dir !== folder && isWithin(dir, folder) && existsSync(dir) && !listDir(dir).length;
    dir = dirname(dir)
  ) rmdirSync(dir);
  const ended = { how: "closed", reason: "worktree removed", at: Date.now() } as const;
  for (const { id } of isSaved ? [] : readRecords().records.filter(({ dir }) => isWithin(dir, path))) {
    await updateRecord(id, (now) => now?.ended ? { ...now, ended } : undefined);
  }
}

/** Removes each worktree whose branch had commits, and is merged. False means that one could not be removed. */
export async function removeMerged(config: Config, { dryRun }: Options): Promise<boolean> {
  const repo = openRepo(process.cwd());
  const settings = await readSettings(repo, config);
  const into = mainlines(repo);
  const isUnused = ({ path, head, branch }: Worktree): boolean => {
    const record = readWorktree(path);
    return record ? record.base === head : /^branch: Created from .*\n$/.test(
      tryGit(repo.gitDir, ["reflog", "--format=%gs", `refs/heads/${branch}`]).stdout,
    );
  };
  const finished = listWorktrees(repo).filter((tree) =>
    !tree.isMain && tree.branch && !into.some((ref) => ref.endsWith(`/${tree.branch}`)) && !isUnused(tree) &&
    isMerged(repo, tree.head, into)
  );
  if (!finished.length) console.log("No worktree is finished");
  let ok = true;
  for (const tree of finished) {
    await removeWorktree({ repo, settings, tree }, { dryRun }).catch((error) => {
      ok = false;
      warn(messageOf(error));
    });
  }
  return ok;
}

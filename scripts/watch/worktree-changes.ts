/** What a conversation's worktree has that its target branch lacks, for the top of the preview. */
import { existsSync, statSync } from "node:fs";
import { changesSince, countUncommitted, divergence, lineTotals } from "../../lib/adapters/git/changes.ts";
import { listWorktrees, openRepo, type Repo, type Worktree } from "../../lib/adapters/git/git.ts";
import { messageOf } from "../../lib/basics/cli/errors.ts";
import { readText } from "../../lib/basics/files.ts";
import { mayHang } from "../../lib/basics/mounts.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { counted } from "../../lib/rules/text.ts";
import type { OverviewRow } from "./row.ts";

const MAX_NAMED_FILES = 20;

/** The branch that `worktree-merge` would land a worktree on. */
export type FindTarget = (repo: Repo, tree: Worktree) => string | undefined;

/** Whether the row's directory is a linked worktree on this machine. A submodule has a `.git` file too. */
export function isInWorktree({ dir, host, container }: OverviewRow): boolean {
  const dotGit = `${dir}/.git`;
  if (host || container || mayHang(dir) || !existsSync(dotGit) || !statSync(dotGit).isFile()) return false;
  return /\/worktrees\/[^/]+$/.test(readText(dotGit)?.trimEnd() ?? "");
}

/** A line of totals, and a line of files with the most changed first; no lines if the row is not in a worktree. */
export function worktreeChangeLines(row: OverviewRow, findTarget: FindTarget): string[] {
  try {
    return isInWorktree(row) ? describeChanges(row.dir, findTarget).map((line) => oneLine(line)) : [];
  } catch (error) {
    return [oneLine(`Cannot read its changes: ${messageOf(error)}`)];
  }
}

function describeChanges(dir: string, findTarget: FindTarget): string[] {
  const repo = openRepo(dir);
  const tree = listWorktrees(repo).find(({ path }) => path === dir);
  const target = tree && findTarget(repo, tree);
  if (!target) throw new Error("no branch to compare it with was found");
  const { base, ahead } = divergence(dir, target);
  const changes = changesSince(dir, base).sort((a, b) => b.added + b.removed - a.added - a.removed);
  const { added, removed } = lineTotals(changes);
  const uncommitted = countUncommitted(dir);
  const totals = [
    `${counted(ahead, "commit")} ahead of ${target}`,
    `${counted(changes.length, "file")}, +${added} -${removed}`,
    ...uncommitted ? [`${uncommitted} uncommitted`] : [],
  ];
  const files = changes.slice(0, MAX_NAMED_FILES).map(({ path, added, removed }) => `${path} +${added} -${removed}`);
  return [totals.join(" · "), files.join(", ")].filter(Boolean);
}

/** `worktree-create --list`. */
import { existsSync } from "node:fs";
import process from "node:process";
import { openRepo, tryGit } from "../../lib/adapters/git/git.ts";
import { readWorktree } from "../../lib/adapters/store/worktrees.ts";
import { printJson } from "../../lib/basics/cli/output.ts";
import { printTable } from "../../lib/basics/cli/table.ts";
import type { Config } from "../../lib/basics/config.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { addressOf, type Claude } from "../../lib/rules/model.ts";
import { linkedAdminDir } from "./admin.ts";
import { mainlines } from "./branches.ts";
import { findConflicts } from "./landing/conflicts.ts";
import { isScratch } from "./landing/scratch.ts";
import { usualTarget } from "./merge/target.ts";
import { claudesInWorktree } from "./occupants.ts";
import { type OpenedRepo, openWithWorktrees } from "./settings.ts";
import { listUnsavedWork } from "./unsaved-work.ts";

/** One row of the list. Its fields are those of `--json`. */
interface WorktreeRow {
  path: string;
  branch: string | null;
  port: number | null;
  changes: number | null;
  ahead: number | null;
  behind: number | null;
  sessions: string[];
  state: "ready" | "not set up" | "missing";
  /** The branches that its commits would conflict with: its target's, and other worktrees'. Null if git cannot tell. */
  conflicts: string[] | null;
}

/** Prints the repository's worktrees. Ahead and behind are counted against the main checkout's branch. */
export async function printWorktrees(config: Config, { json }: { json?: boolean }): Promise<void> {
  const rows = readWorktreeRows(await openWithWorktrees(openRepo(process.cwd()), config));
  if (json) return printJson(rows);
  if (!rows.length) return console.error('No worktrees ("worktree-create <name>" makes one)');
  await printTable([["BRANCH", "PORT", "CHANGES", "AHEAD", "BEHIND", "SESSION", "PATH"], ...rows.map(cellsOf)]);
}

function readWorktreeRows({ repo, settings, trees }: OpenedRepo): WorktreeRow[] {
  const linked = trees.filter((tree) => !tree.isMain && !isScratch(tree));
  const [mainline = "HEAD"] = mainlines(repo);
  const conflicts = findConflicts(
    repo,
    linked.map((tree) => ({ name: tree.branch ?? tilde(tree.path), head: tree.head, target: usualTarget(repo, tree) })),
  );
  return linked.map(({ path, head, branch }, index) => {
    const record = readWorktree(path);
    const counts = tryGit(repo, ["rev-list", "--left-right", "--count", `${head}...${mainline}`]).stdout;
    const [ahead = null, behind = null] = counts.match(/\d+/g)?.map(Number) ?? [];
    const isThere = existsSync(linkedAdminDir(path) ?? "");
    const setUpState = record && record.stage !== "ready" ? "not set up" : "ready";
    return {
      path,
      branch: branch ?? null,
      port: record?.port ?? null,
      changes: isThere ? listUnsavedWork(path, settings.source).length : null,
      ahead,
      behind,
      sessions: claudesInWorktree(path).map(sessionOf),
      state: isThere ? setUpState : "missing",
      conflicts: conflicts[index],
    };
  });
}

function sessionOf({ pane, process: { pid } }: Claude): string {
  return pane ? addressOf(pane.place) : `process ${pid}`;
}

function cellsOf({ branch, port, changes, ahead, behind, sessions, path, state, conflicts }: WorktreeRow): string[] {
  const remarks: string[] = state === "ready" ? [] : [state];
  if (!conflicts) remarks.push("conflicts unknown");
  else if (conflicts.length) remarks.push(`conflicts with ${conflicts.join(", ")}`);
  const place = [tilde(path), ...remarks.map((remark) => `(${remark})`)].join(" ");
  return [branch, port, changes, ahead, behind, sessions.join(", ") || null, place].map((cell) => `${cell ?? "-"}`);
}

/** `worktree-create --list`. */
import { existsSync } from "node:fs";
import process from "node:process";
import { listWorktrees, openRepo, tryGit } from "../../lib/adapters/git/git.ts";
import { readWorktree } from "../../lib/adapters/store/worktrees.ts";
import { printTable } from "../../lib/basics/cli/table.ts";
import type { Config } from "../../lib/basics/config.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { addressOf } from "../../lib/rules/model.ts";
import { mainlines } from "./branches.ts";
import { claudesInWorktree } from "./occupants.ts";
import { readSettings } from "./settings.ts";
import { findWork } from "./unsaved-work.ts";

/** Prints the repository's worktrees. Ahead and behind are counted against the main checkout's branch. */
export async function printWorktrees(config: Config, json: boolean): Promise<void> {
  const repo = openRepo(process.cwd());
  const { source } = await readSettings(repo, config);
  const [mainline = "HEAD"] = mainlines(repo);
  const rows = listWorktrees(repo).filter(({ isMain }) => !isMain).map(({ path, head, branch }) => {
    const record = readWorktree(path);
    const counts = tryGit(repo.gitDir, ["rev-list", "--left-right", "--count", `${head}...${mainline}`]).stdout;
    const [ahead = null, behind = null] = counts.match(/\d+/g)?.map(Number) ?? [];
    const isThere = existsSync(`${path}/.git`);
    return {
      path,
      branch: branch ?? null,
      port: record?.port ?? null,
      changes: isThere ? findWork(path, source).length : null,
      ahead,
      behind,
      sessions: claudesInWorktree(path).map(({ pane, process }) =>
        pane ? addressOf(pane.place) : `process ${process.pid}`
      ),
      state: !isThere ? "missing" : record && record.stage !== "ready" ? "not set up" : "ready",
    };
  });
  if (json) return console.log("%s", JSON.stringify(rows, null, 2));
  if (!rows.length) return console.error('No worktrees ("worktree-create <name>" makes one)');
  await printTable([
    ["BRANCH", "PORT", "CHANGES", "AHEAD", "BEHIND", "SESSION", "PATH"],
    ...rows.map(({ branch, port, changes, ahead, behind, sessions, path, state }) =>
      [
        branch,
        port,
        changes,
        ahead,
        behind,
        sessions.join(", ") || null,
        tilde(path) + (state === "ready" ? "" : ` (${state})`),
      ]
        .map((cell) => `${cell ?? "-"}`)
    ),
  ]);
}

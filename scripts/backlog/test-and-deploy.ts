/** Runs the `test` and `deploy` commands of the settings. */
import { commandEnvironment } from "../../lib/adapters/claude/variables.ts";
import { readWorktree } from "../../lib/adapters/store/worktrees.ts";
import { runGuarded } from "../worktree/landing/guarded-command.ts";
import { portVariables } from "../worktree/ports.ts";
import { type Backlog, type Claim, workspaceOf } from "./model.ts";
import { claimPath } from "./state.ts";
import { inBash, requireApprovedDeploy } from "./yml-commands.ts";

/** Runs that command, if it is set, by default in the item's workspace. If it fails, the error has its last output. */
export async function runItemCommand(
  backlog: Backlog,
  claim: Claim,
  which: "test" | "deploy",
  cwd: string = workspaceOf(claim).dir,
): Promise<void> {
  const { [which]: written, timeoutMinutes } = backlog.settings;
  if (!written) return;
  const isFromYml = which === "deploy" && backlog.yml.deploy !== undefined;
  if (isFromYml) requireApprovedDeploy(backlog);
  const command = isFromYml ? inBash(written) : written;
  const env = {
    ...commandEnvironment(),
    ...portVariables(readWorktree(workspaceOf(claim).dir)?.port),
    BACKLOG_ITEM: claim.item.title,
    BACKLOG_PROJECT_DIR: backlog.dir,
  };
  const logPath = claimPath(backlog.name, claim.id, "log");
  await runGuarded({ name: which, command, cwd, env, logPath, timeoutMinutes });
}

/** Hands a hook's rarer work to `claude-tmux`, in the background, so that no hook has to load the code for it. */
import { ownCommand } from "../../lib/basics/own-programs.ts";
import { runDetached } from "../../lib/basics/programs.ts";
import { taskCommand } from "../../lib/basics/rerun.ts";
import type { HookReport } from "./hook-report.ts";

export const FOLLOW_UP_TASK = "follow-up";

/** Starts the follow-up of a start, of a wait, or of the end of a turn. */
export function startFollowUp(report: HookReport): void {
  runDetached(taskCommand([FOLLOW_UP_TASK, JSON.stringify(report)], ownCommand("claude-tmux")), { cwd: "/" });
}

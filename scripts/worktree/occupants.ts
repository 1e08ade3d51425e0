/** The Claudes that are using a worktree. */
import { isCallingClaude } from "../../lib/adapters/claude/caller.ts";
import { readRecords } from "../../lib/adapters/store/conversations.ts";
import { listPanes } from "../../lib/adapters/tmux/panes.ts";
import { isWithin } from "../../lib/basics/paths.ts";
import { readProcesses } from "../../lib/basics/processes.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { addressOf, type Claude } from "../../lib/rules/model.ts";
import { findClaudes } from "../../lib/workflows/observe/find-claudes.ts";
import { whyNotClose } from "../../lib/workflows/revive/close.ts";

/** The Claudes that were started in the directory, or have moved there. */
export function claudesInWorktree(dir: string): Claude[] {
  const processes = readProcesses();
  const panes = findProgram("tmux") ? listPanes() : [];
  return findClaudes(panes, readRecords().records, processes).filter((claude) => {
    const places = [claude.dir, claude.currentDir, processes.cwd(claude.process.pid)];
    return places.some((place) => place && isWithin(place, dir));
  });
}

/** The worktree's Claudes, except the one that runs our script. */
export function otherClaudesIn(dir: string): Claude[] {
  return claudesInWorktree(dir).filter((claude) => !isCallingClaude(claude));
}

/** Where the user can find a Claude: "in api:0.0", or "as process 42". */
export function whereItRuns({ pane, process: { pid } }: Claude): string {
  return pane ? `in ${addressOf(pane.place)}` : `as process ${pid}`;
}

/** A line for each of these Claudes that cannot be closed now. */
export function reasonsNotToClose(claudes: Claude[]): string[] {
  return claudes.flatMap((claude) => {
    const reason = whyNotClose(claude);
    return reason ? `its Claude, ${whereItRuns(claude)}, ${reason}` : [];
  });
}

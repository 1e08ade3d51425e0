/** The Claudes that are using a worktree. */
import { isCallingClaude } from "../../lib/adapters/claude/caller.ts";
import { readRecords } from "../../lib/adapters/store/conversations.ts";
import { listPanes } from "../../lib/adapters/tmux/panes.ts";
import { isWithin } from "../../lib/basics/paths.ts";
import { readProcesses } from "../../lib/basics/processes.ts";
import { findProgram } from "../../lib/basics/programs.ts";
import { addressOf, type Claude, isAsleep } from "../../lib/rules/model.ts";
import { shortId } from "../../lib/rules/targets.ts";
import { findClaudes } from "../../lib/workflows/observe/find-claudes.ts";
import { whyNotClose, whyNotCloseEnded } from "../../lib/workflows/revive/close.ts";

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

/** Why a running Claude cannot be closed, with the way out. */
export function describeStaying(claude: Claude, reason: string): string {
  return `its Claude, ${whereItRuns(claude)}, ${reason} (let it finish, or /exit it)`;
}

/** A line for each of these Claudes, and each conversation asleep in the directory, that cannot be closed now. */
export function reasonsNotToClose(dir: string, claudes: Claude[]): string[] {
  const running = claudes.flatMap((claude) => {
    const reason = whyNotClose(claude);
    return reason ? describeStaying(claude, reason) : [];
  });
  const sleepers = readRecords({ recent: true }).records.filter((record) =>
    isAsleep(record) && isWithin(record.dir, dir)
  );
  const asleep = sleepers.flatMap((record) => {
    const reason = whyNotCloseEnded(record);
    const id = shortId(record.id);
    const fix = `"claude-tmux switch ${id}" wakes it, and "claude-tmux close --force ${id}" closes it anyway`;
    return reason ? `its sleeping conversation ${id} ${reason} (${fix})` : [];
  });
  return [...running, ...asleep];
}

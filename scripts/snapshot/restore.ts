/** Brings back a snapshot: first its windows, and then its conversations, through the usual plan. */
import { basename } from "node:path";
import { currentSocket } from "../../lib/adapters/tmux/tmux.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { printText } from "../../lib/basics/cli/output.ts";
import { SECOND_MS } from "../../lib/rules/duration.ts";
import type { World } from "../../lib/rules/model.ts";
import type { Revival } from "../../lib/rules/plan.ts";
import type { RevivalResult } from "../../lib/rules/revival-result.ts";
import { counted } from "../../lib/rules/text.ts";
import { observeForStart } from "../../lib/workflows/observe/observe.ts";
import {
  conversationFromSaved,
  leftAsleepAsSaved,
  type SavedConversation,
} from "../../lib/workflows/revive/from-saved.ts";
import type { StoredSnapshot } from "./folder.ts";
import { buildWindows, windowsToBuild } from "./layout.ts";
import { distinctRevivals, type ReportLine, reviveInNewShells, withLostOnes } from "./revivals.ts";

const DEFAULT_SHELL_WAIT_MS = 5 * SECOND_MS;

/** How a snapshot is restored. */
export interface SnapshotRestoreOptions {
  dryRun?: boolean;
  /** Start what each conversation has become since the save, and not the conversation that was saved. */
  follow: boolean;
  /** Also start the lost conversations that the snapshot lacks. */
  withLost?: boolean;
  /** The longest wait for a new shell's prompt. */
  shellWaitMs?: number;
  /** The default prints each line on stdout. */
  report?: ReportLine;
}

/** Restores a snapshot. With no snapshot, there are only the lost conversations of `withLost` to start. */
export async function restoreSnapshot(
  snapshot: StoredSnapshot | undefined,
  options: SnapshotRestoreOptions,
): Promise<RevivalResult[]> {
  const { dryRun, follow, withLost, shellWaitMs = DEFAULT_SHELL_WAIT_MS, report = printText } = options;
  const world = await observeForStart({ dryRun });
  const saved = snapshot ? await savedRevivals(snapshot, world, { follow }) : [];
  const savedAndLost = withLostOnes(saved, world);
  const revivals = withLost ? savedAndLost : saved;

  const paneIds = snapshot ? await restoreWindows(snapshot, world, { dryRun, report }) : [];
  const newShells = { paneIds, madeAt: world.now, readyBy: Date.now() + shellWaitMs };
  if (!revivals.length) report("Nothing to restore");
  const results = await reviveInNewShells(revivals, world, { newShells, dryRun, report });

  const missing = savedAndLost.length - revivals.length;
  if (missing) warn(`This snapshot lacks ${counted(missing, "lost conversation")} (see "claude-restore --dry-run")`);
  return results;
}

/** A revival for each saved conversation. It reports each part of the file that is left out. */
async function savedRevivals(
  { path, ignored, conversations }: StoredSnapshot,
  world: World,
  { follow }: { follow: boolean },
): Promise<Revival[]> {
  for (const reason of ignored) warn(`In ${basename(path)}, ${reason}, so it is left out`);
  const revivalOf = async (saved: SavedConversation): Promise<Revival> => {
    const conversation = await conversationFromSaved(saved, world, { follow });
    return { conversation, chosen: true, leftAsleep: leftAsleepAsSaved(saved, conversation) };
  };
  return distinctRevivals(await Promise.all(conversations.map(revivalOf)));
}

/** Rebuilds the missing windows, and returns the ids of the new panes. */
async function restoreWindows(
  snapshot: StoredSnapshot,
  world: World,
  { dryRun, report }: { dryRun?: boolean; report: ReportLine },
): Promise<string[]> {
  const count = windowsToBuild(snapshot, world.panes).length;
  if (!count) return [];
  if (!dryRun) return await buildWindows(snapshot, currentSocket());
  report(`Would rebuild ${counted(count, "window")}`);
  return [];
}

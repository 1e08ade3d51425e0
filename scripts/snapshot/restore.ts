/** Brings back a snapshot: its windows first, then its conversations, through the usual plan. */
import { basename } from "node:path";
import { currentSocket } from "../../lib/adapters/tmux/tmux.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { revivalLines } from "../../lib/basics/cli/revival-lines.ts";
import { readConfigOrDefaults } from "../../lib/basics/config.ts";
import type { World } from "../../lib/rules/model.ts";
import { lostConversations, type Revival } from "../../lib/rules/plan.ts";
import { isFailure, type RevivalResult } from "../../lib/rules/revival-result.ts";
import { counted } from "../../lib/rules/text.ts";
import { observeForStart } from "../../lib/workflows/observe/observe.ts";
import { conversationFromSaved } from "../../lib/workflows/revive/from-saved.ts";
import { carryOutAll, planAll, stepCells } from "../../lib/workflows/revive/revive-many.ts";
import type { StoredSnapshot } from "./folder.ts";
import { buildWindows, windowsToBuild } from "./layout.ts";

export interface RestoreOptions {
  dryRun?: boolean;
  /** Is given each line of the report, with the result that the line is about, if any. */
  print?: (line: string, result?: RevivalResult) => void;
  /** Start what each conversation has since become, not the very one that was saved. */
  follow: boolean;
  /** Also start the lost conversations that the snapshot lacks. */
  withLost?: boolean;
  shellWaitMs?: number;
}

/** The revivals, each conversation once, and after them this server's other lost conversations. */
export function withLostOnes(revivals: Revival[], world: World): Revival[] {
  const lost = lostConversations(world).filter(({ place }) => place?.socket === currentSocket());
  return distinct([...revivals, ...lost.map((conversation) => ({ conversation }))]);
}

function distinct(revivals: Revival[]): Revival[] {
  return [...Map.groupBy(revivals, ({ conversation }) => conversation.id).values()].map(([first]) => first);
}

/** False means that a conversation failed to start. */
export async function restoreSnapshot(snapshot: StoredSnapshot | undefined, options: RestoreOptions): Promise<boolean> {
  const { dryRun, follow, withLost, shellWaitMs = 5000, print = (line) => console.log("%s", line) } = options;
  const config = await readConfigOrDefaults();
  const world = await observeForStart({ dryRun });
  for (const reason of snapshot?.ignored ?? []) warn(`In ${basename(snapshot!.path)}, ${reason}, so it is left out`);
  const saved = distinct(
    await Promise.all(
      (snapshot?.conversations ?? []).map(async (one) => ({
        conversation: await conversationFromSaved(one, world, { follow }),
        chosen: true,
      })),
    ),
  );
  const all = withLostOnes(saved, world);
  const windows = snapshot ? windowsToBuild(snapshot, world.panes).length : 0;
  if (windows && dryRun) print(`Would rebuild ${counted(windows, "window")}`);
  const paneIds = windows && !dryRun ? await buildWindows(snapshot!, currentSocket()) : [];
  const newShells = { paneIds, madeAt: world.now, readyBy: Date.now() + shellWaitMs };
  const steps = await planAll((withLost ? all : saved).map((revival) => ({ ...revival, newShells })), world, config);
  if (!steps.length) print("Nothing to restore");
  const lineFor = await revivalLines(steps, steps.map((step) => stepCells(step, config)));
  const results = await carryOutAll(steps, {
    dryRun,
    onResult: (result, index) => print(lineFor(result, index), result),
  });
  if (all.length > steps.length) {
    warn(
      `This snapshot lacks ${counted(all.length - steps.length, "lost conversation")} (see "claude-restore --dry-run")`,
    );
  }
  return !results.some(isFailure);
}

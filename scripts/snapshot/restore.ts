/** Brings back a snapshot: its windows first, then its conversations, through the usual plan. */
import { basename } from "node:path";
import { currentSocket } from "../../lib/adapters/tmux/tmux.ts";
import { warn } from "../../lib/basics/cli/cli.ts";
import { readConfigOrDefaults } from "../../lib/basics/config.ts";
import type { World } from "../../lib/rules/model.ts";
import { lostConversations, type Wish } from "../../lib/rules/plan.ts";
import { counted } from "../../lib/rules/text.ts";
import { scanSettled } from "../../lib/workflows/observe/observe.ts";
import { recall } from "../../lib/workflows/revive/from-saved.ts";
import { type Batch, performAll, planAll } from "../../lib/workflows/revive/revive-many.ts";
import type { Shelved } from "./folder.ts";
import { buildWindows, windowsToBuild } from "./layout.ts";

export interface RestoreOptions extends Batch {
  /** Start what each conversation has since become, not the very one that was saved. */
  follow: boolean;
  /** Also start the lost conversations that the snapshot lacks. */
  withLost?: boolean;
  shellWaitMs?: number;
}

/** The wishes, each conversation once, and after them this server's other lost conversations. */
export function withLostOnes(wishes: Wish[], world: World): Wish[] {
  const lost = lostConversations(world).filter(({ place }) => place?.socket === currentSocket());
  return distinct([...wishes, ...lost.map((conversation) => ({ conversation }))]);
}

function distinct(wishes: Wish[]): Wish[] {
  return [...Map.groupBy(wishes, ({ conversation }) => conversation.id).values()].map(([first]) => first);
}

/** False means that a conversation failed to start. */
export async function restoreSnapshot(snapshot: Shelved | undefined, options: RestoreOptions): Promise<boolean> {
  const { dryRun, follow, withLost, shellWaitMs = 5000, print = (line) => console.log("%s", line) } = options;
  const config = await readConfigOrDefaults();
  const world = await scanSettled(dryRun);
  for (const reason of snapshot?.ignored ?? []) warn(`In ${basename(snapshot!.path)}, ${reason}, so it is left out`);
  const saved = distinct(
    await Promise.all(
      (snapshot?.conversations ?? []).map(async (one) => ({
        conversation: await recall(one, world, follow),
        chosen: true,
      })),
    ),
  );
  const all = withLostOnes(saved, world);
  const windows = snapshot ? windowsToBuild(snapshot, world.panes).length : 0;
  if (windows && dryRun) print(`Would rebuild ${counted(windows, "window")}`);
  const paneIds = windows && !dryRun ? await buildWindows(snapshot!, currentSocket()) : [];
  const newShells = { paneIds, madeAt: world.now, readyBy: Date.now() + shellWaitMs };
  const steps = await planAll((withLost ? all : saved).map((wish) => ({ ...wish, newShells })), world, config);
  if (!steps.length) print("Nothing to restore");
  const ok = await performAll(steps, config, options);
  if (all.length > steps.length) {
    warn(
      `This snapshot lacks ${counted(all.length - steps.length, "lost conversation")} (see "claude-restore --dry-run")`,
    );
  }
  return ok;
}

/** The steps that a snapshot's restore shares with a restore by tmux-resurrect. */
import { currentSocket } from "../../lib/adapters/tmux/tmux.ts";
import { revivalLines } from "../../lib/basics/cli/revival-lines.ts";
import { readConfigOrDefaults } from "../../lib/basics/config.ts";
import type { Conversation, World } from "../../lib/rules/model.ts";
import type { NewShells } from "../../lib/rules/placement.ts";
import { lostConversations, type Revival } from "../../lib/rules/plan.ts";
import type { RevivalResult } from "../../lib/rules/revival-result.ts";
import { carryOutAll, planWithinLimits, stepCells, withinMemory } from "../../lib/workflows/revive/revive-many.ts";

/** Receives each line of a restore's report, with the result that the line describes, if any. */
export type ReportLine = (line: string, result?: RevivalResult) => void;

/** The conversations that were lost from this tmux server. */
export function lostFromThisServer(world: World): Conversation[] {
  return lostConversations(world).filter(({ place }) => place?.socket === currentSocket());
}

/** The first revival of each conversation. */
export function distinctRevivals(revivals: Revival[]): Revival[] {
  return [...Map.groupBy(revivals, ({ conversation }) => conversation.id).values()].map(([first]) => first);
}

/** The revivals, followed by this server's other lost conversations. Each conversation appears once. */
export function withLostOnes(revivals: Revival[], world: World): Revival[] {
  const lost = lostFromThisServer(world).map((conversation) => ({ conversation }));
  return distinctRevivals([...revivals, ...lost]);
}

/** Plans the revivals and carries them out, in the shells that were just made for them where there are any. */
export async function reviveInNewShells(
  revivals: Revival[],
  world: World,
  { newShells, dryRun, report }: { newShells: NewShells; dryRun?: boolean; report: ReportLine },
): Promise<RevivalResult[]> {
  const config = await readConfigOrDefaults();
  const steps = await planWithinLimits(revivals.map((revival) => ({ ...revival, newShells })), world, config);
  const lineFor = await revivalLines(steps, steps.map((step) => stepCells(step, config)));
  return await carryOutAll(steps, {
    dryRun,
    carryOutStep: withinMemory(world, { dryRun }),
    onResult: (result, index) => report(lineFor(result, index), result),
  });
}

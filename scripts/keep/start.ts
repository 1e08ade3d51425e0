/** Starts one kept conversation, unless it is backing off or memory is low, and counts the start. */
import { messageOf } from "../../lib/basics/cli/errors.ts";
import { availableMemory } from "../../lib/basics/memory.ts";
import type { FullStep } from "../../lib/rules/recipe.ts";
import type { RevivalResult } from "../../lib/rules/revival-result.ts";
import { carryOut } from "../../lib/workflows/revive/revive.ts";
import { describeBackoff } from "./crashes.ts";
import type { Kept } from "./kept.ts";
import { updateNotes } from "./notes.ts";
import { sendKeeperNotice } from "./notices.ts";
import { keeperTimeoutMs, minFreeMib } from "./variables.ts";

const MIB = 2 ** 20;

/** Carries out the step that was planned for a kept conversation. */
export async function carryOutKept(
  kept: Kept,
  step: FullStep,
  { dryRun }: { dryRun?: boolean },
): Promise<RevivalResult> {
  if (step.kind !== "start") return await carryOut(step, { dryRun });
  // Without its notes the keeper could not count this start, and would restart a crashing Claude for ever.
  if (kept.whyReadOnly) return { kind: "failed", reason: kept.whyReadOnly };

  const backoff = describeBackoff(kept.row.name, kept.notes, Date.now());
  if (backoff) {
    if (!dryRun) reportBackoffOnce(kept, backoff);
    return { kind: "failed", reason: backoff };
  }
  const shortage = describeLowMemory();
  if (shortage) return { kind: "deferred", reason: shortage };
  return dryRun ? await carryOut(step, { dryRun }) : await startAndCount(kept, step);
}

function reportBackoffOnce({ row, notes: { starts } }: Kept, backoff: string): void {
  if (!starts || starts.reported) return;
  updateNotes(row.id, { starts: { ...starts, reported: true } });
  sendKeeperNotice(`${row.name}: ${backoff}`);
}

function describeLowMemory(): string | undefined {
  const freeMib = Math.floor(availableMemory() / MIB);
  const neededMib = minFreeMib();
  return freeMib < neededMib ? `low memory (${freeMib} MiB free, and a start needs ${neededMib})` : undefined;
}

async function startAndCount({ row, notes }: Kept, step: FullStep): Promise<RevivalResult> {
  const timeoutMs = keeperTimeoutMs();
  const starts = { count: (notes.starts?.count ?? 0) + 1, at: Date.now() };
  const noteFailure = (error: string): void => updateNotes(row.id, { starts: { ...starts, error } });
  // The start is counted first, because the lack of memory that kills Claude can kill the keeper too.
  updateNotes(row.id, { starts });
  const result = await carryOut(step, { timeoutMs }).catch((error) => {
    noteFailure(messageOf(error));
    throw error;
  });
  if (result.kind === "not-up-yet") noteFailure("Claude was started, but is not up yet");
  else updateNotes(row.id, { bypass: undefined });
  return result;
}

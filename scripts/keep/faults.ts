/** The checks of `claude-keep doctor`. */
import { isHookWired } from "../../lib/adapters/claude/settings.ts";
import { findTranscript } from "../../lib/adapters/claude/transcript.ts";
import { reach } from "../../lib/basics/reach.ts";
import { addressOf } from "../../lib/rules/model.ts";
import { describeBackoff } from "./crashes.ts";
import { findOpenDialog } from "./dialogs.ts";
import type { Kept } from "./kept.ts";

/** A sentence for each thing that would stop a kept conversation from coming back, with its fix. */
export async function findKeeperFaults(all: Kept[]): Promise<string[]> {
  const active = all.filter(({ row }) => !row.paused);
  const faults = (await Promise.all(active.map((kept) => faultsOf(kept, all)))).flat();
  if (!isHookWired()) faults.push('The hook is not installed (run "claude-kit install")');
  return faults;
}

async function faultsOf(kept: Kept, all: Kept[]): Promise<string[]> {
  const { row, claude, notes } = kept;
  const faults: string[] = [];
  const { reachable, refusal } = await reach(row.dir);
  if (!reachable) {
    faults.push(refusal ?? `cannot reach ${row.dir} (if it has moved: claude-keep migrate ${row.name} <dir>)`);
  }
  if (isTranscriptLost(kept)) faults.push(`its transcript is gone ("claude-keep rm ${row.name}" drops it)`);

  const first = all.find((other) => other.row.id === row.id);
  if (first && first !== kept) {
    faults.push(`it is the same conversation as ${first.row.name} (delete one of the two lines)`);
  }
  const backoff = describeBackoff(row.name, notes, Date.now());
  if (backoff && !claude) faults.push(backoff);

  const dialog = findOpenDialog(kept);
  if (dialog) faults.push(`it waits at the ${dialog.name} in ${addressOf(dialog.place)} (answer it there)`);
  return faults.map((fault) => `${row.name}: ${fault}`);
}

/** A conversation that never had a prompt has no transcript to lose. */
function isTranscriptLost({ row, record, notes }: Kept): boolean {
  if (record && !record.prompted) return false;
  return !findTranscript({ ...row, account: notes.account });
}

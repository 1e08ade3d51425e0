/** `claude-tmux close` is /exit from outside. */
import { isCallingClaude } from "../../../lib/adapters/claude/caller.ts";
import { messageOf } from "../../../lib/basics/cli/errors.ts";
import { printText } from "../../../lib/basics/cli/output.ts";
import type { Config } from "../../../lib/basics/config.ts";
import { closeClaude, closeEnded, whyNotClose, whyNotCloseEnded } from "../../../lib/workflows/revive/close.ts";
import { hasClaude } from "../row.ts";
import { inBatches, type Selection, selectTargets, type Target, whyNoClaude } from "./select.ts";

const CLOSES_AT_ONCE = 4;

type CloseRequest = Selection & { force?: boolean };

/** Closes conversations, running or asleep. The status is 1 if any is left open. */
export async function closeSelected(request: CloseRequest, config: Config): Promise<number> {
  const { targets } = await selectTargets(request, (row) => hasClaude(row) || row.status === "asleep", config);
  if (!targets.length) printText("Nothing is open");
  const closeAndSay = async (target: Target): Promise<boolean> => {
    const reason = await closeOne(target, request).catch((error) => `cannot be closed: ${messageOf(error)}`);
    const closed = request.dryRun ? "would be closed" : "closed";
    target.say(reason ? `left open: it ${reason}` : closed);
    return !reason;
  };
  // The Claude that runs this command takes the command with it, so it goes last.
  const others = targets.filter(({ claude }) => !claude || !isCallingClaude(claude));
  const results = await inBatches(others, CLOSES_AT_ONCE, closeAndSay);
  for (const own of targets.filter((target) => !others.includes(target))) results.push(await closeAndSay(own));
  return results.includes(false) ? 1 : 0;
}

/** The result is why the conversation is left open, as the rest of a sentence about it. */
async function closeOne(target: Target, { force, dryRun }: CloseRequest): Promise<string | undefined> {
  const { claude, record } = target;
  if (claude && dryRun) return whyNotClose(claude, { force });
  if (claude) {
    const closed = await closeClaude(claude, { force });
    return closed.kind === "stays" ? closed.reason : undefined;
  }
  if (!record) return whyNoClaude(target);
  const reason = force ? undefined : whyNotCloseEnded(record);
  if (reason || dryRun) return reason;
  return await closeEnded(record, "exited") ? undefined : "has just been started";
}

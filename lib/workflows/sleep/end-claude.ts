/** Ends a Claude from outside, so that its hooks run and its record says why it ended. */
import process from "node:process";
import { updateRecord } from "../../adapters/store/conversations.ts";
import { hasCode } from "../../basics/files.ts";
import { isRunning } from "../../basics/processes.ts";
import { waitFor } from "../../basics/wait.ts";
import { type Claude, type Conversation, type Ending, isSameProcess } from "../../rules/model.ts";

const EXIT_TIMEOUT_MS = 20_000;

/** The rest of a sentence about a Claude that `endClaude` could not end. */
export const STILL_RUNNING = "was asked to exit, and is still running";

/** `ask` has the Claude end, and returns false if it has found a reason not to. The result is whether Claude ended. */
export async function endClaude(
  claude: Claude,
  ended: Ending,
  ask: () => boolean | Promise<boolean>,
): Promise<boolean> {
  // The hook, or a look by another script, may be the first to see the end, and must not take it for a crash.
  await changeOwnRecord(claude, { askedToEnd: ended });
  let hasEnded = false;
  try {
    hasEnded = await ask() && !!await waitFor(() => !isRunning(claude.process), EXIT_TIMEOUT_MS);
  } finally {
    await changeOwnRecord(claude, { askedToEnd: undefined, ...hasEnded && { ended } });
  }
  return hasEnded;
}

/** Changes the record of the Claude's conversation, unless another process has the conversation by now. */
export async function changeOwnRecord({ id, process }: Claude, changes: Partial<Conversation>): Promise<void> {
  if (!id) return;
  await updateRecord(id, (record) => {
    return record && isSameProcess(record.process, process) ? { ...record, ...changes } : undefined;
  });
}

/** A typed /exit can open a dialog, as in a worktree of "claude -w". A signal cannot. */
export function terminate({ process: id }: Claude): true {
  try {
    if (isRunning(id)) process.kill(id.pid, "SIGTERM");
    // A Claude that Ctrl-Z has suspended acts on no signal.
    if (isRunning(id)) process.kill(id.pid, "SIGCONT");
  } catch (error) {
    if (!hasCode(error, "ESRCH")) throw error;
  }
  return true;
}

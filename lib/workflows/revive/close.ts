/** Closes an idle Claude from outside, as its user would with /exit. */
import process from "node:process";
import { currentEntry } from "../../adapters/claude/registry.ts";
import { updateRecord } from "../../adapters/store/conversations.ts";
import { readScreen } from "../../adapters/tmux/screens.ts";
import { isRunning } from "../../basics/processes.ts";
import { waitFor } from "../../basics/wait.ts";
import { reasonToStay } from "../../rules/closing.ts";
import type { Claude } from "../../rules/model.ts";
import { readFocus } from "../../rules/screen.ts";

const EXIT_TIMEOUT_MS = 20_000;

/** Why the Claude must not be closed at this moment, as the rest of a sentence about it. */
export function whyNotClose(claude: Claude): string | undefined {
  const screen = claude.pane && readScreen(claude.pane.place);
  const entry = currentEntry(claude);
  return reasonToStay({ ...entry, focus: screen && readFocus(screen) });
}

export type Closed = { kind: "closed" } | { kind: "stays"; reason: string };

/** Closes the Claude unless it has something under way. No restore brings it back, but it can be resumed. */
export async function closeClaude(claude: Claude): Promise<Closed> {
  if (!isRunning(claude.process)) return { kind: "closed" };
  const reason = whyNotClose(claude);
  if (reason) return { kind: "stays", reason };
  // A typed /exit can open a dialog, as in a worktree of "claude -w". The signal cannot, and the hooks still run.
  process.kill(claude.process.pid, "SIGTERM");
  if (!await waitFor(() => !isRunning(claude.process), EXIT_TIMEOUT_MS)) {
    return { kind: "stays", reason: "was asked to exit, and is still running" };
  }
  const ended = { how: "closed", reason: "exited", at: Date.now() } as const;
  if (claude.id) await updateRecord(claude.id, (record) => record && { ...record, ended });
  return { kind: "closed" };
}

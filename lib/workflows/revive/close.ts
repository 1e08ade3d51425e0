/** Closes an idle Claude from outside, as its user would with /exit. */
import process from "node:process";
import { currentEntry } from "../../adapters/claude/registry.ts";
import { updateRecord } from "../../adapters/store/conversations.ts";
import { closeIfDead, listPanes } from "../../adapters/tmux/panes.ts";
import { readScreen } from "../../adapters/tmux/screens.ts";
import { isRunning, readProcesses } from "../../basics/processes.ts";
import { waitFor } from "../../basics/wait.ts";
import { reasonToStay } from "../../rules/closing.ts";
import type { Claude, Pane } from "../../rules/model.ts";
import { readFocus } from "../../rules/screen.ts";

const EXIT_TIMEOUT_MS = 20_000;
const PANE_TIMEOUT_MS = 2000;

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
  if (claude.pane) await closeOwnPane(claude.pane);
  return { kind: "closed" };
}

/** tmux takes an exit by signal for a failure, and keeps the pane. A pane in which a shell lives on stays. */
async function closeOwnPane({ place, pid }: Pane): Promise<void> {
  if (readProcesses().get(pid)) return;
  const isOpen = (): boolean => {
    closeIfDead(place);
    return listPanes(place.socket).some((pane) => pane.place.paneId === place.paneId && pane.pid === pid);
  };
  await waitFor(() => !isOpen(), PANE_TIMEOUT_MS, 50);
}

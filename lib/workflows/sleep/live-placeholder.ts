/** Finds and ends the placeholder that runs in a pane. */
import { linesForPlaceholder } from "../../adapters/store/placeholder-script.ts";
import { sleeperIn } from "../../adapters/store/placeholders.ts";
import { closeIfDead, listPanes } from "../../adapters/tmux/panes.ts";
import { writeToPane } from "../../adapters/tmux/screens.ts";
import { readProcesses } from "../../basics/processes.ts";
import { waitFor } from "../../basics/wait.ts";
import type { Conversation, Pane } from "../../rules/model.ts";

const END_TIMEOUT_MS = 2000;

/** The pane in which the conversation's placeholder runs at this moment. */
export function findPlaceholder({ id, place }: Conversation): Pane | undefined {
  const processes = readProcesses({ wholeTable: true });
  return listPanes(place?.socket).find((pane) => sleeperIn(pane, processes) === id);
}

/** Ends the conversation's placeholder, if it has one. A pane with no shell in it closes. */
export async function endPlaceholder(conversation: Conversation): Promise<void> {
  const pane = findPlaceholder(conversation);
  if (!pane) return;
  writeToPane(pane.place, linesForPlaceholder("end"), "keys");
  await waitFor(() => !findPlaceholder(conversation), END_TIMEOUT_MS, 50);
  closeIfDead(pane.place);
}

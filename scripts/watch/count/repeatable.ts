/** Decides whether a shell could tell that a count has gone stale. */
import type { World } from "../../../lib/rules/model.ts";
import type { OverviewRow } from "../row.ts";

/** tmux refuses a call of more than about 16 KB, and the script's call names each pane twice. */
const MAX_ROWS = 1000;

/** It cannot if a status comes from a screen or a container, or if a damaged file is to be reported again. */
export function canRepeatCount(
  { claudes, panes, problems }: Pick<World, "claudes" | "panes" | "problems">,
  rows: Pick<OverviewRow, "container">[],
): boolean {
  const usesContainers = rows.some(({ container }) => container) ||
    panes.some(({ command }) => command.includes("docker"));
  return claudes.every(({ status }) => status) && !usesContainers && !problems.length && rows.length <= MAX_ROWS;
}

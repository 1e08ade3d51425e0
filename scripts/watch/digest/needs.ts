/** What a conversation needs from its user, and how urgent that is. */
import { describeTurn } from "../../../lib/basics/cli/outcome-words.ts";
import { isStopped } from "../../../lib/rules/outcome.ts";
import { shortId } from "../../../lib/rules/targets.ts";
import { hasStopped, type OverviewRow } from "../row.ts";

/** The kinds of need, the most urgent first. */
export const NEED_KINDS = ["answer", "continue", "restore", "read"] as const;

export interface Need {
  kind: typeof NEED_KINDS[number];
  text: string;
  /** The command that deals with it. */
  command: string;
}

/** The need of a conversation that is in the list. A closed one needs nothing. */
export function needOf(row: OverviewRow): Need | null {
  const name = row.id ? shortId(row.id) : row.pane;
  const show = name ? `claude-tmux switch ${name}` : "claude-tmux switch";
  if (row.status === "waiting" && !hasStopped(row)) {
    return { kind: "answer", text: row.why ?? "it is waiting", command: show };
  }
  const canGoOn = !row.container && (row.status !== "dead" || row.restorable);
  if (isStopped(row.outcome) && canGoOn) {
    const text = describeTurn({ ...row, outcome: row.outcome });
    return { kind: "continue", text, command: `claude-tmux continue ${name}` };
  }
  if (row.status === "dead") {
    return row.restorable ? { kind: "restore", text: "it was lost", command: `claude-restore ${name}` } : null;
  }
  return row.unseen ? { kind: "read", text: "its reply is unseen", command: show } : null;
}

/** Sorts by need, the longest need first; then those that need nothing, the latest first. */
export function byNeed<T extends { needs: Need | null; activeAt: number | null }>(items: T[]): T[] {
  const rankOf = ({ needs }: T): number => needs ? NEED_KINDS.indexOf(needs.kind) : NEED_KINDS.length;
  return items.toSorted((a, b) => {
    const oldestFirst = (a.activeAt ?? 0) - (b.activeAt ?? 0);
    return rankOf(a) - rankOf(b) || (a.needs ? oldestFirst : -oldestFirst);
  });
}

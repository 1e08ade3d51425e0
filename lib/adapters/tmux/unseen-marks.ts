/** The tmux options that mark a turn which nobody has seen, and the tmux hooks that take a mark off with no process. */
import type { Viewing } from "../../rules/model.ts";
import { type MarkChange, UNSEEN_MARK } from "../../rules/unseen.ts";

/** A window option for users' formats: the mark, or nothing. */
export const WINDOW_MARK = "@claude-unseen";
/** Two pane options, each the time at which a turn ended. A visit moves the first one's value to the second. */
export const MARKED_TURN = "@claude-unseen-turn";
export const SEEN_TURN = "@claude-seen-turn";

/** Reads the fields of one pane's listing. */
export function parseViewing(field: Record<string, string>): Viewing {
  // A session is dated as active when it is made, with or without a client.
  const hasHadClient = Number(field.session_last_attached) > 0;
  return {
    isAttached: Number(field.session_attached) > 0,
    usedAt: hasHadClient ? Number(field.session_activity) * 1000 : 0,
    markedTurnAt: Number(field[MARKED_TURN]) || 0,
    seenTurnAt: Number(field[SEEN_TURN]) || 0,
    isWindowMarked: !!field[WINDOW_MARK],
  };
}

/** tmux works the window's mark out from its panes, so that two writers cannot leave it wrong. */
const MARK_OF_WINDOW = `#{?#{P:#{${MARKED_TURN}}},${UNSEEN_MARK},}`;

/** The commands that make these changes. With -q, a pane that has closed meanwhile is no error. */
export function markCommands(changes: MarkChange[]): string[][] {
  return changes.flatMap(({ paneId, turnAt }) => [
    ["set-option", "-pq", "-t", paneId, MARKED_TURN, turnAt ? String(turnAt) : ""],
    ["set-option", "-wqF", "-t", paneId, WINDOW_MARK, MARK_OF_WINDOW],
  ]);
}

/** The commands that set the hooks. A pane is seen when a client comes to it, and when a client leaves it. */
export function visitHookCommands(index: number): string[][] {
  const here = visit("");
  const leftWindow = `if-shell -F "#{W:#{?window_last_flag,1,}}" { ${visit('-t ":!"')} }`;
  const leftPane = `if-shell -F "#{P:#{?pane_last,1,}}" { ${visit('-t ":.!"')} }`;
  const hooks = {
    "client-session-changed": here,
    "session-window-changed": `if-shell -F "#{session_attached}" { ${here} ; ${leftWindow} }`,
    "window-pane-changed": `if-shell -F "#{window_active_clients}" { ${here} ; ${leftPane} }`,
  };
  return Object.entries(hooks).map(([name, commands]) => ["set-hook", "-g", `${name}[${index}]`, commands]);
}

function visit(target: string): string {
  const noteSeen = `set-option -pF ${target} ${SEEN_TURN} "#{${MARKED_TURN}}"`;
  const unmark = `set-option -pu ${target} ${MARKED_TURN}`;
  const markWindow = `set-option -wF ${target} ${WINDOW_MARK} "${MARK_OF_WINDOW}"`;
  return `if-shell -F ${target} "#{${MARKED_TURN}}" { ${noteSeen} ; ${unmark} } ; ` +
    `if-shell -F ${target} "#{${WINDOW_MARK}}" { ${markWindow} }`;
}

/** Two cheap questions with which a shell can tell that nothing in tmux has changed. */
import { SECOND_MS } from "../../rules/duration.ts";
import { MARKED_TURN, SEEN_TURN, WINDOW_MARK } from "./unseen-marks.ts";

const FIELDS = ("pid session_name window_index window_layout window_active pane_id pane_pid pane_dead pane_active " +
  "pane_current_command").split(" ").concat(MARKED_TURN, SEEN_TURN, WINDOW_MARK);

/** The command whose output changes when a pane comes, goes, moves, is selected, is marked or runs another program. */
export const DESCRIBE_PANES: string[] = ["list-panes", "-a", "-F", FIELDS.map((field) => `#{${field}}`).join(" ")];

/** The panes to watch, by id. */
export interface WatchedPanes {
  /** Any output in these counts. */
  still: string[];
  /** These draw all the time, so only a client's key counts. */
  busy: string[];
}

/** The command that prints the watched panes that have been used since that time. */
export function listUsedPanes({ still, busy }: WatchedPanes, since: number): string[] {
  const isAmong = (ids: string[]): string => `#{m:*#{pane_id}.*,${ids.map((id) => `${id}.`).join("")}}`;
  const isRecent = (field: string): string => `#{e|>=:#{${field}},${Math.floor(since / SECOND_MS)}}`;
  const both = (first: string, second: string): string => `#{?${first},${second},0}`;
  const hasDrawn = both(isRecent("window_activity"), isAmong(still));
  const hasKeyboard = both("#{window_active}", "#{pane_active}");
  const hasHadKey = both(isRecent("session_activity"), both(hasKeyboard, isAmong([...still, ...busy])));
  return ["list-panes", "-a", "-f", `#{||:${hasDrawn},${hasHadKey}}`, "-F", "#{pane_id}"];
}

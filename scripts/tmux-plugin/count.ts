/** `@claude-count`: puts the count of sessions in front of the user's own `status-right`. */
import { readOptionValues } from "../../lib/adapters/tmux/keys.ts";
import type { OptionValues } from "../../lib/rules/plugin-keys.ts";

/** The space tells our addition from a count that the user has placed, and parts it from their text. */
const COUNT = "#{E:@claude-status}#{l: }";
const COUNT_COLUMNS = 20;
/** Holds the `status-right-length` that we set, so that a second load does not add to it again. */
const WIDENED_TO = "@claude-widened-to";
const READ = ["status-left", "status-right", "status-right-length", WIDENED_TO];

/** The tmux commands that bring the status bar in line with the option's value. */
export function countCommands(value: string): string[][] {
  const changes = planCount(value.trim().toLowerCase() === "on", readOptionValues(READ));
  return Object.entries(changes).map(([name, value]) => ["set-option", "-g", name, value]);
}

/** The options to change. A count that the user shows in a place of their own is not shown twice. */
export function planCount(isOn: boolean, options: OptionValues): OptionValues {
  const theirs = options["status-right"].replace(COUNT, "");
  const isTheirOwn = /@claude-status|claude-tmux\}? count/.test(theirs + options["status-left"]);
  const shows = isOn && !isTheirOwn;
  const changes: OptionValues = {};
  const right = shows ? COUNT + theirs : theirs;
  if (right !== options["status-right"]) changes["status-right"] = right;

  const length = Number(options["status-right-length"]);
  const isWidened = options[WIDENED_TO] === options["status-right-length"];
  // A length of 0 is no limit.
  if (shows === isWidened || length === 0) return changes;
  const newLength = String(shows ? length + COUNT_COLUMNS : length - COUNT_COLUMNS);
  return { ...changes, "status-right-length": newLength, [WIDENED_TO]: shows ? newLength : "" };
}

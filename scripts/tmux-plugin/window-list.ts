/** `@claude-window-mark`: shows the mark of an unseen turn after the user's own text in the window list. */
import { readOptionValues } from "../../lib/adapters/tmux/keys.ts";
import { WINDOW_MARK } from "../../lib/adapters/tmux/unseen-marks.ts";

/** The empty literal tells our addition from a mark that the user has placed. */
const MARK = `#{${WINDOW_MARK}}#{l:}`;
const FORMATS = ["window-status-format", "window-status-current-format"];

/** The tmux commands that bring the window list in line with the option's value. */
export function windowListCommands(value: string): string[][] {
  const isOn = value.trim().toLowerCase() !== "off";
  return Object.entries(readOptionValues(FORMATS)).flatMap(([name, format]) => {
    const wanted = planWindowFormat(isOn, format);
    return wanted === format ? [] : [["set-option", "-gw", name, wanted]];
  });
}

/** The format with our addition or without it. A mark that the user shows in a place of their own is not shown twice. */
export function planWindowFormat(isOn: boolean, format: string): string {
  const theirs = format.replace(MARK, "");
  // An empty format hides the window.
  return isOn && theirs && !theirs.includes(WINDOW_MARK) ? theirs + MARK : theirs;
}

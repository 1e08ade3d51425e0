/** Reads a draft from Claude Code's input box, as it was typed, or says why it cannot. */
import type { Measure } from "../../basics/cli/table.ts";
import { inputBoxAround, type Screen, SCROLLED_BOX, withoutEscapes, withoutFaintText } from "../../rules/screen.ts";

/** `obstacle` completes "a draft that cannot be read whole:". */
export type DraftReading = { text: string; obstacle?: never } | { text?: never; obstacle: string };

/** The prompt's mark, or the indent, before each row. */
const INDENT = 2;
/** A row of text is this much narrower than the pane. */
const MARGINS = 4;
/** "[Pasted text #1 +20 lines]", "[Image #2]" and the like stand for contents that only the process has. */
const STAND_IN = /\[[^\]]* #\d+[^\]]*\]/;
/** The Up key has put the draft aside, and the box shows a prompt from the history. */
const IN_HISTORY = /^─+ History \d/;

/** What the input box holds, which may be nothing. */
export function readWholeDraft(screen: Screen, measure: Measure): DraftReading {
  const box = inputBoxAround(screen);
  if (!box) return { obstacle: "its input box has no frame to read it by" };
  const { top, bottom } = box;
  const plain = screen.rows.map((row) => withoutEscapes(row).trimEnd());
  const rows = screen.rows.slice(top + 1, bottom).map((row) => withoutFaintText(row).slice(INDENT).trimEnd());
  if ([top, bottom].some((rule) => SCROLLED_BOX.test(plain[rule])) || rows.length >= maxRows(screen)) {
    return { obstacle: "it may be longer than its input box" };
  }
  if (IN_HISTORY.test(plain[top])) return { obstacle: "an earlier prompt is shown in its place" };
  const text = joinRows(rows, plain[bottom].length - MARGINS, measure);
  if (STAND_IN.test(text)) return { obstacle: "it has a paste or an image in it" };
  const isCursorInLastRow = screen.cursorY === bottom - 1;
  const spaces = isCursorInLastRow ? screen.cursorX - INDENT - measure(rows.at(-1) ?? "") : 0;
  return { text: text + " ".repeat(Math.max(0, spaces)) };
}

/** The box scrolls at this height, and older versions do not say so. A capture ends with an empty row of its own. */
function maxRows({ rows }: Screen): number {
  return Math.max(3, Math.floor((rows.length - 1) / 2) - 5);
}

function joinRows(rows: string[], width: number, measure: Measure): string {
  return rows.map((row, index) => index ? breakBetween(rows[index - 1], row, width, measure) + row : row).join("");
}

/** A line break that was typed just where the row would have wrapped anyway looks like a space, and is read as one. */
function breakBetween(above: string, below: string, width: number, measure: Measure): "\n" | " " | "" {
  const [nextWord] = below.split(" ");
  if (!above || !nextWord || measure(`${above} ${nextWord}`) <= width) return "\n";
  const lastWord = above.split(" ").at(-1) ?? "";
  const isFull = measure(above + [...nextWord][0]) > width;
  return isFull && measure(lastWord + nextWord) > width ? "" : " ";
}

/** Whether Claude holds a draft that Ctrl-S has put aside. */
export function hasStashedDraft(screen: Screen): boolean {
  const top = inputBoxAround(screen)?.top ?? 0;
  return screen.rows.slice(Math.max(0, top - 2), top).some((row) => /\bstashed *$/.test(withoutEscapes(row)));
}

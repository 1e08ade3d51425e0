/** Finds the lines of a checklist that look like tasks and are not taken, so that a run never ends without naming them. */
import { oneLine } from "../../lib/rules/quote.ts";
import { counted } from "../../lib/rules/text.ts";
import type { Checklist } from "./checklist.ts";

const MAX_NAMED_LINES = 3;
const MAX_LINE_CHARS = 50;
const KNOWN_PARKED_MARKS = ["-", "!"];

/** An empty box anywhere in a line: in a quotation, a table or a heading, escaped, or as a symbol. */
const EMPTY_BOX = /[[［【]\s+\\?[\]］】]|[☐□▢◻◽⬜❏❑🔲🔳]|:white_\w*square\w*:|<input\b[^>]*checkbox/iu;
/** Signs that are too common in prose and code to count anywhere but at the start of a line. */
const LEADING_SIGN = /^[^\p{L}]*?(?:TODO\b|\[\](?!\()|\(\s?\)\s|[○◯⚪])/u;
const BULLET = /^(?:[-*+•‣◦–—]|\d{1,9}[.)])\s+.*[\p{L}\p{N}]/u;
const CROSSED_OFF = /^\S+\s+(?:[☑☒✅✓✔]|~~)/u;

/** A line that belongs to no item. */
export interface UnreadLine {
  text: string;
  offset: number;
  /** The characters of white space before the text. */
  margin: number;
}

/** Whether the line has an empty box of any kind, or begins with "TODO". */
export function hasTaskSign(text: string): boolean {
  const prose = text.replace(/`[^`]*`/g, "code");
  return EMPTY_BOX.test(prose) || (!prose.startsWith("#") && LEADING_SIGN.test(prose));
}

/** The text of each line that may be meant as a task, and that no run takes. */
export function taskLikeLines({ entries, otherLines }: Checklist, source: string): string[] {
  const isTaskLike = (line: UnreadLine): boolean => {
    if (hasTaskSign(line.text)) return true;
    if (!entries.length) return !line.text.startsWith("#");
    return BULLET.test(line.text) && !CROSSED_OFF.test(line.text) && !headsAGroup(line, source);
  };
  const oddlyMarked = entries.filter(({ state, mark }) => state === "parked" && !KNOWN_PARKED_MARKS.includes(mark));
  return [
    ...oddlyMarked.map(({ mark, title }) => `[${mark}] ${title}`),
    ...otherLines.filter(isTaskLike).map(({ text }) => text),
  ];
}

/** Whether the next line is a box that is indented under this one. */
function headsAGroup({ text, offset, margin }: UnreadLine, source: string): boolean {
  const nextBox = /\s*[\r\n]([ \t]+)\S+ *\[/y;
  nextBox.lastIndex = offset + margin + text.length;
  const indent = nextBox.exec(source)?.[1] ?? "";
  return indent.length > margin;
}

/** A sentence that names the first of those lines; `undefined` if there is none. */
export function describeTaskLike(lines: string[]): string | undefined {
  if (!lines.length) return undefined;
  const named = lines.slice(0, MAX_NAMED_LINES).map((line) => `"${oneLine(line, MAX_LINE_CHARS)}"`).join(", ");
  const more = lines.length > MAX_NAMED_LINES ? ", …" : "";
  return `passed over ${counted(lines.length, "task-like line")}: ${named}${more} (an item begins with "- [ ]")`;
}

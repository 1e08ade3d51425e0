/** Marks an item of a Markdown checklist, or adds one, without touching any other byte. */
import { oneLine } from "../../lib/rules/quote.ts";
import { BLOCKED_NOTE, type ChecklistEntry, parseChecklist } from "./checklist.ts";

const MAX_REASON_CHARS = 300;
/** Room for a bullet of nine digits and the space after it. */
const MAX_BULLET_CHARS = 12;

/** The list with that item ticked or, given a reason, parked with that reason. */
export function withMark(source: string, { box, lineEnd, awaits }: ChecklistEntry, reason?: string): string {
  // The tool that wrote "[~]" marks a failure with "[!]".
  const blockedMark = awaits ? "!" : "-";
  const mark = reason === undefined ? "x" : blockedMark;
  const title = source.slice(source.indexOf("]", box) + 1, lineEnd).replace(BLOCKED_NOTE, "");
  const note = reason === undefined ? "" : blockedNote(reason);
  return `${source.slice(0, box)}[${mark}]${title}${note}${source.slice(lineEnd)}`;
}

/** "<" is escaped so that a reason cannot open an HTML comment. */
function blockedNote(reason: string): string {
  return ` (blocked: ${oneLine(reason, MAX_REASON_CHARS).replaceAll("<", "&lt;")})`;
}

/** What to append to the list for a new item, with the list's own line ends and bullet. */
export function textToAppend(source: string, text: string): string {
  const eol = source.match(/\r\n?|\n/)?.[0] ?? "\n";
  const bullet = nextBullet(source);
  const indent = " ".repeat(bullet.length + 1);
  const [title, ...details] = text.replace(/^([-*+] )?\[ ?\] /, "").split("\n");
  const lines = [`${bullet} [ ] ${title}`, ...details.map((line) => line && indent + line)];
  const isAtLineStart = /^\ufeff?$|[\r\n]$/.test(source);
  return (isAtLineStart ? "" : eol) + lines.join(eol) + eol;
}

/** The bullet of the last item or, in a numbered list, the next number. */
function nextBullet(source: string): string {
  const last = parseChecklist(source).at(-1);
  if (!last) return "-";
  const beforeBox = source.slice(Math.max(0, last.box - MAX_BULLET_CHARS), last.box);
  const [, bullet = "-", number, delimiter] = beforeBox.match(/([-*+]|(\d+)([.)]))[^\S\r\n]*$/) ?? [];
  return number ? `${Number(number) + 1}${delimiter}` : bullet;
}

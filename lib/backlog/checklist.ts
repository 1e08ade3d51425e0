/** A Markdown checklist: finds its items, and changes one without touching any other byte. */
import { oneLine } from "../quote.ts";

export interface Entry {
  state: "open" | "done" | "parked";
  /** Its first line, without the box. */
  title: string;
  /** With its continuation lines and sub-items. */
  text: string;
  /** The heading above it. */
  section: string;
  /** Where its box opens, and where its first line ends. */
  box: number;
  lineEnd: number;
}

const BOX = /^([-*+]|\d{1,9}[.)])\s*\[\s*([^\d\]\s]?)\s*\](?![(:[])\s*(.*)/su;
const BULLET = /^([-*+]|\d{1,9}[.)])(\s|$)/;
const FENCE = /^(?:(?:[-*+]|\d{1,9}[.)]) +)?(`{3,}(?!.*`)|~{3,})/;
const HEADING = /^#{1,6}(?:\s+(.*)|$)/;

/** The items. It throws if a fence or a comment that is never closed hides one. */
export function parseChecklist(source: string): Entry[] {
  const entries: Entry[] = [];
  let [section, blanks, number, indent] = ["", 0, 0, 0];
  let current: Entry | undefined;
  let hidden: { end: RegExp; what: string; hides?: boolean } | undefined;
  for (const { 0: line, index } of source.matchAll(/^.*$(?<!\r(?=\n))/gm)) {
    number++;
    const text = line.trim();
    if (!text) {
      blanks++;
      continue;
    }
    const start = line.length - line.trimStart().length;
    const depth = start && line.slice(0, start).replace("\ufeff", "").replaceAll("\t", "    ").length;
    const box = text.match(BOX);
    const isLazy = !blanks && !hidden && !box && !BULLET.test(text) && !/^(#|>|<!--|```|~~~|---|\*\*\*|___)/.test(text);
    if (current && (depth >= indent + 2 || isLazy || hidden)) {
      current.text += "\n".repeat(blanks + 1) + line.slice(Math.min(start, indent)).trimEnd();
    } else current = undefined;
    blanks = 0;
    if (hidden) {
      hidden.hides ||= !!box;
      if (hidden.end.test(text)) hidden = undefined;
    } else if (box && !current) {
      const title = box[3];
      const state = !box[2] ? "open" : /x/i.test(box[2]) ? "done" : "parked";
      indent = depth;
      current = {
        state,
        title,
        text: title,
        section,
        box: index + line.indexOf("["),
        lineEnd: index + start + text.length,
      };
      entries.push(current);
    } else if (text.startsWith("<!--")) {
      if (!text.includes("-->")) hidden = { end: /-->/, what: `comment on line ${number}` };
    } else if (FENCE.test(text)) {
      const [, fence] = text.match(FENCE)!;
      hidden = { end: new RegExp(`^${fence}+$`), what: `code fence on line ${number}` };
    } else if (!current && HEADING.test(text)) section = text.match(HEADING)![1] ?? "";
  }
  if (hidden?.hides) throw new Error(`the ${hidden.what} is never closed, and hides the items after it`);
  return entries.filter(({ text }) => text);
}

/** The list with that item ticked or, given a reason, parked with it. */
export function withMark(source: string, { box, lineEnd }: Entry, reason?: string): string {
  const note = reason === undefined ? "" : ` (blocked: ${oneLine(reason, 300).replaceAll("<", "&lt;")})`;
  const rest = source.slice(source.indexOf("]", box), lineEnd);
  return `${source.slice(0, box)}[${note ? "-" : "x"}${rest}${note}${source.slice(lineEnd)}`;
}

/** What to append for a new item, in the list's own line ends and bullet. */
export function appendix(source: string, text: string): string {
  const eol = source.match(/\r\n?|\n/)?.[0] ?? "\n";
  const last = parseChecklist(source).at(-1);
  const before = last ? source.slice(Math.max(0, last.box - 12), last.box) : "";
  const [, bullet = "-", count, stop] = before.match(/([-*+]|(\d+)([.)]))\s*$/) ?? [];
  const lead = count ? `${Number(count) + 1}${stop}` : bullet;
  const lines = text.replace(/^([-*+] )?\[ ?\] /, "").split("\n")
    .map((line, index) => index ? line && " ".repeat(lead.length + 1) + line : `${lead} [ ] ${line}`);
  return `${/^\ufeff?$|[\r\n]$/.test(source) ? "" : eol}${lines.join(eol)}${eol}`;
}

/** What an item has become after an edit: the most alike of those that were not there before, if any is like it. */
export function editedInto(text: string, before: Entry[], after: Entry[]): Entry | undefined {
  const key = ({ section, text }: Entry): string => `${section}\n${text}`;
  const known = new Set(before.map(key));
  const remaining = new Set(after.map(key));
  const gone = before.filter((entry) => !remaining.has(key(entry)));
  return after.filter((entry) => !known.has(key(entry)))
    .map((entry) => ({ entry, score: likeness(text, entry.text) }))
    // It may be what another item has become.
    .filter(({ entry, score }) => score >= 0.6 && !gone.some((other) => likeness(other.text, entry.text) > score))
    .sort((a, b) => b.score - a.score)[0]?.entry;
}

/** From 0 to 2. Text that has only been added to scores over 1. */
function likeness(a: string, b: string): number {
  const pairs = (text: string): Set<string> => new Set(text.toLowerCase().matchAll(/(?=(.{3}))/gsu).map((m) => m[1]));
  const [first, second] = [pairs(a), pairs(b)];
  const shared = first.intersection(second).size;
  const isExtended = b.startsWith(a) && /^(\W|$)/.test(b.slice(a.length)) || a.split("\n")[0] === b.split("\n")[0];
  return Number(isExtended) + 2 * shared / (first.size + second.size || 1);
}

/** A Markdown checklist: finds its items, and changes one without touching any other byte. */
import { oneLine } from "../../lib/rules/quote.ts";
import { editDistance } from "../../lib/rules/text.ts";

export interface ChecklistEntry {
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
const NOTE = / \(blocked: .*\)$/;
const BULLET = /^([-*+]|\d{1,9}[.)])(\s|$)/;
const FENCE = /^(?:(?:[-*+]|\d{1,9}[.)]) +)?(`{3,}(?!.*`)|~{3,})/;
const HEADING = /^#{1,6}(?:\s+(.*)|$)/;

/** The items. It throws if a fence or a comment that is never closed hides one. */
export function parseChecklist(source: string): ChecklistEntry[] {
  const entries: ChecklistEntry[] = [];
  let [section, blanks, number, indent] = ["", 0, 0, 0];
  let current: ChecklistEntry | undefined;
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
      const title = box[3].replace(NOTE, "");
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
    } else if (!box && /<!--(?!.*-->)/.test(text.replace(/`.*?`/g, "")) && source.includes("-->", index)) {
      hidden = { end: /-->/, what: "comment" };
    } else if (FENCE.test(text)) {
      const [, fence] = text.match(FENCE)!;
      hidden = { end: new RegExp(`^${fence}+$`), what: `code fence on line ${number}` };
    } else if (!current && HEADING.test(text)) section = text.match(HEADING)![1] ?? "";
  }
  if (hidden?.hides) throw new Error(`the ${hidden.what} is never closed, and hides the items after it`);
  return entries.filter(({ text }) => text);
}

/** The list with that item ticked or, given a reason, parked with it. */
export function withMark(source: string, { box, lineEnd }: ChecklistEntry, reason?: string): string {
  const note = reason === undefined ? "" : ` (blocked: ${oneLine(reason, 300).replaceAll("<", "&lt;")})`;
  const rest = source.slice(source.indexOf("]", box), lineEnd).replace(NOTE, "");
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

/** What tells an item from the others. */
export function itemKey({ section, text }: { section?: string; text: string }): string {
  return `${section}\n${text}`;
}

/** What an item has become after an edit: the one entry that was not there before, and can only be this one. */
export function editedInto(
  text: string,
  before: ChecklistEntry[],
  after: ChecklistEntry[],
): ChecklistEntry | undefined {
  const known = new Set(before.map(itemKey));
  const remaining = new Set(after.map(itemKey));
  const othersGone = before.filter((entry) => !remaining.has(itemKey(entry)) && entry.text !== text);
  const fresh = after.filter((entry) => !known.has(itemKey(entry)));
  const found = fresh.filter((entry) =>
    isEditOf(text, entry.text) && !othersGone.some((other) => isEditOf(other.text, entry.text))
  );
  return fresh.find((entry) => entry.text === text) ?? (found.length === 1 ? found[0] : undefined);
}

/** Whether the first line has only gained words, lost a few or had typos mended. Another word makes another item. */
function isEditOf(old: string, now: string): boolean {
  const [a, b] = [old, now].map((text) => text.split("\n")[0].toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [])
    .sort((a, b) => a.length - b.length);
  const isSame = (x: string, y: string): boolean => x === y || (/^\p{L}{5,}$/u.test(x) && editDistance(x, y) <= 1);
  const matched = b.reduce((count, word) => count + Number(count < a.length && isSame(a[count], word)), 0);
  return matched === a.length && a.length > 0 && (now.length > old.length || a.length * 2 > b.length);
}

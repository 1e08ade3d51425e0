/** Finds the items of a Markdown checklist, and where in the text each one is. */
import type { PullRequestName } from "./model.ts";
import { hasTaskSign, type UnreadLine } from "./task-like.ts";

/** One item of a checklist. */
export interface ChecklistEntry {
  state: "open" | "done" | "parked";
  /** What is in the box, without white space. */
  mark: string;
  /** The pull request that an item marked "[~]" names. The item is open, but only its deploy is left to do. */
  awaits?: PullRequestName;
  /** The item's first line, without the box. */
  title: string;
  /** The title, with the item's continuation lines and sub-items. */
  text: string;
  /** The heading above the item. */
  section: string;
  /** The offset of the "[" of the item's box. */
  box: number;
  /** The offset at which the text of the item's first line ends. */
  lineEnd: number;
}

/** A list's items, and the lines that belong to no item, code fence or comment. */
export interface Checklist {
  entries: ChecklistEntry[];
  otherLines: UnreadLine[];
}

/** The reason that we write after the title of a blocked item. */
export const BLOCKED_NOTE = / \(blocked: .*\)$/;

/** "$" also matches between "\r" and "\n", where there is no line. */
const LINE = /^.*$(?<!\r(?=\n))/gm;
/** A bullet, a box with its mark, and the title. "[x](…)" and "[a][b]" are links, and "[1]" is a citation. */
const BULLETED_ITEM = /^(?:[-*+]|\d{1,9}[.)])\s*\[\s*([^\d\]\s]?)\s*\](?![(:[])\s*(.*)/su;
/** A box with a known mark needs no bullet, and may have a tag right after it. */
const LOOSE_ITEM = /^(?:(?:[-*+]|\d{1,9}[.)])\s*)?\[\s*([-xX~!]?)\s*\](?=\s|\[[^\]])\s*(.*)/su;
/** What claude-tmux-multisession writes after the title of an item that it marks "[~]". */
const AWAITED_PULL_REQUEST = /^.*\bPR #(\d{1,9}) +(\w[\w-]*\/[\w.-]*[\w-])/;
const BULLET = /^([-*+]|\d{1,9}[.)])(\s|$)/;
const BLOCK_START = /^(#|>|<!--|```|~~~|---|\*\*\*|___)/;
const FENCE = /^(?:(?:[-*+]|\d{1,9}[.)]) +)?(`{3,}(?!.*`)|~{3,})/;
const HEADING = /^#{1,6}(?:\s+(.*)|$)/;
const COMMENT_END = /-->/;

/** A line that is not blank. */
interface TextLine {
  raw: string;
  /** The line without the white space around it. */
  text: string;
  offset: number;
  number: number;
  /** The characters of white space before the text. */
  margin: number;
  /** The column at which the text starts. A tab counts as four. */
  column: number;
  blanksBefore: number;
}

/** A code fence or an HTML comment. A box inside one is not an item. */
interface HiddenBlock {
  end: RegExp;
  description: string;
  hasBox?: boolean;
}

/** The item that later lines may continue, and the column of its bullet. */
interface CurrentItem {
  entry: ChecklistEntry;
  column: number;
}

/** The items, in order. It throws if a fence or a comment that is never closed hides an item. */
export function parseChecklist(source: string): ChecklistEntry[] {
  return scanChecklist(source).entries;
}

/** The same as `parseChecklist`, with the lines that are not items. */
export function scanChecklist(source: string): Checklist {
  const entries: ChecklistEntry[] = [];
  const otherLines: UnreadLine[] = [];
  let section = "";
  let current: CurrentItem | undefined;
  let hidden: HiddenBlock | undefined;
  for (const line of textLines(source)) {
    if (current && (hidden || continuesItem(line, current))) appendLine(current, line);
    else current = undefined;

    if (hidden) {
      hidden.hasBox ||= matchItem(line.text) !== null;
      if (hidden.end.test(line.text)) hidden = undefined;
      continue;
    }
    const entry = current ? undefined : entryOn(line, section);
    if (entry) {
      entries.push(entry);
      current = { entry, column: line.column };
      continue;
    }
    hidden = commentOpenedBy(line, source) ?? fenceOpenedBy(line);
    if (hidden || current) continue;
    section = headingOn(line) ?? section;
    otherLines.push(line);
  }
  if (hidden?.hasBox) throw new Error(`the ${hidden.description} is never closed, and hides the items after it`);
  return { entries: entries.filter(({ text }) => text), otherLines };
}

/** What tells an item from the other items of its list. */
export function itemKey({ section, text }: { section?: string; text: string }): string {
  return `${section}\n${text}`;
}

function* textLines(source: string): Generator<TextLine> {
  let number = 0;
  let blanksBefore = 0;
  for (const match of source.matchAll(LINE)) {
    number++;
    const raw = match[0];
    const text = raw.trim();
    if (!text) {
      blanksBefore++;
      continue;
    }
    const margin = raw.length - raw.trimStart().length;
    const column = margin && raw.slice(0, margin).replace("\ufeff", "").replaceAll("\t", "    ").length;
    yield { raw, text, offset: match.index, number, margin, column, blanksBefore };
    blanksBefore = 0;
  }
}

/** A line belongs to an item if it is indented under it, or is what Markdown calls a lazy continuation line. */
function continuesItem({ text, column, blanksBefore }: TextLine, item: CurrentItem): boolean {
  if (column >= item.column + 2) return true;
  if (blanksBefore || BULLET.test(text) || BLOCK_START.test(text)) return false;
  return !matchItem(text) && !hasTaskSign(text);
}

function matchItem(text: string): RegExpMatchArray | null {
  return text.match(BULLETED_ITEM) ?? text.match(LOOSE_ITEM);
}

function appendLine({ entry, column }: CurrentItem, { raw, margin, blanksBefore }: TextLine): void {
  const unindented = raw.slice(Math.min(margin, column)).trimEnd();
  entry.text += "\n".repeat(blanksBefore + 1) + unindented;
}

function entryOn({ raw, text, offset, margin }: TextLine, section: string): ChecklistEntry | undefined {
  const match = matchItem(text);
  if (!match) return undefined;
  const title = match[2].replace(BLOCKED_NOTE, "");
  const box = offset + raw.indexOf("[");
  const lineEnd = offset + margin + text.length;
  const mark = match[1];
  const awaits = mark === "~" ? pullRequestIn(title) : undefined;
  return { state: awaits ? "open" : stateOfMark(mark), mark, awaits, title, text: title, section, box, lineEnd };
}

function pullRequestIn(title: string): PullRequestName | undefined {
  const [, number, repo] = title.match(AWAITED_PULL_REQUEST) ?? [];
  return repo ? { repo, number: Number(number) } : undefined;
}

function stateOfMark(mark: string): ChecklistEntry["state"] {
  if (!mark) return "open";
  return /x/i.test(mark) ? "done" : "parked";
}

function commentOpenedBy({ text, number, offset }: TextLine, source: string): HiddenBlock | undefined {
  if (text.startsWith("<!--")) {
    return text.includes("-->") ? undefined : { end: COMMENT_END, description: `comment on line ${number}` };
  }
  // In the middle of a line, "<!--" is plain text if it is in an item's title or a code span, or is never closed.
  if (matchItem(text)) return undefined;
  const withoutCodeSpans = text.replace(/`.*?`/g, "");
  const opensComment = /<!--(?!.*-->)/.test(withoutCodeSpans) && source.includes("-->", offset);
  return opensComment ? { end: COMMENT_END, description: "comment" } : undefined;
}

function fenceOpenedBy({ text, number }: TextLine): HiddenBlock | undefined {
  const fence = text.match(FENCE)?.[1];
  if (!fence) return undefined;
  return { end: new RegExp(`^${fence}+$`), description: `code fence on line ${number}` };
}

function headingOn({ text }: TextLine): string | undefined {
  const match = text.match(HEADING);
  if (!match) return undefined;
  return match[1] ?? "";
}

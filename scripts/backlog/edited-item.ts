/** Recognises an item of a checklist after the user has edited its text. */
import { editDistance } from "../../lib/rules/text.ts";
import { type ChecklistEntry, itemKey } from "./checklist.ts";

/** What the item with that text has become: the one entry that is new in `after`, and can only be this item. */
export function editedInto(
  text: string,
  before: ChecklistEntry[],
  after: ChecklistEntry[],
): ChecklistEntry | undefined {
  const added = entriesNotIn(before, after);
  const moved = added.find((entry) => entry.text === text);
  if (moved) return moved;
  const othersRemoved = entriesNotIn(after, before).filter((entry) => entry.text !== text);
  const matches = added
    .filter((entry) => isEditOf(text, entry.text))
    .filter((entry) => !othersRemoved.some((other) => isEditOf(other.text, entry.text)));
  return matches.length === 1 ? matches[0] : undefined;
}

function entriesNotIn(excluded: ChecklistEntry[], entries: ChecklistEntry[]): ChecklistEntry[] {
  const keys = new Set(excluded.map(itemKey));
  return entries.filter((entry) => !keys.has(itemKey(entry)));
}

/** Whether the title has only gained words, lost under half of them or had typos fixed. A new word makes a new item. */
function isEditOf(oldText: string, newText: string): boolean {
  const [fewer, more] = [titleWords(oldText), titleWords(newText)].sort((a, b) => a.length - b.length);
  if (!fewer.length || !appearInOrder(fewer, more)) return false;
  return newText.length > oldText.length || fewer.length * 2 > more.length;
}

function titleWords(text: string): string[] {
  return text.split("\n")[0].toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

function appearInOrder(wanted: string[], words: string[]): boolean {
  let found = 0;
  for (const word of words) {
    if (found < wanted.length && isSameWord(wanted[found], word)) found++;
  }
  return found === wanted.length;
}

/** One changed letter is a typo in a word of five letters or more. In a shorter word, it makes another word. */
function isSameWord(a: string, b: string): boolean {
  return a === b || (/^\p{L}{5,}$/u.test(a) && editDistance(a, b) <= 1);
}

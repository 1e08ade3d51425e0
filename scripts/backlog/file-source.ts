/** A backlog in a Markdown file. A claim writes nothing in the file, so an item is found again by its text. */
import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { readUserFile } from "../../lib/basics/cli/input.ts";
import { readText, writeAtomic } from "../../lib/basics/files.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { textToAppend, withMark } from "./checklist-changes.ts";
import { type Checklist, type ChecklistEntry, itemKey, parseChecklist, scanChecklist } from "./checklist.ts";
import { editedInto } from "./edited-item.ts";
import type { Claim, Counts, Item, ItemOutcome, ItemSource } from "./model.ts";
import { claimPath, readBacklogState, saveClaim, writeRun } from "./state.ts";
import { describeTaskLike, taskLikeLines } from "./task-like.ts";

const MAX_LIST_BYTES = 10e6;
const ANY_BULLET = /^\s*([-*+]|\d+[.)]) /m;

interface ParsedList extends Checklist {
  text: string;
}

/** The source for the checklist at that path. */
export function fileSource(path: string): ItemSource {
  return {
    candidates: (claims) => unclaimedItems(path, claims),
    take: (claim) => takeItem(path, claim),
    reread: (claim) => rereadItem(path, claim),
    mark: (claim, outcome) => markItem(path, claim, outcome),
    add: (text) => addItem(path, text),
    count: () => countItems(path),
    passedOver: () => describePassedOver(path),
  };
}

/** The error for a checklist that is not there. */
export function noSuchChecklist(path: string): Error {
  return new Error(`Cannot find ${tilde(path)} ("claude-backlog add" makes it)`);
}

function* unclaimedItems(path: string, claims: Claim[]): Generator<Item> {
  restoreUndoneTicks(path);
  const { text, entries } = readList(path);
  if (!entries.length && ANY_BULLET.test(text)) {
    throw new Error(`${tilde(path)} has a list but no items: each needs a box, as in "- [ ] Fix the login"`);
  }
  const claimed = claims.flatMap((claim) => findClaimed(path, claim, entries) ?? []);
  const open = entries.filter(({ state }) => state === "open");
  for (const entry of [...open.filter(({ awaits }) => awaits), ...open.filter(({ awaits }) => !awaits)]) {
    if (!claimed.some((other) => isSameItem(other, entry))) yield asItem(entry);
  }
}

function describePassedOver(path: string): string | undefined {
  const list = readList(path);
  return describeTaskLike(taskLikeLines(list, list.text));
}

function takeItem(path: string, claim: Claim): boolean {
  const { text, entries } = readList(path);
  writeAtomic(claimPath(path, claim.id, "md"), text);
  return findClaimed(path, claim, entries) !== undefined;
}

function rereadItem(path: string, claim: Claim): Item | undefined {
  const entry = findClaimed(path, claim, readList(path).entries);
  return entry && asItem(entry);
}

function markItem(path: string, claim: Claim, outcome: ItemOutcome): void {
  if (outcome.how === "dropped") return;
  let twinsBefore = outcome.twins;
  while (true) {
    const list = readList(path);
    const entry = findClaimed(path, claim, list.entries);
    if (!entry) return;
    const twins = countTwins(list, entry, "open");
    twinsBefore ??= twins;
    // An earlier call marked the item and was killed, so `entry` is another item with the same text.
    if (twins < twinsBefore) return;
    saveClaim(path, claim, { item: asItem(entry), outcome: { ...outcome, twins: twinsBefore } });
    // Saving the claim took a moment, in which the user may have saved the list.
    if (readList(path).text === list.text) return writeMark(path, list, entry, outcome);
  }
}

function writeMark(path: string, list: ParsedList, entry: ChecklistEntry, { how, detail }: ItemOutcome): void {
  if (how === "blocked") return writeAtomic(path, withMark(list.text, entry, detail));
  writeAtomic(path, withMark(list.text, entry));
  const stored = readBacklogState(path);
  if (!stored?.run) return;
  const ticked = { ...stored.run.ticked, [itemKey(entry)]: countTwins(list, entry, "done") + 1 };
  writeRun(stored, { ...stored.run, ticked });
}

/** Puts back this run's ticks where "git stash", or an editor's old copy, has taken them out. */
function restoreUndoneTicks(path: string): void {
  const ticked = readBacklogState(path)?.run?.ticked;
  if (!ticked) return;
  while (true) {
    const list = readList(path);
    const undone = list.entries.find((entry) => {
      const expected = entry.state === "open" && ticked[itemKey(entry)];
      return expected && countTwins(list, entry, "done") < expected;
    });
    if (!undone) return;
    warn(`Ticking "${oneLine(undone.title, 80)}" again, since this run has done it`);
    writeAtomic(path, withMark(list.text, undone));
  }
}

function addItem(path: string, text: string): string {
  const before = readText(path) === undefined ? "" : readList(path).text;
  const added = textToAppend(before, text);
  if (parseChecklist(before + added).length !== parseChecklist(before).length + 1) {
    throw new Error(`Cannot add to ${tilde(path)}: it ends inside a code fence or a comment`);
  }
  // This throws if the new item leaves a fence open, which would hide the items that are added after it.
  parseChecklist(`${added}- [ ] next`);
  appendToFile(path, added);
  return `Added to ${tilde(path)}: ${oneLine(text, 80)}`;
}

/** Deno's `appendFileSync` sets a file's mode to 0666, whatever its old mode and the umask are. */
function appendToFile(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  const fd = openSync(path, "a");
  try {
    writeFileSync(fd, text);
  } finally {
    closeSync(fd);
  }
}

function countItems(path: string): Counts {
  const { open = [], done = [], parked = [] } = Object.groupBy(readList(path).entries, ({ state }) => state);
  return { open: open.length, done: done.length, parked: parked.length };
}

/** One step reads the list several times, and parses it again only if it has changed. */
let lastParsed: ParsedList | undefined;

function readList(path: string): ParsedList {
  const text = readUserFile(path, MAX_LIST_BYTES, { keepBom: true });
  if (text === undefined) throw noSuchChecklist(path);
  if (text.includes("\0")) throw new Error(`Cannot read ${tilde(path)}: it is not UTF-8 text (save it as UTF-8)`);
  if (lastParsed?.text === text) return lastParsed;
  try {
    lastParsed = { text, ...scanChecklist(text) };
    return lastParsed;
  } catch (error) {
    throw new Error(`Cannot read ${tilde(path)}: ${messageOf(error)}`);
  }
}

/** The claimed item among the entries, if it is still open. */
function findClaimed(path: string, claim: Claim, entries: ChecklistEntry[]): ChecklistEntry | undefined {
  const unchanged = entries.filter((entry) => isSameItem(entry, claim.item));
  if (unchanged.length) return unchanged.find(({ state }) => state === "open");
  // The list as it was at the claim tells an edited item from one that was always there.
  const atClaim = parseChecklist(readText(claimPath(path, claim.id, "md")) ?? "");
  const edited = editedInto(claim.item.text, atClaim, entries);
  return edited?.state === "open" ? edited : undefined;
}

/** How many entries in that state have the item's text and section. */
function countTwins({ entries }: ParsedList, item: Item, state: ChecklistEntry["state"]): number {
  return entries.filter((entry) => entry.state === state && isSameItem(entry, item)).length;
}

function isSameItem(a: Item, b: Item): boolean {
  return a.text === b.text && a.section === b.section;
}

function asItem({ title, text, section, awaits }: ChecklistEntry): Item {
  return { title: title || text.trim().split("\n")[0], text, section, awaits };
}

/** A backlog in a Markdown file. Nothing is written in it at a claim, so an item is found again by its text. */
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, warn } from "../../lib/basics/cli/errors.ts";
import { readUserFile } from "../../lib/basics/cli/input.ts";
import { readText, writeAtomic } from "../../lib/basics/files.ts";
import { tilde } from "../../lib/basics/paths.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { appendix, type ChecklistEntry, editedInto, itemKey, parseChecklist, withMark } from "./checklist.ts";
import type { Claim, Item, ItemSource } from "./model.ts";
import { pathIn, readBacklogState, saveClaim, writeRun } from "./state.ts";

const MAX_BYTES = 10e6;

const isSame = (a: Item, b: Item): boolean => a.text === b.text && a.section === b.section;
const asItem = ({ title, text, section }: ChecklistEntry): Item => ({
  title: title || text.trim().split("\n")[0],
  text,
  section,
});

export function fileSource(path: string): ItemSource {
  let last: { text: string; entries: ChecklistEntry[] } | undefined;
  const read = (): NonNullable<typeof last> => {
    const text = readUserFile(path, MAX_BYTES, { keepBom: true });
    if (text === undefined) throw new Error(`Cannot find ${tilde(path)} ("claude-backlog add" makes it)`);
    if (text.includes("\0")) throw new Error(`Cannot read ${tilde(path)}: it is not UTF-8 text (save it as UTF-8)`);
    try {
      return last = last?.text === text ? last : { text, entries: parseChecklist(text) };
    } catch (error) {
      throw new Error(`Cannot read ${tilde(path)}: ${messageOf(error)}`);
    }
  };
  /** The list as it was at the claim tells an edited item from one that was always there. */
  const copyOf = ({ id }: Claim): string => pathIn(path, "claims", `${id}.md`);
  const find = (claim: Claim, entries: ChecklistEntry[]): ChecklistEntry | undefined => {
    const same = entries.filter((entry) => isSame(entry, claim.item));
    const before = (): ChecklistEntry[] => parseChecklist(readText(copyOf(claim)) ?? "");
    const found = same.length ? same : [editedInto(claim.item.text, before(), entries)];
    return found.find((entry) => entry?.state === "open");
  };
  const write = (text: string): void => writeAtomic(path, text);
  const doneLike = (item: Item): number =>
    last!.entries.filter((one) => one.state === "done" && isSame(one, item)).length;
  /** Puts back this run's marks where "git stash", or an editor's old copy, has taken them out. */
  const tickAgain = (): void => {
    const ticked = readBacklogState(path)?.run?.ticked;
    const isUndone = (entry: ChecklistEntry): boolean =>
      entry.state === "open" && itemKey(entry) in ticked! && doneLike(entry) < ticked![itemKey(entry)];
    for (let entry; ticked && (entry = read().entries.find(isUndone));) {
      warn(`Ticking "${oneLine(entry.title, 80)}" again, since this run has done it`);
      write(withMark(last!.text, entry));
    }
  };

  return {
    *candidates(claims) {
      tickAgain();
      const { entries } = read();
      if (!entries.length && /^\s*([-*+]|\d+[.)]) /m.test(last!.text)) {
        throw new Error(`${tilde(path)} has a list but no items: each needs a box, as in "- [ ] Fix the login"`);
      }
      const taken = claims.flatMap((claim) => find(claim, entries) ?? []);
      for (const entry of entries) {
        if (entry.state === "open" && !taken.some((other) => isSame(other, entry))) yield asItem(entry);
      }
    },
    take(claim) {
      const { text, entries } = read();
      writeAtomic(copyOf(claim), text);
      return !!find(claim, entries);
    },
    reread(claim) {
      const entry = find(claim, read().entries);
      return entry && asItem(entry);
    },
    mark(claim) {
      const outcome = claim.outcome!;
      while (outcome.how !== "dropped") {
        const { text, entries } = read();
        const entry = find(claim, entries);
        if (!entry) return;
        const twins = entries.filter((other) => other.state === "open" && isSame(other, entry)).length;
        if (twins < (outcome.twins ??= twins)) return;
        saveClaim(path, claim, { item: asItem(entry) });
        // That took a moment, in which the user may have saved.
        if (text !== read().text) continue;
        const reason = outcome.how === "blocked" ? outcome.detail : undefined;
        const count = doneLike(entry) + 1;
        write(withMark(text, entry, reason));
        const stored = readBacklogState(path);
        if (stored?.run && !reason) {
          writeRun(stored, { ...stored.run, ticked: { ...stored.run.ticked, [itemKey(entry)]: count } });
        }
        return;
      }
    },
    add(text) {
      const before = readText(path) === undefined ? "" : read().text;
      const added = appendix(before, text);
      if (parseChecklist(before + added).length !== parseChecklist(before).length + 1) {
        throw new Error(`Cannot add to ${tilde(path)}: it ends inside a code fence or a comment`);
      }
      // A fence left open in the new item would hide those after it.
      parseChecklist(`${added}- [ ] next`);
      mkdirSync(dirname(path), { recursive: true });
      appendFileSync(path, added);
      return `Added to ${tilde(path)}: ${oneLine(text, 80)}`;
    },
    count() {
      const { open = [], done = [], parked = [] } = Object.groupBy(read().entries, ({ state }) => state);
      return { open: open.length, done: done.length, parked: parked.length };
    },
  };
}

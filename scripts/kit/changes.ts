/** Shows what a command would change, asks for consent, and makes the changes. */
import { confirm, hasTerminal } from "../../lib/basics/cli/ask.ts";
import { printText } from "../../lib/basics/cli/output.ts";
import { withLock } from "../../lib/basics/lock.ts";
import { MINUTE_MS } from "../../lib/rules/duration.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { counted } from "../../lib/rules/text.ts";

/** One planned step of `install`, `uninstall`, `wire` or `unwire`. */
export interface Change {
  /** The step's line in the list that the user agrees to. */
  what: string;
  /** Two changes with one key are the same change, to a file that accounts share through a link. */
  key?: string;
  /** Set if the step writes one of many like files, which a brief list counts in one line. */
  oneOf?: { verb: string; noun: string; folder: string };
  make(): void | Promise<void>;
}

/** The user's answer, as far as the flags give it. */
export type Answer = "yes" | "ask" | "dry run";

/** What a command says around its list of changes. */
export interface Wording {
  heading: string;
  question: string;
  done: string;
  /** Printed in place of the rest when the list is empty. */
  nothing: string;
  /** Count like files in place of naming each. */
  brief?: boolean;
}

const LOCK_TIMEOUT_MS = 5 * MINUTE_MS;

/** Lists the changes and, once the user agrees, makes them. It returns false if the user said no. */
export async function propose(changes: Change[], answer: Answer, wording: Wording): Promise<boolean> {
  if (!changes.length) {
    printText(wording.nothing);
    return true;
  }
  printList(wording.heading, wording.brief ? countLikeFiles(changes) : changes);
  if (answer === "dry run") return true;
  if (answer === "ask" && !askForConsent(wording.question)) return false;
  await makeChanges(changes);
  printText(wording.done);
  return true;
}

/** The list with one line for the files of a kind in a folder, in the place of the first. */
export function countLikeFiles(changes: Pick<Change, "what" | "oneOf">[]): { what: string }[] {
  return changes.flatMap((change) => {
    if (!change.oneOf) return [change];
    const { verb, noun, folder } = change.oneOf;
    const like = changes.filter(({ oneOf }) => oneOf?.verb === verb && oneOf.noun === noun && oneOf.folder === folder);
    if (like.length === 1) return [change];
    return like[0] === change ? [{ what: `${verb} ${counted(like.length, noun)} in ${folder}` }] : [];
  });
}

/** Prints a heading, and an indented line for each item. */
export function printList(heading: string, items: { what: string }[]): void {
  printText([heading, ...items.map(({ what }) => `  ${oneLine(what)}`)].join("\n"));
}

function askForConsent(question: string): boolean {
  if (!hasTerminal()) throw new Error('Cannot ask without a terminal, so nothing was changed (add "--yes")');
  return confirm(question, "yes");
}

/** Makes changes that the user has agreed to, while no other installer makes any. */
export function makeChanges(changes: Change[]): Promise<void> {
  return withLock("install", async () => {
    for (const change of changes) await change.make();
  }, LOCK_TIMEOUT_MS);
}

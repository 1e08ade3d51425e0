/** Decides, with the user, which leftovers of older tools an installation switches off. */
import { confirm, hasTerminal } from "../../lib/basics/cli/ask.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { realPath } from "../../lib/basics/files.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { type Answer, type Change, printList } from "./changes.ts";
import type { KitAccount } from "./each-account.ts";
import { planEdits } from "./ledger.ts";
import type { Leftover } from "./predecessors.ts";

/** The decision, and what the rest of the plan may count on because of it. */
export interface Replacement {
  replaced: Leftover[];
  kept: Leftover[];
  /** The files that will have been renamed. */
  freedPaths: string[];
  /** The hooks that will have been taken out of `settings.json`. */
  removedHooks: object[];
}

/** Chooses the leftovers to switch off, and warns of each one that only the user can remove. */
export function chooseReplacement(
  leftovers: Leftover[],
  { answer, keepOld }: { answer: Answer; keepOld?: boolean },
): Replacement {
  for (const { what, byHand } of leftovers) {
    if (byHand) warn(oneLine(`You still have ${what}: ${byHand}`));
  }
  const offered = keepOld ? [] : leftovers.filter(({ byHand }) => !byHand);
  const replaced = agreesToReplace(offered, answer) ? offered : [];
  const edits = replaced.flatMap(({ edits }) => edits);
  return {
    replaced,
    kept: leftovers.filter((leftover) => !replaced.includes(leftover)),
    freedPaths: edits.filter((edit) => edit.kind === "aside").map(({ file }) => file),
    removedHooks: edits.filter((edit) => edit.kind === "unhook").map(({ hook }) => hook),
  };
}

function agreesToReplace(offered: Leftover[], answer: Answer): boolean {
  // Without a terminal the plan is still listed in full, and `propose` then refuses to carry it out.
  if (!offered.length || answer !== "ask" || !hasTerminal()) return true;
  printList("The kit takes the place of:", offered);
  return confirm("Replace them, so that nothing fires twice?", "yes");
}

/** The changes that switch off the chosen leftovers of an account or, without one, those outside the accounts. */
export function planSwitchingOff({ replaced }: Replacement, account?: KitAccount): Change[] {
  return replaced
    .filter((leftover) => leftover.account === account && leftover.edits.length)
    .map(({ what, by, edits, leavesStandIn }) => ({
      ...planEdits({
        what: leavesStandIn ? `have ${what} run ${by}` : `switch off ${what}`,
        purpose: "the tools that the kit replaces",
        edits,
      }),
      key: account &&
        JSON.stringify(edits.map((edit) => "file" in edit ? { ...edit, file: realPath(edit.file) } : edit)),
    }));
}

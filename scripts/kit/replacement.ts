/** Decides, with the user, which leftovers of older tools an installation switches off. */
import { confirm, hasTerminal } from "../../lib/basics/cli/ask.ts";
import { warn } from "../../lib/basics/cli/errors.ts";
import { oneLine } from "../../lib/rules/quote.ts";
import { type Answer, type Change, printList } from "./changes.ts";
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

/** The changes that switch off the chosen leftovers. */
export function planSwitchingOff({ replaced }: Replacement): Change[] {
  return replaced
    .filter(({ edits }) => edits.length)
    .map(({ what, edits }) =>
      planEdits({ what: `switch off ${what}`, purpose: "the tools that the kit replaces", edits })
    );
}

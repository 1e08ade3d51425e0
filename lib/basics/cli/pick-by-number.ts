/** The picker's numbered menu, for machines without fzf. */
import { ask } from "./ask.ts";
import type { Choice, Picked } from "./pick.ts";

export interface MenuView {
  /** What else the user may type, for the question's brackets: "another search". */
  alsoTakes?: string;
  /** Shown in place of an empty list. */
  empty?: string;
  /** Shown under the list. */
  footer?: string;
  pageSize?: number;
}

/** Shows the lines with numbers, and reads one answer. With pages, "m" shows the next page. */
export function pickByNumber(question: string, choices: Choice[], view: MenuView): Picked {
  const { alsoTakes, empty = "", footer, pageSize = Infinity } = view;
  const hasPages = choices.length > pageSize;
  const answers = ["its number", hasPages && "m for more", alsoTakes, "or Enter for none"].filter(Boolean);
  const lines = choices.map(({ label }, index) => `${String(index + 1).padStart(3)} ${label}`);
  let first = 0;
  for (;;) {
    console.error("%s", lines.slice(first, first + pageSize).join("\n") || empty);
    if (footer) console.error("%s", `\n${footer}`);
    const answer = ask(`${question} (${answers.join(", ")})`);
    if (!answer) return { kind: "none" };
    const choice = choices[Number(answer) - 1];
    if (choice) return { kind: "chosen", keys: [choice.key], via: "menu" };
    if (!hasPages || !/^m/i.test(answer)) return { kind: "typed", text: answer, shown: choices };
    first = first + pageSize < choices.length ? first + pageSize : 0;
  }
}

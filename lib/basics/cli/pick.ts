/** The one picker. A caller gives it lines and a view: searchable (fzf, else a numbered menu), or dax's arrow keys. */
import { type MenuView, pickByNumber } from "./pick-by-number.ts";
import { type FzfView, pickWithFzf, usableFzf } from "./pick-with-fzf.ts";
import { formatTable } from "./table.ts";

/** One line to choose. Its key must hold no tab or line break. */
export interface Choice {
  key: string;
  label: string;
  /** In a view that takes many lines, this one is ticked at first. */
  ticked?: boolean;
}

export type Picked =
  /** `via` tells a caller whether the user has seen fzf's preview. */
  | { kind: "chosen"; keys: string[]; via: "fzf" | "menu" }
  /** The user typed text that chooses no line. `shown` has the menu's lines, for text such as "t 3". */
  | { kind: "typed"; text: string; shown: Choice[] }
  | { kind: "pressed"; key: string }
  | { kind: "none" };

/** A way to show the lines. Views are values, so that a script is built with only those that it uses. */
export type View = (question: string, list: () => Promise<Choice[]>) => Promise<Picked>;

export interface PickRequest {
  question: string;
  /** A function is called only when the lines are needed, which they are not if fzf has a `listCommand`. */
  choices: Choice[] | (() => Promise<Choice[]>);
  view: View;
}

/** Lets the person at the terminal choose. */
export function pick({ question, choices, view }: PickRequest): Promise<Picked> {
  return view(question, async () => Array.isArray(choices) ? choices : await choices());
}

/** The view for a list that may be long: fzf or, where fzf is missing or too old, a numbered menu. */
export function searchable({ fzf, menu }: { fzf: FzfView; menu: MenuView }): View {
  return async (question, list) => {
    const program = usableFzf();
    if (!program) return pickByNumber(question, await list(), menu);
    return pickWithFzf(program, fzf.listCommand ? [] : await list(), fzf);
  };
}

/** Lets the person choose among values that are shown as the rows of a table. */
export async function pickRows<T>(
  question: string,
  rows: { value: T; cells: string[]; ticked?: boolean }[],
  view: View,
): Promise<T[]> {
  const labels = await formatTable(rows.map(({ cells }) => cells));
  const choices = rows.map(({ ticked }, index) => ({ key: String(index), label: labels[index], ticked }));
  const picked = await pick({ question, choices, view });
  return picked.kind === "chosen" ? picked.keys.map((key) => rows[Number(key)].value) : [];
}

/** The order that an issue's labels give it. */

/** The word or digit in "P1", "prio-1", "priority: high" or "high priority". */
const PRIORITY_LABEL = /^(?:p(?=\d)|prio(?:rity)?\W*p?)?(\w+)(?:\W+priority)?$/;
const PRIORITY_WORDS = [["critical", "urgent"], ["high"], ["medium", "normal"], ["low"]];
const USUAL_LAST_RANK = 10;
/** A bug comes after the first priority, and before the second. */
const BUG_RANK = 0.5;

/** 0 for the most urgent. An issue with no priority label comes last. `order` takes the place of the usual labels. */
export function priorityRank(labels: string[], order?: string[]): number {
  const listed = order?.map((label) => label.toLowerCase());
  const ranks = labels.flatMap((label) => rankOfLabel(label.toLowerCase(), listed) ?? []);
  return Math.min(listed ? listed.length + 1 : USUAL_LAST_RANK, ...ranks);
}

function rankOfLabel(label: string, order: string[] | undefined): number | undefined {
  if (order?.includes(label)) return order.indexOf(label);
  if (label === "bug") return BUG_RANK;
  return order ? undefined : usualRank(label);
}

function usualRank(label: string): number | undefined {
  const word = label.match(PRIORITY_LABEL)?.[1] ?? "";
  // A label that is only a digit is more likely an estimate than a priority.
  if (/^\d$/.test(word)) return label.startsWith("p") ? Number(word) : undefined;
  const rank = PRIORITY_WORDS.findIndex((words) => words.includes(word));
  return rank < 0 ? undefined : rank;
}

/** The lines that restores and launches print for a conversation. */
import type { PlannedLaunch } from "../../rules/launch-plan.ts";
import type { Step } from "../../rules/plan.ts";
import { pastable, quoteShell } from "../../rules/quote.ts";
import { describeResult, type RevivalResult, wordsOf } from "../../rules/revival-result.ts";
import { tilde } from "../paths.ts";
import { formatTable } from "./table.ts";

/** Returns the function that gives a step's line. `labels` has the cells that begin each line, which are aligned. */
export async function revivalLines(
  steps: Step[],
  labels: string[][],
): Promise<(result: RevivalResult, index: number) => string> {
  // A last column of one letter keeps the padding of the column before it.
  const starts = (await formatTable(labels.map((cells) => [...cells, "|"]))).map((line) => line.slice(0, -1));
  return (result, index) => starts[index] + pastable(describeResult(result, steps[index])).replaceAll("\n", " | ");
}

/** The line that a launch prints for `--dry-run`. */
export function plannedLaunchLine(
  { name, dir }: { name: string; dir: string },
  step: PlannedLaunch,
): string {
  if (step.kind === "found") return `${name}: already running in ${step.pane.place.session}`;
  const command = wordsOf(step).map(quoteShell).join(" ");
  const { account } = step.revival.conversation;
  const onAccount = account ? `, on the account in ${tilde(account)}` : "";
  return `${name}: would run in ${step.revival.session}, from ${tilde(dir)}${onAccount}: ${command}`;
}

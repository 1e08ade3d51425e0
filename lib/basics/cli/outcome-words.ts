/** The words for a turn that did not finish. */
import type { Outcome } from "../../rules/outcome.ts";
import { oneLine } from "../../rules/quote.ts";

/** A local time, with its day if that is not today: "14:05" or "Thu Dec 31 11:06". */
export function clockTime(at: number): string {
  const date = new Date(at);
  const day = date.toDateString() === new Date().toDateString() ? "" : `${date.toDateString().slice(0, -4)}`;
  return day + date.toTimeString().slice(0, 5);
}

/** What became of a turn, as the end of a sentence that begins "Its last turn was". */
export function describeTurn(
  { outcome, resetsAt, error, cutCalls }: {
    outcome: Outcome;
    resetsAt?: number | null;
    error?: string | null;
    cutCalls?: string[];
  },
): string {
  switch (outcome) {
    case "limited":
      return resetsAt ? `limited until ${clockTime(resetsAt)}` : "limited";
    case "error":
      return `stopped by an error${error ? ` (${error})` : ""}`;
    case "interrupted":
      return cutCalls?.length ? `interrupted in ${oneLine(cutCalls.join(", "), 80)}` : "interrupted";
    default:
      return outcome;
  }
}

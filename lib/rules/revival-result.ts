/** What became of an attempt to bring a conversation back, and the words for it. Code reads the tag, never the words. */
import { addressOf, type Claude, type Place } from "./model.ts";
import type { Step } from "./plan.ts";
import { quoteShell } from "./quote.ts";
import { shortId } from "./targets.ts";

/** How far a Claude got before the wait for it ended. It is alive in each case. */
export type Started =
  | { kind: "up"; place: Place }
  | { kind: "at-dialog"; place: Place; dialog: string }
  | { kind: "not-up-yet"; place: Place };

export type RevivalResult =
  | Started
  | { kind: "running"; claude: Claude }
  | { kind: "would-start"; args: string[] }
  | { kind: "offered" | "skipped" | "deferred" | "failed"; reason: string };

/** Whether the conversation is running now, with no start-up dialog to answer. */
export function isUp({ kind }: RevivalResult): boolean {
  return kind === "up" || kind === "running";
}

/** Whether the command that tried it should exit 1. */
export function isFailure({ kind }: RevivalResult): boolean {
  return kind === "failed" || kind === "not-up-yet";
}

/** The result in words. It names the pane if that is not the conversation's old one, or with `alwaysSayWhere`. */
export function describeResult(result: RevivalResult, step: Step, { alwaysSayWhere = false } = {}): string {
  const { id, place: oldPlace } = step.revival.conversation;
  const where = (place: Place | undefined): string => {
    const hasMoved = !oldPlace || (place && addressOf(place) !== addressOf(oldPlace));
    return place && (hasMoved || alwaysSayWhere) ? ` in ${addressOf(place)}` : "";
  };
  switch (result.kind) {
    case "up":
      if (step.kind === "start" && step.fresh) return `started fresh${where(result.place)}: it never had a prompt`;
      return `restored${where(result.place)}`;
    case "at-dialog":
      return `waiting at the ${result.dialog}${where(result.place)}, for you to answer`;
    case "not-up-yet":
      return `failed: Claude was started${where(result.place)}, but is not up yet`;
    case "running":
      return describeRunning(result.claude) + (alwaysSayWhere ? where(result.claude.pane?.place) : "");
    case "would-start":
      return `would run: claude ${result.args.map(quoteShell).join(" ")}`;
    case "offered":
      return `not started: ${result.reason} ("claude-restore ${shortId(id)}" starts it)`;
    default:
      return `${result.kind}: ${result.reason}`;
  }
}

function describeRunning({ background, jobId, id }: Claude): string {
  return background ? `already running in the background ("claude attach ${jobId ?? id}" shows it)` : "already running";
}

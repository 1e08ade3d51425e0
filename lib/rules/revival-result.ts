/** What became of an attempt to bring a conversation back, and the words for it. Code reads the tag, never the words. */
import { addressOf, type Claude, type Place } from "./model.ts";
import type { StartStep, Step } from "./plan.ts";
import { quoteShell } from "./quote.ts";
import { shortId } from "./targets.ts";

/** How far a Claude got before the wait for it ended. It is alive in each case. */
export type Started = ({ kind: "up" } | { kind: "at-dialog"; dialog: string } | { kind: "not-up-yet" }) & {
  place: Place;
  /** How this start differs from the last. */
  notes?: string[];
};

export type RevivalResult =
  | Started
  | { kind: "running"; claude: Claude }
  | { kind: "asleep"; at?: Place; why?: string; isDryRun?: boolean }
  | { kind: "would-start"; words: string[]; notes: string[] }
  | { kind: "offered"; reason: string; needsAnyway?: boolean }
  | { kind: "skipped" | "deferred" | "failed"; reason: string };

/** Whether the conversation is running now, with no start-up dialog to answer. */
export function isUp({ kind }: RevivalResult): boolean {
  return kind === "up" || kind === "running";
}

/** Whether the command that tried it should exit 1. */
export function isFailure({ kind }: RevivalResult): boolean {
  return kind === "failed" || kind === "not-up-yet";
}

interface Wording {
  /** Name the pane even if it is the conversation's old one. */
  alwaysSayWhere?: boolean;
  /** The word for a Claude that is up, in place of "restored". */
  upWord?: string;
}

/** The result in words. */
export function describeResult(result: RevivalResult, step: Step, wording: Wording = {}): string {
  const notes = "notes" in result ? result.notes ?? [] : [];
  return [describeOutcome(result, step, wording), ...notes].join(", ");
}

function describeOutcome(result: RevivalResult, step: Step, { alwaysSayWhere, upWord }: Wording): string {
  const { id, place: oldPlace } = step.revival.conversation;
  const where = (place: Place | undefined): string => {
    const hasMoved = !oldPlace || (place && addressOf(place) !== addressOf(oldPlace));
    return place && (hasMoved || alwaysSayWhere) ? ` in ${addressOf(place)}` : "";
  };
  switch (result.kind) {
    case "up":
      if (upWord) return upWord + where(result.place);
      if (step.kind === "start" && step.fresh) return `started fresh${where(result.place)}: it never had a prompt`;
      return `restored${where(result.place)}`;
    case "at-dialog":
      return `waiting at the ${result.dialog}${where(result.place)}, for you to answer`;
    case "not-up-yet":
      return `failed: Claude was started${where(result.place)}, but is not up yet`;
    case "running":
      return describeRunning(result.claude) + (alwaysSayWhere ? where(result.claude.pane?.place) : "");
    case "asleep": {
      const state = `${result.isDryRun ? "would be " : ""}${result.why ? "left " : ""}asleep${where(result.at)}`;
      return result.why ? `${state}: ${result.why}` : state;
    }
    case "would-start":
      return `would run: ${result.words.map(quoteShell).join(" ")}`;
    case "offered":
      if (result.needsAnyway) {
        return `not started: ${result.reason} ("claude-restore --anyway ${shortId(id)}" starts it as it can)`;
      }
      return `not started: ${result.reason} ("claude-restore ${shortId(id)}" starts it)`;
    default:
      return `${result.kind}: ${result.reason}`;
  }
}

/** The words of a start as a user would type them. */
export function wordsOf({ revival, args }: StartStep): string[] {
  return [...revival.conversation.command ?? ["claude"], ...args];
}

function describeRunning({ background, jobId, id }: Claude): string {
  return background ? `already running in the background ("claude attach ${jobId ?? id}" shows it)` : "already running";
}

/** Reads from the last lines of a transcript how its last turn ended. */
import type { TurnEnd } from "../../rules/outcome.ts";
import { isMessage, type TranscriptEntry } from "./transcript.ts";
import { blocksOf, endsTurn, errorIn, isInterruption, nameCall } from "./turn.ts";

type Lines = Iterable<{ entry: TranscriptEntry }>;

const PASSING_ERRORS = ["server_error", "rate_limit", "overloaded"];
const NETWORK_ERROR = /connect|timed? ?out|network|socket/i;
/** What Claude Code gives as the result of a call that its own end has cut. */
const CUT_RESULT = /^\[Tool call interrupted|This command was cut off/;

/** The end of the last turn; `undefined` before the first. `lines` go backwards. */
export function readTurnEnd(lines: Lines): TurnEnd | undefined {
  const exchange: TranscriptEntry[] = [];
  let isTimed = false;
  for (const { entry } of lines) {
    isTimed ||= !exchange.length && entry.subtype === "turn_duration";
    if (!isPartOfTurn(entry)) continue;
    const end = exchange.length ? undefined : endIn(entry);
    if (end) return end;
    // A hook or a tool can end a turn that has no last words.
    if (isTimed) return { kind: "done", ...stampOf(entry) };
    const isEarlierStep = exchange.at(-1)?.type === "assistant" && entry.type === "user";
    if (isEarlierStep) break;
    exchange.push(entry);
    if (isPrompt(entry)) break;
  }
  return exchange.length ? openEnd(exchange) : undefined;
}

/** The end that this one message shows, if it is a turn's last. */
export function endIn(entry: TranscriptEntry): TurnEnd | undefined {
  if (!isPartOfTurn(entry)) return undefined;
  if (isInterruption(entry)) return { kind: "cancelled", ...stampOf(entry) };
  const error = errorIn(entry);
  if (!error) return endsTurn(entry) ? { kind: "done", ...stampOf(entry) } : undefined;
  const resetsAt = (entry.quotaLimits?.resetsAt ?? 0) * 1000;
  if (entry.apiError === "usage_limit_reached" && resetsAt) {
    // Each prompt that meets the same limit gets a refusal of its own, and they are all one stop.
    return { kind: "limited", ...stampOf(entry), key: `limit ${resetsAt}`, error, resetsAt };
  }
  const isPassing = PASSING_ERRORS.includes(entry.error ?? "") || (!entry.apiErrorStatus && NETWORK_ERROR.test(error));
  return { kind: "error", ...stampOf(entry), error, isPassing };
}

/** Whether a line is a message of a turn: not a summary, nor what a resume adds to close a turn that was cut. */
export function isPartOfTurn(entry: TranscriptEntry): boolean {
  const isMadeUp = entry.message?.model === "<synthetic>" && !entry.isApiErrorMessage;
  return isMessage(entry) && !isMadeUp && !entry.isCompactSummary && entry.toolCallEnded !== "end_unknown";
}

/** Whether a line is something that the model said, and not an error in its place. */
export function isRealReply(entry: TranscriptEntry): boolean {
  return entry.type === "assistant" && isPartOfTurn(entry) && !entry.isApiErrorMessage;
}

/** Whether a message begins a turn, whoever sent it. */
export function isPrompt(entry: TranscriptEntry): boolean {
  return entry.type === "user" && !blocksOf(entry, "tool_result").length && !isInterruption(entry);
}

/** Whether the user has submitted anything from the input box since then. `lines` go backwards. */
export function hasTypedPromptSince(lines: Lines, since: number): boolean {
  for (const { entry } of lines) {
    const at = Date.parse(entry.timestamp ?? "");
    if (isMessage(entry) && at < since) return false;
    const isQueued = entry.attachment?.type === "queued_command";
    const origin = (isQueued ? entry.attachment?.origin : entry.origin)?.kind ?? "human";
    const isSubmitted = isQueued || entry.subtype === "local_command" || (isPrompt(entry) && !entry.isMeta);
    if (isSubmitted && origin === "human" && at >= since) return true;
  }
  return false;
}

/** `exchange` is the latest message first: a prompt, or the model's last step with the results of its calls. */
function openEnd(exchange: TranscriptEntry[]): TurnEnd {
  const [latest] = exchange;
  if (isPrompt(latest)) return { kind: "unanswered", ...stampOf(latest) };
  const finished = exchange.flatMap((entry) => blocksOf(entry, "tool_result"))
    .filter(({ content }) => !CUT_RESULT.test(String(content)))
    .map((result) => result.tool_use_id);
  const calls = exchange.toReversed().flatMap((entry) => blocksOf(entry, "tool_use"));
  const cutCalls = calls.filter(({ id }) => !finished.includes(id)).map(nameCall);
  return { kind: "open", ...stampOf(latest), cutCalls };
}

function stampOf({ uuid, timestamp = "" }: TranscriptEntry): { key: string; at: number } {
  return { key: uuid ?? timestamp, at: Date.parse(timestamp) || 0 };
}

/** What a transcript's messages say about the turn that they belong to. */
import { oneLine } from "../../rules/quote.ts";
import { type Block, isMessage, textOf, type TranscriptEntry } from "./transcript.ts";

const ERRORS: Record<string, string> = {
  rate_limit: "rate limit",
  authentication_failed: "not signed in",
  billing_error: "billing error",
  server_error: "server error",
};

/** The parts of a message that are of that type. */
export function blocksOf(entry: TranscriptEntry, type: string): Block[] {
  const content = entry.message?.content;
  return Array.isArray(content) ? content.filter((block) => block?.type === type) : [];
}

/** Whether a message is the note that Esc or a denial leaves. */
export function isInterruption(entry: TranscriptEntry): boolean {
  return entry.type === "user" && textOf(entry).startsWith("[Request interrupted by user");
}

/** Whether the turn is over if nothing follows this message. */
export function endsTurn(entry: TranscriptEntry): boolean {
  return isInterruption(entry) || (entry.type === "assistant" && !!entry.message?.stop_reason?.match(/end_turn|stop_/));
}

/** What went wrong, if the message is an error in the place of a reply. */
export function errorIn(entry: TranscriptEntry | undefined): string | undefined {
  if (!entry?.isApiErrorMessage) return undefined;
  return `${ERRORS[entry.error ?? ""] ?? "error"}: ${oneLine(textOf(entry).replace(/^API Error: /, ""), 200)}`;
}

/** The first of the latest tool calls that has no result yet. `lines` go backwards. */
export function pendingCall(lines: Iterable<{ entry: TranscriptEntry }>): Block | undefined {
  const answered = new Set<string | undefined>();
  let pending: Block | undefined;
  let seenCall = false;
  for (const { entry } of lines) {
    if (!isMessage(entry)) continue;
    const calls = blocksOf(entry, "tool_use");
    const results = blocksOf(entry, "tool_result");
    if (!calls.length && (seenCall || !results.length)) break;
    for (const result of results) answered.add(result.tool_use_id);
    pending = calls.find(({ id }) => !answered.has(id)) ?? pending;
    seenCall ||= calls.length > 0;
  }
  return pending;
}

/** What the user is being asked, when a call of this tool waits. */
export function describeCall({ name, input }: Pick<Block, "name" | "input">): string {
  const given = (input ?? {}) as { questions?: { question?: string }[] };
  if (name === "ExitPlanMode") return "plan approval";
  if (name === "AskUserQuestion") return oneLine(`question: ${given.questions?.[0]?.question ?? ""}`, 200);
  return oneLine(`permission: ${nameCall({ name, input })}`, 200);
}

/** A tool and what it was called on, as in "Bash make test". */
export function nameCall({ name, input }: Pick<Block, "name" | "input">): string {
  const given = (input ?? {}) as Record<string, unknown>;
  const subject = ["command", "file_path", "notebook_path", "url", "query", "pattern", "skill", "description"]
    .map((key) => given[key]).find((value) => typeof value === "string");
  return oneLine(`${name} ${subject ?? ""}`, 200);
}

/** The branch at the time of a message. Outside a repository, Claude Code writes "HEAD". */
export function branchIn(entry: TranscriptEntry | undefined): string | undefined {
  return entry?.gitBranch === "HEAD" ? undefined : entry?.gitBranch;
}

/** Whether a line can only come after a turn: the note of its duration, or a message from another session. */
export function followsTurn(entry: TranscriptEntry): boolean {
  return entry.subtype === "turn_duration" || (entry.type === "user" && !!entry.origin);
}

/** Whether a message may be a part of the turn's last words. A prompt, a tool call and a tool's result are not. */
export function isClosingText(entry: TranscriptEntry): boolean {
  return entry.type === "assistant" && !blocksOf(entry, "tool_use").length;
}

/** What a sleeping conversation's pane shows. */
import { findTranscript, linesBackwards, summarise, textOf } from "../../adapters/claude/transcript.ts";
import { isRealReply } from "../../adapters/claude/turn-end.ts";
import { ASLEEP_LINE } from "../../adapters/store/placeholder-script.ts";
import { tilde } from "../../basics/paths.ts";
import type { Conversation } from "../../rules/model.ts";
import { oneLine, pastable } from "../../rules/quote.ts";

const MAX_REPLY_LINES = 12;
const MAX_REPLY_CHARS = 800;
const MAX_LINE_CHARS = 200;

/** The title, the start of the last reply, the draft, any problem, and how to wake the conversation. */
export function cardFor(conversation: Conversation, { draft, problem }: { draft: string; problem?: string }): string {
  const transcript = findTranscript(conversation);
  const { name, title } = summarise(transcript);
  const parts = [
    oneLine(name ?? title ?? tilde(conversation.dir), MAX_LINE_CHARS),
    transcript && shortened(lastReplyIn(transcript)),
    draft && `Draft: ${oneLine(draft, MAX_LINE_CHARS)}`,
    problem && `Cannot wake it: ${pastable(problem)}`,
    ASLEEP_LINE,
  ];
  return `\n${parts.filter(Boolean).join("\n\n")}`;
}

function lastReplyIn(transcript: string): string {
  for (const { entry } of linesBackwards(transcript)) {
    const text = isRealReply(entry) && textOf(entry).trim();
    if (text) return pastable(text);
  }
  return "";
}

function shortened(reply: string): string {
  const start = [...reply.split("\n").slice(0, MAX_REPLY_LINES).join("\n")].slice(0, MAX_REPLY_CHARS).join("");
  return start === reply ? reply : `${start}…`;
}

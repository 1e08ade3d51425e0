/** Reads the stored draft of a conversation that has no Claude. */
import { findTranscript, linesBackwards } from "../../adapters/claude/transcript.ts";
import { hasTypedPromptSince } from "../../adapters/claude/turn-end.ts";
import { readDraft } from "../../adapters/store/drafts.ts";
import { messageOf, warn } from "../../basics/cli/errors.ts";
import type { Conversation } from "../../rules/model.ts";

/** A draft that was sent after it was seen counts as none. One that cannot be read is reported. */
export function unsentDraft(conversation: Conversation): string {
  try {
    const draft = readDraft(conversation.id);
    const transcript = draft && findTranscript(conversation);
    const wasSent = draft && transcript && hasTypedPromptSince(linesBackwards(transcript), draft.at);
    return draft && !wasSent ? draft.text : "";
  } catch (error) {
    warn(messageOf(error));
    return "";
  }
}

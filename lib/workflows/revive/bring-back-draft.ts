/** Puts a conversation's last draft, and what was typed at its placeholder, back in the input box, unsent. */
import { piecesOfDraft, prefillArguments } from "../../adapters/claude/input-box.ts";
import { findTranscript, linesBackwards } from "../../adapters/claude/transcript.ts";
import { hasTypedPromptSince } from "../../adapters/claude/turn-end.ts";
import { readDraft, storeDraft } from "../../adapters/store/drafts.ts";
import { takeTyped } from "../../adapters/store/placeholders.ts";
import { readScreen, writeToPane } from "../../adapters/tmux/screens.ts";
import { messageOf, warn } from "../../basics/cli/errors.ts";
import type { Conversation, Place } from "../../rules/model.ts";
import type { ReadyStep } from "../../rules/recipe.ts";
import { readFocus } from "../../rules/screen.ts";
import { withTypedKeys } from "../../rules/typed-text.ts";
import { runsClaudeItself } from "./prepare-start.ts";

/** The draft for a start. What was typed at the placeholder joins it in the store, so that a failed start loses nothing. */
export function collectDraft(conversation: Conversation): string {
  if (conversation.ended?.how !== "lost") return "";
  const typed = takeTyped(conversation.id);
  const text = withTypedKeys(unsentDraft(conversation), typed);
  if (typed) storeDraft(conversation.id, { text, at: Date.now() });
  return text;
}

/** The last words of Claude's command line, or none if the draft must be pasted. */
export function draftArguments(step: ReadyStep, draft: string): string[] {
  // A wrapper may split its arguments or give them to a shell, and no option can follow a prompt.
  const canTakeIt = !!draft && runsClaudeItself(step) && !step.revival.once?.length;
  return canTakeIt ? prefillArguments(draft) ?? [] : [];
}

/** Pastes the text that Claude did not get as an argument, and whatever has been typed at the placeholder since. */
export function pasteRestOfDraft(id: string, place: Place, text: string): void {
  const rest = withTypedKeys(text, takeTyped(id));
  const screen = rest ? readScreen(place) : undefined;
  const kind = screen && !screen.inMode && readFocus(screen).kind;
  if (kind === "empty" || kind === "draft") {
    for (const piece of piecesOfDraft(rest)) writeToPane(place, piece, "paste");
  } else if (rest) {
    warn(`Cannot put this draft back in its input box: ${rest}`);
  }
}

/** The draft that a conversation without a Claude has. One that was sent after it was seen is no draft any more. */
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

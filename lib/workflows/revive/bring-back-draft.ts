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

/** How one start brings its draft back. */
export interface DraftReturn {
  /** The last words of Claude's command line. */
  words: string[];
  /** Pastes what those words did not hold. Call it once Claude is up. */
  finish(place: Place): void;
}

/** A wrapper may split its arguments, or give them to a shell, so its Claude gets the draft by a paste. */
export function draftToBringBack(step: ReadyStep): DraftReturn {
  const { conversation, once } = step.revival;
  const text = conversation.ended?.how === "lost" && !once?.length ? collectDraft(conversation) : "";
  const words = text && runsClaudeItself(step) ? prefillArguments(text) ?? [] : [];
  const finish = (place: Place): void => {
    const rest = withTypedKeys(words.length ? "" : text, takeTyped(conversation.id));
    if (rest) pasteDraft(place, rest);
  };
  return { words, finish };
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

/** The typed text goes into the store, so that a start which fails does not lose it. */
function collectDraft(conversation: Conversation): string {
  const typed = takeTyped(conversation.id);
  const text = withTypedKeys(unsentDraft(conversation), typed);
  if (typed) storeDraft(conversation.id, { text, at: Date.now() });
  return text;
}

function pasteDraft(place: Place, text: string): void {
  const screen = readScreen(place);
  const kind = screen && !screen.inMode && readFocus(screen).kind;
  if (kind !== "empty" && kind !== "draft") return warn(`Cannot put its draft back in the input box: ${text}`);
  for (const piece of piecesOfDraft(text)) writeToPane(place, piece, "paste");
}

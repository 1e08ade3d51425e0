/** Puts a conversation's last draft, and what was typed at its placeholder, back in the input box, unsent. */
import { piecesOfDraft, prefillArgument } from "../../adapters/claude/input-box.ts";
import { storeDraft } from "../../adapters/store/drafts.ts";
import { takeTyped } from "../../adapters/store/placeholders.ts";
import { readScreen, writeToPane } from "../../adapters/tmux/screens.ts";
import { warn } from "../../basics/cli/errors.ts";
import type { Place } from "../../rules/model.ts";
import type { ReadyStep } from "../../rules/recipe.ts";
import { readFocus } from "../../rules/screen.ts";
import { withTypedKeys } from "../../rules/typed-text.ts";
import { unsentDraft } from "../observe/unsent-draft.ts";
import { runsClaudeItself } from "./prepare-start.ts";

/** A few words on one line, which no terminal cuts short and which submit nothing. */
const TYPE_AHEAD = /^.{1,200}$/;

/** What is left to do for a draft: give Claude that last argument, or paste that text once Claude is up. */
export interface DraftReturn {
  argument?: string;
  toPaste?: string;
}

/** Begins to bring the draft back, as Claude is about to start in that pane. */
export function returnDraft(step: ReadyStep, place: Place, { mayPrefill }: { mayPrefill: boolean }): DraftReturn {
  const { conversation, once } = step.revival;
  if (conversation.ended?.how !== "lost") return {};
  const earlier = unsentDraft(conversation);
  const typed = takeTyped(conversation.id);
  const text = withTypedKeys(earlier, typed);
  if (!text) return {};
  // If this start fails, the next one still has what was typed.
  if (typed) storeDraft(conversation.id, { text, at: Date.now() });
  // A wrapper may split its arguments or give them to a shell, and no option can follow a prompt.
  if (!mayPrefill || !runsClaudeItself(step) || once?.length) return { toPaste: text };
  // The user may still be typing, and --prefill replaces the keys that reach Claude in its first moment.
  if (!earlier && TYPE_AHEAD.test(text)) {
    writeToPane(place, text, "keys");
    return {};
  }
  const argument = prefillArgument(text);
  return argument ? { argument } : { toPaste: text };
}

/** Pastes the draft, if Claude shows an input box. */
export function pasteDraft(place: Place, draft: string): void {
  const screen = readScreen(place);
  const kind = screen && !screen.inMode && readFocus(screen).kind;
  if (kind !== "empty" && kind !== "draft") return warn(`Cannot put this draft back in its input box: ${draft}`);
  for (const piece of piecesOfDraft(draft)) writeToPane(place, piece, "paste");
}

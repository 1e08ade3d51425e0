/** How Claude Code's input box treats what is pasted into it. */
import { pastable } from "../../rules/quote.ts";

/** Claude marks a longer paste as quoted material, which a command's arguments must not be. */
const SHORT_PIECE = /(?:[^\n]{1,200}\n?|\n){1,2}/gu;
const MAX_PIECES = 40;
const MAX_PREFILL_CHARS = 20_000;
/** What the box shows in place of a long paste. */
const PLACEHOLDER = /\[(?:Pasted|\.\.\.Truncated) text[^\]]*\]/;

/** The slash command that a prompt begins with, if any. */
export function slashCommandIn(prompt: string): string | undefined {
  return prompt.match(/^\/\S+/)?.[0];
}

/** The pastes that, one after another, put the prompt in the box so that Enter submits it as it is. */
export function piecesToPaste(prompt: string): string[] {
  // A leading "!" would run a shell command. A final "\" or ":smil" would change what Enter does.
  const text = `${pastable(prompt).trim().replace(/^!/, " !")} `;
  const command = slashCommandIn(text);
  if (!command) return [text];
  const pieces = text.match(SHORT_PIECE) ?? [];
  if (pieces.length <= MAX_PIECES) return pieces;
  // A command inside a long paste would not run, so its name and the space after it go first, alone.
  return [text.slice(0, command.length + 1), text.slice(command.length + 1)];
}

/** The pastes that put a draft in the box. Short ones show as text, and a leading "!" would choose shell mode. */
export function piecesOfDraft(draft: string): string[] {
  return pastable(draft).replace(/^!/, " !").match(SHORT_PIECE) ?? [];
}

/** The argument with which Claude starts with a draft in its box; `undefined` if the draft is too long for one. */
export function prefillArgument(draft: string): string | undefined {
  return draft.length <= MAX_PREFILL_CHARS ? `--prefill=${draft}` : undefined;
}

/** Whether Claude printed this because it lacks that option, which its help does not promise. */
export function refusesPrefill(printed: string): boolean {
  return printed.includes("--prefill");
}

/** Whether the box still holds what it held before a key, which may have added a line break and scrolled the box. */
export function stillHolds(shown: string, before: string): boolean {
  const [now, earlier] = [shown, before].map((text) => text.replace(/\s/g, ""));
  const mayHaveScrolled = shown.trim().includes("\n");
  return now === earlier || (mayHaveScrolled && earlier.endsWith(now));
}

/** Whether the box shows nothing but that text. If it shows more, someone has typed at the same moment. */
export function showsOnly(shown: string, text: string): boolean {
  // A command's name may be followed by a hint about its arguments.
  if (slashCommandIn(text)) return true;
  const letters = (words: string): string => words.normalize("NFKC").replace(/[^\p{L}\p{N}]/gu, "");
  return shown.split(PLACEHOLDER).every((part) => letters(text).includes(letters(part)));
}

/** Reads from a pane's screen whether a shell is waiting for a command. */
import { type Screen, withoutEscapes } from "./screen.ts";

/** "cluttered" means that more follows the cursor: either a draft, or what a killed program left on the screen. */
export type ShellPrompt = "empty" | "cluttered" | "other";

/** The default prompt of Oh My Zsh, which has its mark at the start. */
const ARROW_PROMPT = /^➜ +\S+( git:\(\S+\))?( ✗)? $/;

/** Whether the cursor follows a prompt of a usual shape, with nothing typed. */
export function readShellPrompt(screen: Screen, shell: string): ShellPrompt {
  const cells = cellsAtCursor(screen);
  const before = cells.slice(0, screen.cursorX).join("").padEnd(screen.cursorX);
  const after = cells.slice(screen.cursorX).join("");
  if (screen.inMode || !(endsAtFirstMark(before, shell) || ARROW_PROMPT.test(before))) return "other";
  // A right-hand prompt stands well away from the cursor.
  return /^( {8}|\s*$)/.test(after) ? "empty" : "cluttered";
}

/** Whether the text ends with a prompt's mark and a space. An earlier mark would mean that the user typed this one. */
function endsAtFirstMark(text: string, shell: string): boolean {
  // ">" also ends the prompt for a continuation line, except in fish.
  const mark = shell === "fish" ? "[$#%❯λ»>]" : "[$#%❯λ»]";
  return new RegExp(`^(?:(?![$#%❯➜λ»>] ).)*${mark} $`, "u").test(text);
}

/** Whether the cursor could be at a prompt of any shape: not at a question, after typed text or on a blank row. */
export function mayBePrompt(screen: Screen): boolean {
  const before = cellsAtCursor(screen).slice(0, screen.cursorX).join("");
  const hasTypedText = /[$#%❯] +\S/.test(before);
  const isQuestion = /\?\s*$|y(es)?\/no?\b|pass(word|phrase)/i.test(before);
  return !screen.inMode && !screen.alternate && !!before.trim() && !hasTypedText && !isQuestion;
}

/**
 * Whether the command, typed after a space, stands at the prompt. Key bindings can take the keys for something else: in
 * vi's command mode, "/bin/sh" begins a search, which bash shows at the start of the row.
 */
export function showsCommand(before: Screen, after: Screen, command: string): boolean {
  const spaceEndsRow = before.cursorX + 1 >= before.columns;
  const shown = after.rows.slice(0, after.cursorY + 1).map(withoutEscapes).join("\n");
  return new RegExp((spaceEndsRow ? "" : " ") + [...command].map(patternForTyped).join("\\s*")).test(shown);
}

/** A space is lost at the end of a row, and a shell with no locale spells other letters than ASCII in its own way. */
function patternForTyped(letter: string): string {
  if (letter === " ") return "";
  return /[!-~]/.test(letter) ? letter.replace(/\W/, "\\$&") : "\\S*";
}

function cellsAtCursor(screen: Screen): string[] {
  return [...withoutEscapes(screen.rows[screen.cursorY] ?? "")];
}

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

/** Whether the command stands on the rows up to the cursor's. The user's key bindings can make other text of it. */
export function showsCommand(screen: Screen, command: string): boolean {
  // A space is lost at the end of a row, and a shell with no locale spells letters outside ASCII in its own way.
  const shown = screen.rows.slice(0, screen.cursorY + 1).map(withoutEscapes).join("").replaceAll(" ", "");
  let from = 0;
  for (const piece of command.replaceAll(" ", "").split(/[^!-~]+/)) {
    const at = shown.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return true;
}

function cellsAtCursor(screen: Screen): string[] {
  return [...withoutEscapes(screen.rows[screen.cursorY] ?? "")];
}

/** Reads what a pane shows: Claude Code's input box and dialogs, or a shell's prompt. */
// deno-lint-ignore-file no-control-regex

/** The visible rows of a pane, with their colour escapes. */
export interface Screen {
  rows: string[];
  cursorX: number;
  cursorY: number;
  /** Copy mode or another of tmux's own. */
  inMode: boolean;
  alternate: boolean;
}

/** What has the keyboard in a Claude pane. `text` is what its input box holds. */
export type Focus =
  | { kind: "empty"; busy: boolean; queued: boolean }
  | { kind: "draft"; text: string }
  | { kind: "dialog"; name: string }
  | { kind: "other"; name: string };

export const RESUME_DIALOG = "resume dialog";
const FULL_RESUME = "Resume full session";
const RULE = /^─{3}/;
const PROMPT = /^[❯>]([\u00a0 ]|$)/;
const HINT = /^(Press up to edit queued messages|Try ".*")$/;
const MENU = /^\s*❯ \d\. |\b(enter to (confirm|select|continue|resume)|esc to cancel)\b/im;
const DIALOGS: [RegExp, string][] = [
  [/trust (this folder|the files in)/i, "trust dialog"],
  [/running in Bypass Permissions mode/, "bypass dialog"],
  [/^\s*Settings (Error|Warning)$/m, "settings dialog"],
  [/Held message from another session/, "held-message dialog"],
  [/new MCP servers? found/i, "MCP server dialog"],
  [/Do you want to proceed\?/, "permission dialog"],
];

/** A row without its escapes. */
export function withoutEscapes(row: string): string {
  return row.replace(/\x1b\[[\d;:]*m|\x1b\].*?(\x1b\\|\x07)/g, "");
}

/** Tells what would receive a key. Only "empty" is safe to type into. */
export function readFocus(screen: Screen): Focus {
  const rows = screen.rows.map((row) => withoutEscapes(row).trimEnd());
  // The box that has the keyboard is the one around the cursor; a picture of one in the conversation is indented.
  const top = rows.findLastIndex((row, y) => y < screen.cursorY && RULE.test(row));
  const bottom = rows.findIndex((row, y) => y > screen.cursorY && RULE.test(row));
  const first = top >= 0 && bottom >= 0 ? rows[top + 1] : "";
  const footer = rows.slice(bottom + 1).join("\n");
  if (first.startsWith("!")) return { kind: "other", name: "shell mode" };
  if (PROMPT.test(first) && !/^❯ \d\. /.test(first)) {
    if (/space to reply|ctrl\+x to remove/.test(footer)) return { kind: "other", name: "agents view" };
    const text = rows.slice(top + 1, bottom).join("\n").slice(2);
    const atStart = bottom === top + 2 && screen.cursorX === 2;
    if (!atStart || (text && !HINT.test(text) && !isFaint(screen.rows[top + 1]))) return { kind: "draft", text };
    return { kind: "empty", busy: footer.includes("esc to interrupt"), queued: text.includes("queued message") };
  }
  const all = rows.join("\n");
  if (stepsToFullResume(screen) !== undefined) return { kind: "dialog", name: RESUME_DIALOG };
  if (!MENU.test(all) && !/^\s*❯ (No|Yes)\b/m.test(all)) return { kind: "other", name: "no input box" };
  return { kind: "dialog", name: nameDialog(all) };
}

/** What the dialog on a screen is called. */
export function nameDialog(text: string): string {
  return DIALOGS.find(([pattern]) => pattern.test(text))?.[1] ?? "dialog";
}

/** Whether an input row holds only a hint or suggestion: faint text, whose first letter may be under the cursor. */
function isFaint(row: string): boolean {
  let faint = false;
  const letters: boolean[] = [];
  for (const [token, codes] of row.matchAll(/\x1b\[([\d;:]*)m|\S/gu)) {
    if (codes === undefined) letters.push(faint && token !== "❯");
    for (const code of codes?.replace(/[345]8;(5;\d+|2;\d+;\d+;\d+)/g, "colour").split(";") ?? []) {
      faint = code === "2" || (faint && !["", "0", "22"].includes(code));
    }
  }
  return letters.length > 2 && letters.slice(2).every(Boolean);
}

const MODE = /^ *[⏵⏸]+ (.*?) on\b/;
const MODES: Record<string, string> = {
  "auto mode": "auto",
  "manual mode": "default",
  "plan mode": "plan",
  "accept edits": "acceptEdits",
  "don't ask": "dontAsk",
  "bypass permissions": "bypassPermissions",
};

/** The permission mode that Claude shows under its input box. It stays on the screen when Claude is killed. */
export function readMode({ rows }: Pick<Screen, "rows">): string | undefined {
  return MODES[
    withoutEscapes(rows.findLast((row) => /[⏵⏸]/.test(row) && MODE.test(withoutEscapes(row))) ?? "").match(MODE)?.[1] ??
      ""
  ];
}

/** The mode of a running Claude. Only what is under its input box counts, since the conversation can show any text. */
export function readLiveMode(rows: string[]): string | undefined {
  const bottom = rows.findLastIndex((row) => RULE.test(row));
  return bottom < 0 ? undefined : readMode({ rows: rows.slice(bottom + 1) });
}

/** Whether Claude has been suspended with Ctrl-Z. */
export function isSuspended(screen: Screen): boolean {
  return screen.rows.some((row) => /^Claude Code (is|has been) suspended/.test(withoutEscapes(row)));
}

/** In the dialog that offers a summary, how many rows down (or up) the full option is from the selected one. */
export function stepsToFullResume(screen: Screen): number | undefined {
  const choice = /^[\s│]*(❯)?\s*(?:\d\.\s*)?(Resume from summary|Resume full session|Don.t ask me again)/;
  const choices = screen.rows.map((row) => withoutEscapes(row).match(choice)).filter((match) => match !== null);
  const selected = choices.findIndex((match) => match[1]);
  const full = choices.findIndex((match) => match[2] === FULL_RESUME);
  return choices.length > 1 && selected >= 0 && full >= 0 ? full - selected : undefined;
}

/** "cluttered" means that more follows the cursor: either a draft, or what a killed program left on the screen. */
export type ShellPrompt = "empty" | "cluttered" | "other";

/** Whether the cursor follows a prompt of a usual shape, with nothing typed. */
export function readShellPrompt(screen: Screen, shell: string): ShellPrompt {
  const cells = [...withoutEscapes(screen.rows[screen.cursorY] ?? "")];
  const before = cells.slice(0, screen.cursorX).join("").padEnd(screen.cursorX);
  // ">" also ends the prompt for a continuation line, except in fish.
  const mark = shell === "fish" ? "[$#%❯λ»>]" : "[$#%❯λ»]";
  const isPrompt = new RegExp(`^(?:(?![$#%❯➜λ»>] ).)*${mark} $`, "u").test(before) ||
    /^➜ +\S+( git:\(\S+\))?( ✗)? $/.test(before);
  if (screen.inMode || !isPrompt) return "other";
  // A right-hand prompt stands well away from the cursor.
  return /^( {8}|\s*$)/.test(cells.slice(screen.cursorX).join("")) ? "empty" : "cluttered";
}

/** Whether the cursor could be at a prompt of any shape: not at a question, after typed text or on a blank screen. */
export function mayBePrompt(screen: Screen): boolean {
  const before = [...withoutEscapes(screen.rows[screen.cursorY] ?? "")].slice(0, screen.cursorX).join("");
  return !screen.inMode && !screen.alternate && !!before.trim() &&
    !/[$#%❯] +\S|\?\s*$|y(es)?\/no?\b|pass(word|phrase)/i.test(before);
}

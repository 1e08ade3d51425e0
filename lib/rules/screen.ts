/** Reads what Claude Code shows in a pane: its input box, its dialogs and its permission mode. */
// deno-lint-ignore-file no-control-regex

/** The visible rows of a pane, with their colour escapes. */
export interface Screen {
  rows: string[];
  cursorX: number;
  cursorY: number;
  /** The pane is in copy mode, or another mode of tmux's own. */
  inMode: boolean;
  /** A full-screen program has switched to the alternate screen. */
  alternate: boolean;
}

/** What an input box holds. The cursor's column shows a change in the spaces at its end, which `text` leaves out. */
export interface Draft {
  kind: "draft";
  text: string;
  cursorX?: number;
}

/** What has the keyboard in a Claude pane. */
export type Focus =
  | { kind: "empty"; busy: boolean; queued: boolean }
  | Draft
  | { kind: "dialog"; name: string }
  | { kind: "other"; name: string };

export const RESUME_DIALOG = "resume dialog";
export const AGENTS_VIEW = "agents view";
/** With no agent to list, this hint is all that tells that view from a conversation. */
const AGENTS_HINT = /^❯.describe a task for a new session$/;
const FULL_RESUME = "Resume full session";
/** The line above and below the input box. */
const RULE = /^─{3}/;
/** A rule says this when rows of the draft are hidden behind it. */
export const SCROLLED_BOX = /^─+ [↑↓] \d+ more/;
const PROMPT = /^[❯>]([\u00a0 ]|$)/;
/** What Claude writes in an empty input box. */
const HINT = /^(Press up to edit queued messages|Try ".*")$/;
const MENU = /^\s*❯ \d\. |\b(enter to (confirm|select|continue|resume)|esc to cancel)\b/im;
const YES_OR_NO = /^\s*❯ (No|Yes)\b/m;
const PROMPT_COLUMNS = 2;
/** What comes before typed text in screen-reader mode. */
const FLAT_DRAFT = "$\u00a0 ";
const FLAT_FOOTER_ROWS = 12;
const DIALOGS: [RegExp, string][] = [
  [/trust (this folder|the files in)/i, "trust dialog"],
  [/running in Bypass Permissions mode/, "bypass dialog"],
  [/^\s*Settings (Error|Warning)$/m, "settings dialog"],
  [/Held message from another session/, "held-message dialog"],
  [/new MCP servers? found/i, "MCP server dialog"],
  [/Do you want to proceed\?/, "permission dialog"],
];

/** A row without its colours and links. */
export function withoutEscapes(row: string): string {
  return row.replace(/\x1b\[[\d;:]*m|\x1b\].*?(\x1b\\|\x07)/g, "");
}

/** Tells what would receive a key. Only "empty" is safe to type into. */
export function readFocus(screen: Screen): Focus {
  const rows = screen.rows.map((row) => withoutEscapes(row).trimEnd());
  const input = readInputBox(screen, rows) ?? readFlatInput(screen, rows);
  return input ?? readDialog(screen, rows.join("\n")) ?? { kind: "other", name: "no input box" };
}

/** The rows of the rules above and below the cursor. A picture of a box in the conversation is indented. */
export function inputBoxAround({ rows, cursorY }: Screen): { top: number; bottom: number } | undefined {
  const top = rows.findLastIndex((row, y) => y < cursorY && RULE.test(withoutEscapes(row)));
  const bottom = rows.findIndex((row, y) => y > cursorY && RULE.test(withoutEscapes(row)));
  return top < 0 || bottom < 0 ? undefined : { top, bottom };
}

/** The box that has the keyboard is the one around the cursor. */
function readInputBox(screen: Screen, rows: string[]): Focus | undefined {
  const box = inputBoxAround(screen);
  if (!box) return undefined;
  const { top, bottom } = box;
  const firstRow = rows[top + 1];
  if (SCROLLED_BOX.test(rows[top])) {
    return {
      kind: "draft",
      text: rows.slice(top + 1, bottom).join("\n").slice(PROMPT_COLUMNS),
      cursorX: screen.cursorX,
    };
  }
  if (firstRow.startsWith("!")) return { kind: "other", name: "shell mode" };
  const isMenuItem = /^❯ \d\. /.test(firstRow);
  if (!PROMPT.test(firstRow) || isMenuItem) return undefined;

  const footer = rows.slice(bottom + 1).join("\n");
  const isAgentsView = /space to reply|ctrl\+x to remove/.test(footer) || AGENTS_HINT.test(firstRow);
  if (isAgentsView) return { kind: "other", name: AGENTS_VIEW };
  const text = rows.slice(top + 1, bottom).join("\n").slice(PROMPT_COLUMNS);
  const isCursorAtStart = bottom === top + 2 && screen.cursorX === PROMPT_COLUMNS;
  const showsTypedText = !!text && !HINT.test(text) && !isFaint(screen.rows[top + 1]);
  if (!isCursorAtStart || showsTypedText) return { kind: "draft", text, cursorX: screen.cursorX };
  return { kind: "empty", busy: footer.includes("esc to interrupt"), queued: text.includes("queued message") };
}

/** In screen-reader mode there is no box. The input is the last thing on the screen, and the footer is above it. */
function readFlatInput({ cursorX, cursorY }: Screen, rows: string[]): Focus | undefined {
  const last = rows.findLastIndex(Boolean);
  const first = rows.findLastIndex((row) => row.startsWith(FLAT_DRAFT));
  if (first >= 0 && first <= cursorY) {
    const text = rows.slice(first, Math.max(last, cursorY) + 1).join("\n").slice(FLAT_DRAFT.length);
    // A dialog can open below a draft.
    return MENU.test(rows[last]) ? undefined : { kind: "draft", text, cursorX };
  }
  // A shell's "$ " has the cursor one column further on.
  if (cursorY !== last || rows[last] !== "$" || cursorX !== 1) return undefined;
  const above = rows.slice(0, last).slice(-FLAT_FOOTER_ROWS).join("\n");
  const busy = above.includes("esc to interrupt");
  return { kind: "empty", busy, queued: busy && /^Queued\b/m.test(above) };
}

function readDialog(screen: Screen, text: string): Focus | undefined {
  if (stepsToFullResume(screen) !== undefined) return { kind: "dialog", name: RESUME_DIALOG };
  return MENU.test(text) || YES_OR_NO.test(text) ? { kind: "dialog", name: nameDialog(text) } : undefined;
}

/** What the dialog on a screen is called. */
export function nameDialog(text: string): string {
  return DIALOGS.find(([pattern]) => pattern.test(text))?.[1] ?? "dialog";
}

/** Whether an input row holds only a hint or a suggestion, which is faint text. */
function isFaint(row: string): boolean {
  let faint = false;
  const lettersAreFaint: boolean[] = [];
  for (const [token, codes] of row.matchAll(/\x1b\[([\d;:]*)m|\S/gu)) {
    if (codes === undefined) lettersAreFaint.push(faint && token !== "❯");
    else faint = isFaintAfter(codes, { wasFaint: faint });
  }
  // The prompt's mark is not faint, and neither is the first letter while it is under the cursor.
  const rest = lettersAreFaint.slice(2);
  return rest.length > 0 && rest.every(Boolean);
}

/** A row of the input box without its escapes, and without the faint hint that can follow typed text. */
export function withoutFaintText(row: string): string {
  let faint = false;
  return row.replace(/\x1b\[([\d;:]*)m|[^\x1b]+/g, (token, codes?: string) => {
    if (codes === undefined) return faint && !token.startsWith("❯") ? "" : token;
    faint = isFaintAfter(codes, { wasFaint: faint });
    return "";
  });
}

/** In a style escape, 2 makes text faint, and 0 or 22 ends that. The numbers of a colour mean neither. */
function isFaintAfter(codes: string, { wasFaint }: { wasFaint: boolean }): boolean {
  const styles = codes.replace(/[345]8;(5;\d+|2;\d+;\d+;\d+)/g, "colour").split(";");
  const last = styles.findLast((code) => ["2", "", "0", "22"].includes(code));
  return last === undefined ? wasFaint : last === "2";
}

/** Vim mode puts "-- INSERT --" first, and a narrow pane drops the "on". */
const MODE = /^ *(?:-- [A-Z ]+ -- +)?[⏵⏸]+ (.*?)(?: on\b| *$)/;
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
  // The first test is a quick one, which saves most rows the work of taking out their escapes.
  const row = rows.findLast((row) => /[⏵⏸]/.test(row) && MODE.test(withoutEscapes(row))) ?? "";
  const [, label = ""] = withoutEscapes(row).match(MODE) ?? [];
  return MODES[label];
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

/** Submits the text that is in Claude's input box, or else proves that it was not submitted and takes it out again. */
import { piecesToPaste, stillHolds } from "../../adapters/claude/input-box.ts";
import { keyBindingsFile, readSubmitKeys, type SubmitKey } from "../../adapters/claude/key-bindings.ts";
import { writeToPane } from "../../adapters/tmux/screens.ts";
import { tilde } from "../../basics/paths.ts";
import { isRunning } from "../../basics/processes.ts";
import { NoAnswer } from "../../basics/programs.ts";
import { waitFor } from "../../basics/wait.ts";
import type { Claude, Place } from "../../rules/model.ts";
import type { Draft } from "../../rules/screen.ts";
import { currentFocus } from "./keyboard.ts";

const KEY_TIMEOUT_MS = 5000;
const BACKSPACE = "\x7f";
/** Claude collapses a long paste, which one backspace deletes whole. Only a slash command is pasted in more pieces. */
const MAX_BACKSPACES = 16_000;

/** The keys that submit a prompt to this Claude. It throws if its user has left none that the kit can press. */
export function requireSubmitKeys(claude: Claude): SubmitKey[] {
  const keys = readSubmitKeys(claude.account);
  if (!keys.length) {
    throw new Error(`no key that the kit can press submits a prompt; nothing was typed ${wayOut(claude)}`);
  }
  return keys;
}

function wayOut({ account }: Claude): string {
  return `(bind a key such as "ctrl+enter" to "chat:submit" in ${tilde(keyBindingsFile(account))})`;
}

/**
 * Presses a key, and another only while the same text is still in the box: in a dialog, Enter would approve.
 * It throws only if the text was not submitted. In doubt it returns, and the transcript decides.
 */
export async function submit(
  claude: Claude,
  place: Place,
  { text, keys: [first, second = first] }: { text: string; keys: SubmitKey[] },
): Promise<void> {
  const typed = draftIn(claude, place);
  if (!typed?.text) throw new Error("it did not take the text, which may still be in its input box");
  const wasRefused = await isRefused(claude, place, typed, [first.bytes, second.bytes]).catch((error) => {
    if (error instanceof NoAnswer) throw error;
    // tmux or Claude has gone, and Claude may have taken a key first.
    return false;
  });
  if (!wasRefused) return;
  const fate = await erase(claude, place, text) ? "was taken out of" : "is still in";
  throw new Error(`"${second.name}" did not submit the text, which ${fate} its input box ${wayOut(claude)}`);
}

/** Presses the keys in turn, and returns true only if it is certain that none has submitted the text. */
async function isRefused(claude: Claude, place: Place, typed: Draft, keys: string[]): Promise<boolean> {
  let draft = typed;
  // A Claude that has stalled may yet act on those keys. One that acts on the backspace is past them.
  for (const bytes of [...keys, BACKSPACE]) {
    const after = await press(claude, place, bytes, draft);
    if (!after || !stillHolds(after.text, typed.text)) return false;
    if (bytes === BACKSPACE && isUnchanged(after, draft, bytes)) return false;
    draft = after;
  }
  return true;
}

/** Sends a key, waits for its effect on the draft, and returns what the box then holds. */
async function press(claude: Claude, place: Place, bytes: string, before: Draft): Promise<Draft | undefined> {
  writeToPane(place, bytes, "keys");
  await waitFor(() => !isUnchanged(draftIn(claude, place), before, bytes), KEY_TIMEOUT_MS);
  return draftIn(claude, place);
}

/** The cursor counts only after a backspace. It also moves while Claude redraws a box that it is about to empty. */
function isUnchanged(now: Draft | undefined, before: Draft, key: string): boolean {
  return now?.text === before.text && (key !== BACKSPACE || now.cursorX === before.cursorX);
}

/** What the input box holds; `undefined` if the box is empty or gone. */
function draftIn(claude: Claude, place: Place): Draft | undefined {
  try {
    const focus = currentFocus(claude, place);
    return focus.kind === "draft" ? focus : undefined;
  } catch (error) {
    // The text may have been /exit.
    if (isRunning(claude.process)) throw error;
  }
}

/** Empties the box, so that the next attempt does not find a draft. Ctrl-C would also interrupt a turn. */
async function erase(claude: Claude, place: Place, text: string): Promise<boolean> {
  // Claude turns a tab into four spaces, and each key that we pressed may have added a line break.
  const length = piecesToPaste(text).join("").replaceAll("\t", "    ").length + 2;
  writeToPane(place, BACKSPACE.repeat(Math.min(length, MAX_BACKSPACES)), "keys");
  return !!await waitFor(() => draftIn(claude, place) === undefined, KEY_TIMEOUT_MS);
}

/** Types a prompt into Claude's input box, and nowhere else. */
import { piecesToPaste, showsOnly } from "../../adapters/claude/input-box.ts";
import { writeToPane } from "../../adapters/tmux/screens.ts";
import { warn } from "../../basics/cli/errors.ts";
import { isLockHeld, LockBusy, withLock } from "../../basics/lock.ts";
import { NoAnswer } from "../../basics/programs.ts";
import { waitFor } from "../../basics/wait.ts";
import type { Claude, Place } from "../../rules/model.ts";
import { AGENTS_VIEW, type Focus } from "../../rules/screen.ts";
import { shortHash } from "../../rules/text.ts";
import { currentFocus } from "./keyboard.ts";
import { requireSubmitKeys, submit } from "./submit.ts";

/** During a turn a dialog can open at any moment, so a paste first waits this long for the turn to end. */
const PREFER_IDLE_MS = 10_000;
/** Claude takes an Enter that comes on the heels of text for a part of that text. */
const PAUSE_BEFORE_ENTER_MS = 150;
const ECHO_TIMEOUT_MS = 10_000;

export interface PasteOptions {
  timeoutMs: number;
  /** Runs once the input box is free. If it throws, nothing is typed. */
  beforeTyping?(): Promise<void>;
  /** Runs at the last moment before the text is submitted. */
  beforeEnter?(): void;
}

/** The input box was not free in time. A later try may succeed. */
export class BoxNotFree extends Error {
  constructor(readonly obstacle: string) {
    super(`${obstacle}; nothing was typed`);
  }
}

/** Submits the text as if the user had typed it. If it throws, nothing was submitted. */
export async function paste(claude: Claude, text: string, options: PasteOptions): Promise<{ wasIdle: boolean }> {
  const place = requirePane(claude);
  const deadline = performance.now() + options.timeoutMs;
  const typeAndSubmit = async (): Promise<{ wasIdle: boolean }> => {
    const { busy } = await waitForEmptyBox(claude, place, deadline - performance.now());
    const keys = requireSubmitKeys(claude);
    await options.beforeTyping?.();
    try {
      await typeText(claude, place, text);
      options.beforeEnter?.();
      await submit(claude, place, { text, keys });
    } catch (error) {
      // A tmux that did not answer may still carry out what it was sent, so a retry could make two.
      if (!(error instanceof NoAnswer)) throw error;
      warn(`After the paste, ${error.program} stopped answering; the text may have been sent, or be in the input box`);
    }
    return { wasIdle: !busy };
  };
  return await withInputBox(place, typeAndSubmit, options.timeoutMs);
}

/** Runs `work` while no other script types into the pane. It throws `BoxNotFree` if another does for too long. */
export async function withInputBox<T>(place: Place, work: () => Promise<T>, timeoutMs: number): Promise<T> {
  try {
    return await withLock(inputBoxLock(place), work, timeoutMs);
  } catch (error) {
    const isTaken = error instanceof LockBusy && error.lock.startsWith("paste-");
    throw isTaken ? new BoxNotFree("another sender was still using its input box") : error;
  }
}

/** Whether a script is typing into the pane, or waiting to. */
export function isInputBoxTaken(place: Place): boolean {
  return isLockHeld(inputBoxLock(place));
}

function inputBoxLock({ socket, paneId }: Place): string {
  return `paste-${shortHash(socket + paneId)}`;
}

/** The place of Claude's pane. It throws if Claude has none here. */
export function requirePane({ pane }: Claude): Place {
  if (!pane) throw new Error("it is not in a pane of this tmux server, so there is nowhere to type");
  return pane.place;
}

/** Why nothing may be typed now, if that is so. */
function obstacleIn(focus: Focus): string | undefined {
  if (focus.kind === "draft") return "its input box holds a draft";
  if (focus.kind === "dialog") return `it shows a ${focus.name}`;
  if (focus.kind === "other" && focus.name === AGENTS_VIEW) {
    return 'it shows the agents view, which the left arrow or the setting "defaultToAgentsView" opens';
  }
  if (focus.kind === "other") return `it shows ${focus.name}`;
  // Claude may merge two queued prompts into one.
  return focus.queued ? "it is busy, with a prompt already queued" : undefined;
}

async function waitForEmptyBox(claude: Claude, place: Place, timeoutMs: number): Promise<{ busy: boolean }> {
  const preferIdleUntil = performance.now() + Math.min(PREFER_IDLE_MS, timeoutMs / 2);
  let obstacle: string | undefined;
  const check = (): { busy: boolean } | undefined => {
    const focus = currentFocus(claude, place);
    obstacle = obstacleIn(focus);
    if (obstacle || focus.kind !== "empty") return undefined;
    return !focus.busy || performance.now() >= preferIdleUntil ? focus : undefined;
  };
  const box = await waitFor(check, timeoutMs, 50);
  if (!box) throw new BoxNotFree(obstacle ?? "it is busy");
  return box;
}

async function typeText(claude: Claude, place: Place, text: string): Promise<void> {
  const pieces = piecesToPaste(text);
  let shown = "";
  for (const [index, piece] of pieces.entries()) {
    writeToPane(place, piece, "paste");
    const steadyMs = index === pieces.length - 1 ? PAUSE_BEFORE_ENTER_MS : 0;
    shown = await waitForEcho(claude, place, { before: shown, isVisible: !!piece.trim(), steadyMs });
  }
  if (!showsOnly(shown, pieces.join(""))) {
    throw new Error("someone typed at the same moment; the text is in its input box, unsent");
  }
}

/** Waits until the box shows a paste and has stayed the same for `steadyMs`, and returns what it shows. */
async function waitForEcho(
  claude: Claude,
  place: Place,
  { before, isVisible, steadyMs }: { before: string; isVisible: boolean; steadyMs: number },
): Promise<string> {
  let shown = before;
  let changedAt = performance.now();
  const check = (): boolean => {
    const focus = currentFocus(claude, place);
    if (focus.kind === "dialog") throw new Error(`a ${focus.name} opened; the text may be in its input box, unsent`);
    if (focus.kind !== "draft") return false;
    if (focus.text !== shown) changedAt = performance.now();
    shown = focus.text;
    const hasArrived = shown !== before || !isVisible;
    return hasArrived && performance.now() - changedAt >= steadyMs;
  };
  if (!await waitFor(check, ECHO_TIMEOUT_MS)) {
    throw new Error("the text did not show in its input box; it was not submitted");
  }
  return shown;
}

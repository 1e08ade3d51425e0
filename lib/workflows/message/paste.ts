/** Types a prompt into Claude's input box, and nowhere else. */
import { readRegistry } from "../../adapters/claude/claude.ts";
import { readScreen, writeToPane } from "../../adapters/tmux/tmux.ts";
import { LockBusy, withLock } from "../../basics/lock.ts";
import { isRunning, readProcesses } from "../../basics/processes.ts";
import { waitFor } from "../../basics/wait.ts";
import { type Claude, isSameProcess, type Place } from "../../rules/model.ts";
import { pastable } from "../../rules/quote.ts";
import { type Focus, readFocus } from "../../rules/screen.ts";
import { shortHash } from "../../rules/text.ts";

/** During a turn a dialog can open at any moment, so a paste first waits this long for the turn to end. */
const PREFER_IDLE_MS = 10_000;
/** An Enter that comes on the heels of text is taken for a part of it. */
const SETTLE_MS = 150;
const ECHO_TIMEOUT_MS = 10_000;
/** Claude marks a longer paste as quoted material, which is not what a command's arguments are. */
const PIECE = /(?:[^\n]{1,200}\n?|\n){1,2}/gu;
const MOST_PIECES = 40;

/** Submits the text as if typed. `beforeEnter` runs at the last moment before it is submitted. */
export async function paste(
  claude: Claude,
  text: string,
  timeoutMs: number,
  beforeEnter: () => void,
): Promise<{ wasIdle: boolean }> {
  const place = claude.pane?.place;
  if (!place) throw new Error("it is not in a pane of this tmux server, so there is nowhere to type");
  const deadline = performance.now() + timeoutMs;
  return await withLock(`paste-${shortHash(place.socket + place.paneId)}`, async () => {
    const wasIdle = await waitForEmptyBox(claude, place, deadline - performance.now());
    // A leading "!" would run a shell command. A final "\" or ":smil" would change what Enter does.
    const typed = `${pastable(text).trim().replace(/^!/, " !")} `;
    await type(claude, place, typed);
    beforeEnter();
    await submit(claude, place);
    return { wasIdle };
  }, timeoutMs).catch((error) => {
    throw error instanceof LockBusy
      ? new Error("another sender was still using its input box; nothing was typed")
      : error;
  });
}

/** What has the keyboard now, by the process table, the registry and the screen together. */
function look(claude: Claude, place: Place): Focus {
  const processes = readProcesses();
  const screen = readScreen(place);
  if (!screen || !isRunning(claude.process, processes)) throw new Error("Claude has exited");
  const { group, foregroundGroup } = processes.get(claude.process.pid)!;
  if (group !== foregroundGroup) return { kind: "other", name: "another program" };
  if (screen.inMode) return { kind: "other", name: "tmux's copy mode" };
  const focus = readFocus(screen);
  const entry = readRegistry(claude.account, processes).find(({ process }) => isSameProcess(process, claude.process));
  // A dialog that opens over typed text leaves the keyboard with that text.
  if (entry?.status === "waiting" && focus.kind !== "dialog" && focus.kind !== "draft") {
    return { kind: "dialog", name: entry.waitingFor ?? "dialog" };
  }
  if (entry && !entry.status && focus.kind === "empty") return { kind: "other", name: "its start-up screen" };
  return focus.kind === "empty" ? { ...focus, busy: focus.busy || entry?.status === "busy" } : focus;
}

async function waitForEmptyBox(claude: Claude, place: Place, timeoutMs: number): Promise<boolean> {
  const patience = performance.now() + Math.min(PREFER_IDLE_MS, timeoutMs / 2);
  let obstacle = "";
  const check = (): { busy: boolean } | undefined => {
    const focus = look(claude, place);
    if (focus.kind === "draft") obstacle = "its input box holds a draft";
    else if (focus.kind !== "empty") obstacle = `it shows ${focus.kind === "dialog" ? "a " : ""}${focus.name}`;
    // Claude may merge two queued prompts into one.
    else if (focus.queued) obstacle = "it is busy, with a prompt already queued";
    else if (!focus.busy || performance.now() >= patience) return focus;
  };
  const focus = await waitFor(check, timeoutMs, 50);
  if (!focus) throw new Error(`${obstacle}; nothing was typed`);
  return !focus.busy;
}

async function type(claude: Claude, place: Place, text: string): Promise<void> {
  const command = text.match(/^\/\S+\s/)?.[0] ?? "";
  const small = text.match(PIECE)!;
  // A command inside a long paste would not run, so its name always goes first, alone.
  const pieces = !command ? [text] : small.length <= MOST_PIECES ? small : [command, text.slice(command.length)];
  let shown = "";
  for (const [index, piece] of pieces.entries()) {
    writeToPane(place, piece, "paste");
    const before = shown;
    let since = performance.now();
    const check = (): boolean => {
      const focus = look(claude, place);
      if (focus.kind === "dialog") throw new Error(`a ${focus.name} opened; the text may be in its input box, unsent`);
      if (focus.kind !== "draft") return false;
      if (focus.text !== shown) since = performance.now();
      shown = focus.text;
      const settleMs = index === pieces.length - 1 ? SETTLE_MS : 0;
      return (shown !== before || !piece.trim()) && performance.now() - since >= settleMs;
    };
    if (!await waitFor(check, ECHO_TIMEOUT_MS)) {
      throw new Error("the text did not show in its input box; it was not submitted");
    }
  }
  const letters = (words: string): string => words.normalize("NFKC").replace(/[^\p{L}\p{N}]/gu, "");
  // A command's name may be followed by a hint about its arguments.
  const parts = command ? [] : shown.split(/\[(?:Pasted|\.\.\.Truncated) text[^\]]*\]/);
  if (parts.some((part) => !letters(text).includes(letters(part)))) {
    throw new Error("someone typed at the same moment; the text is in its input box, unsent");
  }
}

/** One Enter, and another only while the same text is still in the box: in a dialog, Enter would approve. */
async function submit(claude: Claude, place: Place): Promise<void> {
  const draft = (): string | undefined => {
    const focus = isRunning(claude.process) ? look(claude, place) : undefined;
    return focus?.kind === "draft" ? focus.text : undefined;
  };
  const typed = draft();
  for (let tries = 0; typed !== undefined && tries < 2; tries++) {
    writeToPane(place, "\r", "keys");
    if (await waitFor(() => draft() !== typed, ECHO_TIMEOUT_MS / 2)) return;
  }
  throw new Error("it did not take the text, which may still be in its input box");
}

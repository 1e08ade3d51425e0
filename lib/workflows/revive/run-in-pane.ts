/** Gets a script running in the right pane: a new one, a dead one, or an idle shell's. */
import { basename } from "node:path";
import { listPanes, listPanesFor, makePane, respawnPane, setLayout } from "../../adapters/tmux/panes.ts";
import { lastKeyAt, readScreen, takesInput, writeToPane } from "../../adapters/tmux/screens.ts";
import { isFromRace } from "../../adapters/tmux/tmux.ts";
import { withLock } from "../../basics/lock.ts";
import { readProcesses } from "../../basics/processes.ts";
import { waitFor } from "../../basics/wait.ts";
import { floatingPanes, layoutPanes } from "../../rules/layout.ts";
import type { Pane, Place } from "../../rules/model.ts";
import { type Destination, type NewShells, planMove } from "../../rules/placement.ts";
import { quoteShell } from "../../rules/quote.ts";
import type { Screen } from "../../rules/screen.ts";
import { mayBePrompt, readShellPrompt, type ShellPrompt, showsCommand } from "../../rules/shell-prompt.ts";

const SHELL = /^-?(sh|bash|dash|zsh|fish|ksh|mksh)$/;
const REDRAWS_AT_CTRL_L = ["bash", "zsh", "fish"];
const PROMPT_WAIT_MS = 1000;
const ECHO_WAIT_MS = 3000;
const CTRL_C = "\x03";
const LOCK_TIMEOUT_MS = 60_000;

export interface PaneRequest {
  socket: string;
  to: Destination;
  /** The places that other lost conversations will want. */
  reserved: Place[];
  dir: string;
  /** A file for `/bin/sh`. */
  script: string;
  /** The pane's placeholder runs the script when it is sent this line. */
  handOver?: { pane: Pane; line: string };
}

/** Runs the script at the destination, and returns where it runs. */
export async function runInPane(request: PaneRequest): Promise<Place> {
  const { socket, to, handOver } = request;
  if (handOver) {
    writeToPane(handOver.pane.place, handOver.line, "keys");
    return handOver.pane.place;
  }
  if (to.newShells) await waitForNewShell(socket, to, to.newShells);
  // A session whose Claude has just exited can close, and its server with it, between our look and our move.
  const retryWith = (maxFillers: number) => (error: unknown): Promise<Place> => {
    if (!isFromRace(error)) throw error;
    return findPaneAndRun(request, maxFillers);
  };
  // The last try makes no filler, since a default-command that fails closes each one under our hands.
  const fillers = fillersNeededAtMost(to.place);
  const run = (): Promise<Place> => findPaneAndRun(request, fillers).catch(retryWith(fillers)).catch(retryWith(0));
  return await withLock("panes", run, LOCK_TIMEOUT_MS);
}

/** Without a limit, a tmux hook that renames, moves or closes each new pane would have us make panes for ever. */
function fillersNeededAtMost(place: Place | undefined): number {
  return place ? Math.max(layoutPanes(place.layout).length, place.pane) : 0;
}

async function findPaneAndRun({ socket, to, reserved, dir, script }: PaneRequest, maxFillers: number): Promise<Place> {
  const command = ["/bin/sh", script];
  const busyShells = new Set<string>();
  const isFree = (pane: Pane): boolean => pane.dead || (!busyShells.has(pane.place.paneId) && !!foregroundShell(pane));
  for (let fillers = 0;;) {
    const move = planMove(to, listPanesFor(socket, to), isFree, reserved);
    if (move.kind === "reuse") {
      if (await runInOldPane(move.pane, command, to.newShells)) return move.pane.place;
      busyShells.add(move.pane.place.paneId);
      continue;
    }
    const isFiller = move.filler && fillers++ < maxFillers;
    const { place } = makePane(socket, move, dir, isFiller ? [] : command);
    restoreLayout(place, to.place?.layout ?? "");
    if (!isFiller) return place;
  }
}

/** Runs the script in the pane whose Claude has just ended. False means that something else has the pane by now. */
export async function runWhereClaudeWas({ paneId, socket }: Place, script: string): Promise<boolean> {
  const shells = { paneIds: [paneId], madeAt: Date.now(), readyBy: Date.now() + PROMPT_WAIT_MS };
  const freePane = (): Pane | undefined =>
    listPanes(socket).find((pane) => pane.place.paneId === paneId && (pane.dead || foregroundShell(pane)));
  const pane = await waitFor(freePane, ECHO_WAIT_MS, 50);
  if (!pane) return false;
  if (!pane.dead) await waitFor(() => lookAtShell(pane)?.prompt === "empty", shells.readyBy - Date.now(), 50);
  return await withLock("panes", () => runInOldPane(pane, ["/bin/sh", script], shells), LOCK_TIMEOUT_MS);
}

/** False means that the pane's shell is in use, and nothing was run. */
async function runInOldPane(pane: Pane, command: string[], newShells: NewShells | undefined): Promise<boolean> {
  if (pane.dead) {
    respawnPane(pane.place, command);
    return true;
  }
  if (!takesInput(pane.place)) return false;
  if (!isUntouched(pane, newShells) && !await isAtPrompt(pane)) return false;
  const line = command.map(quoteShell).join(" ");
  // A cancelled line takes a shell out of vi's command mode, so a second try can succeed.
  const isTyped = await typeAtPrompt(pane, line) || (await isAtPrompt(pane) && await typeAtPrompt(pane, line));
  if (!isTyped) return false;
  writeToPane(pane.place, "\r", "keys");
  // Until the shell has read the line, the next start would take the pane for free.
  await waitFor(() => !foregroundShell(pane), PROMPT_WAIT_MS);
  return true;
}

/** False means that the shell did not take the keys as text, and the line has been cancelled. */
async function typeAtPrompt(pane: Pane, line: string): Promise<boolean> {
  const before = readScreen(pane.place);
  if (!before) return false;
  // The space keeps the line out of most shells' history. In vi's command mode, where letters act, it does nothing.
  const takesText = await typeUntil(pane, " ", ({ cursorX }) => cursorX !== before.cursorX);
  if (takesText && await typeUntil(pane, line, (screen) => showsCommand(screen, line))) return true;
  if (foregroundShell(pane)) writeToPane(pane.place, CTRL_C, "keys");
  return false;
}

/** Types the keys, and returns whether the screen came to show their effect. */
async function typeUntil({ place }: Pane, keys: string, hasEffect: (screen: Screen) => boolean): Promise<boolean> {
  writeToPane(place, keys, "keys");
  const check = (): boolean => {
    const screen = readScreen(place);
    return !!screen && hasEffect(screen);
  };
  return !!await waitFor(check, ECHO_WAIT_MS, 10);
}

/** Gives a window its old layout, once it has as many panes as it had. tmux cannot while one of them floats. */
function restoreLayout(place: Place, oldLayout: string): void {
  if (floatingPanes(place.layout).length) return;
  const oldCount = layoutPanes(oldLayout).length;
  if (oldCount > 1 && oldCount === layoutPanes(place.layout).length) setLayout(place, oldLayout);
}

/** Waits until the destination shows a prompt, if it is one of the new panes. */
async function waitForNewShell(socket: string, to: Destination, { paneIds, readyBy }: NewShells): Promise<void> {
  const move = planMove(to, listPanes(socket), ({ place }) => paneIds.includes(place.paneId), []);
  if (move.kind !== "reuse") return;
  await waitFor(() => lookAtShell(move.pane)?.prompt === "empty", readyBy - Date.now(), 100);
}

/** Once the wait is over, a new shell that nobody has typed in will do, whatever the shape of its prompt. */
function isUntouched({ place }: Pane, shells: NewShells | undefined): boolean {
  if (!shells?.paneIds.includes(place.paneId) || Date.now() < shells.readyBy) return false;
  const screen = readScreen(place);
  return !!screen && mayBePrompt(screen) && lastKeyAt(place) <= shells.madeAt;
}

/** The name of the interactive shell that has the pane's keyboard, if a shell has it. */
function foregroundShell(pane: Pane): string | undefined {
  const processes = readProcesses();
  const pid = processes.get(pane.pid)?.foregroundGroup ?? 0;
  const [program = "", ...args] = processes.argv(pid);
  // A shell with a script, or with -c, is running a command and shows no prompt.
  const isInteractive = args.every((arg) => /^(-[^c]+|--.*)$/.test(arg) && arg !== "--command");
  return isInteractive ? basename(program).match(SHELL)?.[1] : undefined;
}

function lookAtShell(pane: Pane): { shell: string; screen: Screen; prompt: ShellPrompt } | undefined {
  const shell = foregroundShell(pane);
  const screen = shell ? readScreen(pane.place) : undefined;
  return shell && screen ? { shell, screen, prompt: readShellPrompt(screen, shell) } : undefined;
}

/** Whether the shell shows a prompt with nothing typed. It waits a little, since the shell may still be drawing. */
async function isAtPrompt(pane: Pane): Promise<boolean> {
  let hasRedrawn = false;
  const check = (): boolean => {
    const seen = lookAtShell(pane);
    if (!seen) return false;
    if (seen.prompt === "empty") return true;
    // A killed Claude leaves its last picture under the prompt. Ctrl-L redraws, and keeps anything that was typed.
    const showsOldPicture = seen.screen.alternate && !seen.screen.inMode;
    if (showsOldPicture && !hasRedrawn && REDRAWS_AT_CTRL_L.includes(seen.shell)) {
      writeToPane(pane.place, "\f", "keys");
      hasRedrawn = true;
    }
    return false;
  };
  return !!await waitFor(check, PROMPT_WAIT_MS, 50);
}

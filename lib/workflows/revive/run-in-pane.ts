/** Gets a command running in the right pane: a new one, a dead one, or an idle shell's. */
import { basename } from "node:path";
import {
  lastKeyAt,
  listPanes,
  makePane,
  readScreen,
  respawnPane,
  setLayout,
  TmuxError,
  writeToPane,
} from "../../adapters/tmux/tmux.ts";
import { withLock } from "../../basics/lock.ts";
import { readProcesses } from "../../basics/processes.ts";
import { waitFor } from "../../basics/wait.ts";
import type { Pane, Place } from "../../rules/model.ts";
import { type Destination, layoutPanes, type NewShells, planMove } from "../../rules/placement.ts";
import { quoteShell } from "../../rules/quote.ts";
import { mayBePrompt, readShellPrompt } from "../../rules/screen.ts";

const SHELL = /^-?(sh|bash|dash|zsh|fish|ksh|mksh)$/;
const CHANGED_MEANWHILE = /can't find|no server|server exited|lost server|duplicate session|index.* in use/;
const PROMPT_WAIT_MS = 1000;

/** Runs a script for `/bin/sh` at the destination, and says where. `reserved` are places that others will want. */
export async function runInPane(
  socket: string,
  to: Destination,
  reserved: Place[],
  dir: string,
  script: string,
): Promise<Place> {
  if (to.newShells) await waitForNewShell(socket, to, to.newShells);
  const attempt = async (): Promise<Place> => {
    const busy = new Set<string>();
    for (;;) {
      const panes = listPanes(socket);
      const isFree = (pane: Pane): boolean => pane.dead || (!busy.has(pane.place.paneId) && !!foregroundShell(pane));
      const move = planMove(to, panes, isFree, reserved);
      if (move.kind !== "reuse") {
        const { place } = makePane(socket, move, dir, move.filler ? [] : ["/bin/sh", script]);
        if (move.filler) continue;
        const old = layoutPanes(to.place?.layout ?? "");
        if (old.length > 1 && old.length === layoutPanes(place.layout).length) setLayout(place, to.place!.layout);
        return place;
      }
      const { place, dead } = move.pane;
      if (dead) respawnPane(place, ["/bin/sh", script]);
      else if (isUntouched(move.pane, to.newShells) || await isAtPrompt(move.pane)) {
        await type(place, script, () => !foregroundShell(move.pane));
      } else {
        busy.add(place.paneId);
        continue;
      }
      return place;
    }
  };
  // A session whose Claude has just exited can close, and its server with it, between our look and our move.
  const retry = (error: unknown): Promise<Place> => {
    if (!(error instanceof TmuxError) || !CHANGED_MEANWHILE.test(error.message)) throw error;
    return attempt();
  };
  return await withLock("panes", () => attempt().catch(retry).catch(retry), 60_000);
}

/** Waits until the destination shows a prompt, if it is one of the new panes. */
async function waitForNewShell(socket: string, to: Destination, { paneIds, readyBy }: NewShells): Promise<void> {
  const move = planMove(to, listPanes(socket), ({ place }) => paneIds.includes(place.paneId), []);
  if (move.kind !== "reuse") return;
  const isReady = (): boolean => {
    const shell = foregroundShell(move.pane);
    const screen = shell ? readScreen(move.pane.place) : undefined;
    return !!screen && readShellPrompt(screen, shell!) === "empty";
  };
  await waitFor(isReady, readyBy - Date.now(), 100);
}

/** Once the wait is over, a new shell that nobody has typed in will do, whatever the shape of its prompt. */
function isUntouched({ place }: Pane, shells: NewShells | undefined): boolean {
  if (!shells?.paneIds.includes(place.paneId) || Date.now() < shells.readyBy) return false;
  const screen = readScreen(place);
  return !!screen && mayBePrompt(screen) && lastKeyAt(place) <= shells.madeAt;
}

/** The name of the interactive shell that has the pane's keyboard, if one has it. */
function foregroundShell(pane: Pane): string | undefined {
  const processes = readProcesses();
  const pid = processes.get(pane.pid)?.foregroundGroup ?? 0;
  const [program = "", ...args] = processes.argv(pid);
  const name = basename(program).match(SHELL)?.[1];
  const isInteractive = args.every((arg) => /^(-[^c]+|--.*)$/.test(arg) && arg !== "--command");
  return isInteractive ? name : undefined;
}

/** Whether the shell shows a prompt with nothing typed. It may still be drawing one. */
async function isAtPrompt(pane: Pane): Promise<boolean> {
  let redrawn = false;
  const check = (): boolean => {
    const shell = foregroundShell(pane);
    const screen = shell ? readScreen(pane.place) : undefined;
    const prompt = screen && readShellPrompt(screen, shell!);
    // A killed Claude leaves its last picture under the prompt. Ctrl-L redraws, and keeps anything typed.
    if (screen?.alternate && !screen.inMode && prompt !== "empty" && !redrawn && /^(bash|zsh|fish)$/.test(shell!)) {
      writeToPane(pane.place, "\f", "keys");
      redrawn = true;
    }
    return prompt === "empty";
  };
  return !!await waitFor(check, PROMPT_WAIT_MS, 50);
}

async function type(place: Place, script: string, isTaken: () => boolean): Promise<void> {
  // The space keeps it out of most shells' history.
  writeToPane(place, ` /bin/sh ${quoteShell(script)}\r`, "keys");
  // Until the shell has read the line, the next start would take it for free.
  await waitFor(isTaken, PROMPT_WAIT_MS);
}

/** tmux's attached clients: what they show, and how to tell them something. */
import process from "node:process";
import { warn } from "../../basics/cli/errors.ts";
import { MINUTE_MS } from "../../rules/duration.ts";
import { quoteTmuxMessage } from "../../rules/quote.ts";
import { isGone, newerOrOlder, tmux, TmuxError, unlessNoServer } from "./tmux.ts";

export interface Client {
  name: string;
  tty: string;
  /** The pane that has its keyboard. */
  paneId: string;
  /** When a key was last pressed in it, to the second. */
  activeAt: number;
  /** False only if its terminal has said that it is in the background, which takes `focus-events`. */
  focused: boolean;
  /** A program reads it, as in iTerm2's own tmux mode, so nothing may be written to its tty. */
  controlMode: boolean;
  /** Its `TERM`, and what the terminal calls itself. */
  terminal: string;
}

/** A user who has pressed no key for this long has walked away. */
const AWAY_MS = 5 * MINUTE_MS;

const FORMAT = ("client_name client_tty pane_id client_activity focus-events client_flags client_termname " +
  "client_termtype").split(" ").map((name) => `#{${name}}`).join("|");

/** The clients of the current server, the most recently used first. */
export function listClients(): Client[] {
  return unlessNoServer(() => tmux(undefined, [["list-clients", "-F", FORMAT]]).split("\n").filter(Boolean))
    .map((line) => {
      const [name, tty, paneId, activity, focusEvents, flags, ...terminal] = line.split("|");
      return {
        name,
        tty,
        paneId,
        activeAt: Number(activity) * 1000,
        focused: /^(0|off)$/.test(focusEvents) || flags.includes("focused"),
        controlMode: flags.includes("control-mode"),
        terminal: terminal.join(" "),
      };
    }).sort((a, b) => b.activeAt - a.activeAt);
}

/** Whether a user is at one of the clients, and has that pane in front of them. */
export function isLookedAt(pane: string | null, clients: Client[]): boolean {
  return clients.some(({ paneId, focused, activeAt }) => paneId === pane && focused && Date.now() - activeAt < AWAY_MS);
}

/** The client of the person who ran this command: the one that shows our pane, or else the latest used. */
export function ownClient(): Client | undefined {
  const clients = listClients();
  return clients.find(({ paneId }) => paneId === process.env.TMUX_PANE) ?? clients[0];
}

/** Shows a line in that client's status bar, or else the current one's. tmux stops redrawing the client meanwhile. */
export function showMessage(text: string, client?: string): void {
  const show = (flags: string[], fromPane?: string): void => {
    tmux(undefined, [["display-message", ...flags, "-d", "2500", quoteTmuxMessage(text)]], { fromPane });
  };
  // In tmux 3.2, -c takes no value. A message from a pane goes to the latest client of that pane's session.
  const showFromItsPane = (): void => {
    const paneId = listClients().find(({ name }) => name === client)?.paneId;
    if (paneId) show([], paneId);
  };
  try {
    if (client) newerOrOlder(() => show(["-c", client]), showFromItsPane);
    else show([]);
  } catch (error) {
    if (!(error instanceof TmuxError)) throw error;
    // With no such client there is nobody to tell. Any other refusal must not stop an alert's other channels.
    if (!isGone(error)) warn(error.message);
  }
}

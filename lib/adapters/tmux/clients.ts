/** tmux's attached clients: what they show, and how to tell them something. */
import process from "node:process";
import { quoteTmuxMessage } from "../../rules/quote.ts";
import { tmux, TmuxError, unlessNoServer } from "./tmux.ts";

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

/** The client of the person who ran this command: the one that shows our pane, or else the latest used. */
export function ownClient(): Client | undefined {
  const clients = listClients();
  return clients.find(({ paneId }) => paneId === process.env.TMUX_PANE) ?? clients[0];
}

/** Shows a line in that client's status bar, or else the current one's. tmux stops redrawing the client meanwhile. */
export function showMessage(text: string, client?: string): void {
  try {
    tmux(undefined, [["display-message", ...client ? ["-c", client] : [], "-d", "2500", quoteTmuxMessage(text)]]);
  } catch (error) {
    // With no such client there is nobody to tell.
    if (!(error instanceof TmuxError)) throw error;
  }
}

/** Has a tmux server run a command later. The server is the only process that waits, and its end drops the timer. */
import type { Place } from "../../rules/model.ts";
import { quoteShell, quoteTmuxFormat } from "../../rules/quote.ts";
import { tryTmux } from "./tmux.ts";

/** Runs the command in that many seconds. Any output or failure of the command would show in the user's pane. */
export function runLater(place: Place, seconds: number, argv: string[]): void {
  const command = `${argv.map(quoteShell).join(" ")} >/dev/null 2>&1 || true`;
  tryTmux(place, [["run-shell", "-b", "-d", `${seconds}`, quoteTmuxFormat(command)]]);
}

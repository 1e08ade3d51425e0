/** Names the tmux option that ends a new session because no client is attached. */
import { pauseBlocking } from "../../basics/wait.ts";
import type { Place } from "../../rules/model.ts";
import { tryTmux } from "./tmux.ts";

/** A session can be exempt from the second only. */
const ENDING_OPTIONS = ["exit-unattached", "destroy-unattached"];
const HAS_CLIENT = "has-client";
/** A server that is set to exit stays while anything still calls it, and for good if a client then attaches. */
const SERVER_EXIT_MS = 3000;
const LOOK_EVERY_MS = 100;

/** The commands that print what the functions here take as `printed`. */
export const PRINT_ENDING_OPTIONS = [
  ["display-message", "-p", [...ENDING_OPTIONS, "exit-empty"].map((option) => `${option}=#{${option}}`).join(" ")],
  ["list-clients", "-F", HAS_CLIENT],
];

function isOn(option: string, printed: string): boolean {
  return new RegExp(`${option}=(1|on|keep)`).test(printed);
}

/** Whether the server exits as soon as nothing calls it. */
export function isSetToExit(printed: string): boolean {
  return isOn("exit-unattached", printed) && isOn("exit-empty", printed) && !printed.includes(HAS_CLIENT);
}

/** Throws if an option ends the session that has just been made. */
export function requireLasting(place: Place, printed: string): void {
  const option = ENDING_OPTIONS.find((option) => isOn(option, printed));
  if (!option) return;
  const deadline = performance.now() + (isSetToExit(printed) ? SERVER_EXIT_MS : 0);
  while (tryTmux(place, [["has-session", "-t", place.sessionId]]) !== undefined) {
    if (performance.now() >= deadline) return;
    pauseBlocking(LOOK_EVERY_MS);
  }
  throw new Error(`tmux ended the new session, because ${option} is on (in your tmux.conf: set -g ${option} off)`);
}

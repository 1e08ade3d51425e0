/** How errors and warnings reach the user. */
import { pastable } from "../../rules/quote.ts";

/** The command was called wrongly. The script exits 2. */
export class UsageError extends Error {}

let scriptName = "claude-tmux-kit";
let writeWarning = (message: string): void => console.error("%s", `${scriptName}: ${message}`);

/** Sets the name that begins each warning. */
export function setScriptName(name: string): void {
  scriptName = name;
}

/** The name of the script that is running. */
export function runningScript(): string {
  return scriptName;
}

/** The text of whatever was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Tells the user something on stderr. */
export function warn(message: string): void {
  writeWarning(pastable(message));
}

/** Sends warnings elsewhere, for a program whose stderr nobody reads. */
export function redirectWarnings(write: (message: string) => void): void {
  writeWarning = write;
}

/** The words with which Claude Code's registry says what a Claude is waiting for. */

/** The wait for a permission dialog. */
export const PERMISSION_WAIT = "permission prompt";

/** The wait for an answer, which is also assumed when the registry names no wait. */
export const INPUT_WAIT = "input";

/** Whether the user opened the dialog, as with `/model`. */
export function isUsersOwnDialog(waitingFor: string | null): boolean {
  return waitingFor === "dialog open";
}

/** Whether a tool call can cause this wait, in which case the transcript says what is being asked. */
export function isWaitForTool(waitingFor: string): boolean {
  return /^(permission|input|dialog$)/.test(waitingFor);
}

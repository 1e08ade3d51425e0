/** The keeper's notices. Nobody reads a timer's output, so they also go to the user's own command. */
import { basename, dirname } from "node:path";
import { warn } from "../../lib/basics/cli/errors.ts";
import { findProgram, runDetached } from "../../lib/basics/programs.ts";
import { keeperNotifyCommand } from "./variables.ts";

/** Prints a warning, and runs `KEEP_NOTIFY_CMD` with the message as its last argument. */
export function sendKeeperNotice(message: string): void {
  warn(message);
  const command = keeperNotifyCommand();
  if (!command) return;
  // A program's path may contain spaces, at which a shell would split it.
  const program = command.includes("/") ? findProgram(basename(command), dirname(command)) : undefined;
  if (program) runDetached([program, message]);
  else runDetached(["/bin/sh", "-c", `${command} "$1"`, "sh", message]);
}

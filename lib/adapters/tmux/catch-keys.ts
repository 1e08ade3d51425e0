/** Takes the keys that are sent to a pane, so that the pane's program does not get them. */
import { closeSync, constants, openSync } from "node:fs";
import process from "node:process";
import { childProcess } from "../../basics/programs.ts";
import type { Place } from "../../rules/model.ts";
import { tmux } from "./tmux.ts";

/** Stops taking keys, and gives those that were taken. Every call gives the same keys. */
export type ReleaseKeys = () => Promise<string>;

/** It copies the terminal, which it gets as stderr, until its stdin closes. So it also ends if we are killed. */
const READER = 'exec 3<&2 2>/dev/null; /bin/cat -u <&3 & trap "kill $!; exit" HUP INT TERM; read -r _; kill $!';

/** A terminal gives its input to a reader that is blocked on it before one that polls, as Claude Code does. */
export function catchKeys({ socket, paneId }: Place): ReleaseKeys {
  const path = tmux(socket, [["display-message", "-p", "-t", paneId, "#{pane_tty}"]]).trim();
  const terminal = openSync(path, constants.O_RDONLY | constants.O_NOCTTY);
  const reader = childProcess().spawn("/bin/sh", ["-c", READER], { stdio: ["pipe", "pipe", terminal] });
  closeSync(terminal);
  const { text: readAll } = process.getBuiltinModule("node:stream/consumers");
  const keys = reader.stdout ? readAll(reader.stdout) : Promise.resolve("");
  return () => {
    reader.stdin?.destroy();
    return keys;
  };
}

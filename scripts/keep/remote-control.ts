/** Switches Remote Control on or off in a kept conversation's launch options. */
import { withoutOptions } from "../../lib/rules/claude-args.ts";
import { type KeptRow, keptTitle } from "./list-format.ts";

/** The option that switches Remote Control on, under the row's title. */
export function remoteControlOption(row: KeptRow): string {
  return `--remote-control=${keptTitle(row)}`;
}

/** The options, with Remote Control on or off as the row says. A Remote Control name that the user chose is kept. */
export function withRemoteControl(options: string[], row: KeptRow): string[] {
  const others = withoutOptions(options, "--remote-control", "--rc");
  if (!row.remoteControl) return others;
  const isOnAlready = others.length < options.length;
  return isOnAlready ? options : [...options, remoteControlOption(row)];
}

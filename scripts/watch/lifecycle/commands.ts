/** The flags of `sleep`, `wake`, `restart` and `close`, and the hosts that their names can lead to. */
import { relay, splitHost } from "../../../lib/adapters/ssh.ts";
import { formatFlags, parseTimeoutMs } from "../../../lib/basics/cli/arguments.ts";
import { UsageError } from "../../../lib/basics/cli/errors.ts";
import { type Config, readConfigOrDefaults } from "../../../lib/basics/config.ts";
import { parseDurationMs } from "../../../lib/rules/duration.ts";
import { closeSelected } from "./close.ts";
import { restartSelected } from "./restart.ts";
import { sleepSelected, wakeSelected } from "./sleep.ts";

export type LifecycleCommand = "sleep" | "wake" | "restart" | "close";

type LifecycleFlags = {
  all?: boolean;
  "dry-run"?: boolean;
  idle?: string;
  outdated?: boolean;
  "when-idle"?: boolean;
  timeout?: string;
  force?: boolean;
};

/** Runs one of the four commands, and returns the exit status. */
export async function runLifecycle(command: LifecycleCommand, words: string[], flags: LifecycleFlags): Promise<number> {
  const choosesByItself = flags.all || flags.idle !== undefined || flags.outdated;
  if (words.length ? flags.all : !choosesByItself) throw new UsageError(`"${command}" takes names, or --all`);
  if (words.includes("")) throw new UsageError("A name is empty");
  if (flags.timeout !== undefined && !flags["when-idle"]) throw new UsageError("--timeout goes with --when-idle");
  const config = await readConfigOrDefaults();
  const names = words.filter((word) => !splitHost(word, config));
  const statuses = names.length || !words.length ? [await runHere(command, names, flags, config)] : [];
  for (const remote of words.flatMap((word) => splitHost(word, config) ?? [])) {
    statuses.push(await relay(remote.host, ["claude-tmux", command, remote.name, ...formatFlags(flags)]));
  }
  return Math.max(...statuses);
}

function runHere(command: LifecycleCommand, names: string[], flags: LifecycleFlags, config: Config): Promise<number> {
  const selection = { names, dryRun: flags["dry-run"] };
  switch (command) {
    case "sleep":
      return sleepSelected({ ...selection, minIdleMs: parseIdleMs(flags.idle) }, config);
    case "wake":
      return wakeSelected(selection, config);
    case "restart": {
      const waitMs = flags["when-idle"] ? parseTimeoutMs(flags.timeout, Infinity) : 0;
      return restartSelected({ ...selection, outdated: flags.outdated, waitMs }, config);
    }
    case "close":
      return closeSelected({ ...selection, force: flags.force }, config);
  }
}

/** A bare number is refused, since seconds in place of the hours that were meant would put everything to sleep. */
function parseIdleMs(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const idleMs = text === "0" ? 0 : parseDurationMs(text);
  if (idleMs === undefined) throw new UsageError(`--idle takes a duration such as 2h, not "${text}"`);
  return idleMs;
}

/** The arguments of a running Claude, as far as the system shows them. */
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Processes } from "../../basics/processes.ts";
import { claudeArguments, parseCommandLine } from "../../rules/claude-args.ts";
import { readJoinedArguments, type SeenArguments } from "../../rules/joined-args.ts";

type Arguments = Pick<Processes, "argv" | "losesBounds">;

/** What helps with the bounds that `ps` loses: Claude's directory, and the options in its conversation's record. */
export interface Context {
  dir?: string;
  known?: string[];
}

/** The words after `claude`, if the process is Claude Code. Without a `dir`, the disk is not read. */
export function readArguments(
  pid: number,
  processes: Arguments,
  { dir, known = [] }: Context = {},
): SeenArguments | undefined {
  const args = claudeArguments(processes.argv(pid));
  if (!args) return undefined;
  if (!processes.losesBounds) return { args, unread: [], mayBeBatch: false };
  // The disk is read only for a Claude that is new to its record. That Claude has just read the same paths.
  const exists = (path: string): boolean => !!dir && existsSync(resolve(dir, path));
  return readJoinedArguments(args, { known, exists });
}

/** Whether the arguments prove that nobody talks to this Claude. For one that the registry or a hook calls interactive. */
export function isKnownBatch(pid: number, processes: Arguments): boolean {
  return !parseCommandLine(readArguments(pid, processes)?.args ?? []).interactive;
}

/** Whether the arguments alone show a Claude that a person talks to, or one that may hold a conversation by its id. */
export function looksInteractive(pid: number, processes: Arguments): boolean {
  const seen = readArguments(pid, processes);
  if (!seen) return false;
  const { interactive, id } = parseCommandLine(seen.args);
  return interactive && (!seen.mayBeBatch || !!id);
}

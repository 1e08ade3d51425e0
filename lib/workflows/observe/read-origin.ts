/** Reads from a running Claude how it was started. */
import { dirname, isAbsolute } from "node:path";
import { readArguments } from "../../adapters/claude/arguments.ts";
import {
  ADDED_FOR_HOOKS,
  carriedVariables,
  HIDDEN_FROM_HOOKS,
  namesSetBySettings,
  recordableVariables,
} from "../../adapters/claude/variables.ts";
import { readGivenStart } from "../../adapters/store/starts.ts";
import { confinementOf } from "../../basics/confinement.ts";
import { realPath } from "../../basics/files.ts";
import { type Processes, readProcLink } from "../../basics/processes.ts";
import { type Environment, findProgram, joinPaths } from "../../basics/programs.ts";
import { variablesShownByPs } from "../../basics/ps.ts";
import { claudeArguments } from "../../rules/claude-args.ts";
import { type Conversation, isSameProcess, type ProcessId } from "../../rules/model.ts";
import type { SeenOrigin, Sighting } from "../../rules/record-changes.ts";
import { type Values, variablesWhere } from "../../rules/variables.ts";

/**
 * What a sighting of that process can add to its record.
 * `hookEnv` is the environment of one of that Claude's hooks, for a system that does not show a process's own.
 */
export function readStart(
  process: ProcessId,
  before: Conversation | undefined,
  where: Pick<Conversation, "account" | "dir">,
  processes: Processes,
  hookEnv?: Environment,
): Pick<Sighting, "args" | "unreadOptions" | "origin"> {
  const { pid } = process;
  const isNew = !isSameProcess(before?.process, process);
  const addsVariables = !before?.variables && !!(hookEnv ?? processes.environment(pid));
  if (!isNew && !addsVariables) return {};
  const { args = [], unread } = readArguments(pid, processes, { dir: where.dir, known: before?.options }) ?? {};
  return { args, unreadOptions: unread, origin: readOrigin(pid, { ...where, options: args }, processes, hookEnv) };
}

function readOrigin(
  pid: number,
  conversation: Pick<Conversation, "account" | "dir" | "options">,
  processes: Processes,
  hookEnv: Environment | undefined,
): SeenOrigin {
  const argv = processes.argv(pid);
  const env = processes.environment(pid) ?? (hookEnv && startingVariables(pid, hookEnv, conversation));
  return {
    given: readGivenStart(env),
    envPath: withLastingDirectory(env?.PATH ?? hookEnv?.PATH),
    variables: env && recordableVariables(carriedVariables(env)),
    program: programOf(pid, argv),
    confinedBy: confinementOf(pid, processes),
  };
}

/** A hook's environment has what Claude and its settings add, and lacks some keys. */
function startingVariables(
  pid: number,
  hookEnv: Environment,
  conversation: Pick<Conversation, "account" | "dir" | "options">,
): Values {
  const shown = variablesShownByPs(pid);
  const hidden = variablesWhere(shown, (name) => HIDDEN_FROM_HOOKS.test(name));
  const added = [...namesSetBySettings(conversation), ...ADDED_FOR_HOOKS.filter((name) => !(name in shown))];
  return variablesWhere({ ...hidden, ...hookEnv }, (name) => !added.includes(name));
}

/** A version manager can put Claude on the `PATH` through a link that a reboot removes, so its target is added. */
function withLastingDirectory(path: string | undefined): string | undefined {
  const program = path && findProgram("claude", joinPaths(path));
  if (!program) return path;
  const dir = dirname(program);
  const lasting = realPath(dir);
  return lasting === dir ? path : joinPaths(...path.split(":").flatMap((one) => one === dir ? [one, lasting] : one));
}

/** The file that runs: the script if an interpreter runs Claude, and else the executable. */
function programOf(pid: number, argv: string[]): string | undefined {
  const isScript = !claudeArguments(argv.slice(0, 1));
  const program = isScript ? argv[1] : [argv[0], readProcLink(pid, "exe")].find((path) => path && isAbsolute(path));
  return program && isAbsolute(program) ? realPath(program) : undefined;
}

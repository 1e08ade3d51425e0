/** Reads from the disk, the settings and tmux what a start's recipe depends on. */
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import process from "node:process";
import { callingClaude } from "../../adapters/claude/caller.ts";
import { findClaude } from "../../adapters/claude/claude.ts";
import {
  carriedVariables,
  hashVariable,
  isClaudesOr,
  namesSetBySettings,
  recordableVariables,
} from "../../adapters/claude/variables.ts";
import { type LaunchSettings, launchSettings } from "../../adapters/store/launch-settings.ts";
import { projectName } from "../../adapters/store/projects.ts";
import type { Config } from "../../basics/config.ts";
import { readBytes } from "../../basics/files.ts";
import { home } from "../../basics/paths.ts";
import { findProgram, joinPaths, searchPath } from "../../basics/programs.ts";
import { type NeededFile, neededFiles } from "../../rules/claude-args.ts";
import type { Conversation, World } from "../../rules/model.ts";
import type { OfferStep, Revival, StartStep } from "../../rules/plan.ts";
import { chooseCommand, planRecipe, type ReadyStep } from "../../rules/recipe.ts";
import { planVariables, type VariableFacts } from "../../rules/start-variables.ts";
import { changedNames, variablesWhere } from "../../rules/variables.ts";
import { passingArguments, wordsAddedByCommand, wordsAddedByScript } from "../../rules/wrappers.ts";
import { findVariables } from "./find-variables.ts";

const MAX_SCRIPT_BYTES = 64 * 1024;
/** What a conversation whose variables are not known gets from the caller. */
const LEGACY_VARIABLES = /^(ANTHROPIC|CLAUDE_CODE)_/;

/** Gives a start its recipe, or turns it into an offer. It throws if the program to run cannot be found. */
export function prepareStart(step: StartStep, world: World, config: Config): ReadyStep | OfferStep {
  const { conversation } = step.revival;
  const dir = conversation.projectDir ?? conversation.dir;
  const settings = launchSettings({ name: projectName({ ...conversation, dir }, config), dir }, config);
  const command = chooseCommand(step.revival, settings.command);
  const variables = planVariables(step.revival, variableFacts(step.revival, world, settings, !!command));
  const named = Object.keys(settings.env);
  const recorded = {
    record: () => conversation.variables,
    caller: () => recordableVariables(variables.env, named),
    seen: () => undefined,
  }[variables.owner]();

  const path = searchPathFor(conversation, settings);
  const runs = wordsThatRun(step.revival, command, path);
  const script = readScript(runs[0]);
  const env = { ...variables.env, HOME: home() };
  const added = [...wordsAddedByCommand(command ?? [], env), ...wordsAddedByScript(script, env)];
  // A command may run Claude among other files than ours.
  const missingFiles = command
    ? []
    : neededFiles(conversation.options).filter((file) => isGone(file, conversation.dir));
  const bySetting = settings.continue && conversation.ended?.how === "lost" ? "setting" : undefined;
  const continues = step.revival.continues ?? bySetting;
  const revival: Revival = { ...step.revival, continues, conversation: { ...conversation, variables: recorded } };
  return planRecipe({ ...step, revival }, { command, runs, path, script, added, missingFiles, variables });
}

function variableFacts(
  { conversation, liveVariables = {} }: Revival,
  world: World,
  settings: LaunchSettings,
  hasCommand: boolean,
): VariableFacts {
  const named = Object.keys(settings.env);
  const own = carriedVariables(process.env, named);
  const configured = variablesWhere(settings.env, (name) => name !== "PATH");
  const caller = { ...own, ...configured };
  // Such a start used to hand all of the caller's variables to the tmux server that it started.
  const legacy = {
    ...world.panes.length ? variablesWhere(own, (name) => LEGACY_VARIABLES.test(name)) : own,
    ...configured,
  };
  const { variables } = conversation;
  if (!variables) return { caller, legacy, hasCommand, changed: [], setBySettings: [] };

  const sources = [variablesWhere(process.env, () => true), configured, liveVariables];
  const recovered = findVariables(conversation, variables, sources);
  const changed = changedNames(variables, caller, { isClaudes: isClaudesOr(named), hash: hashVariable });
  const setBySettings = recovered.lackingSecrets.length ? namesSetBySettings(conversation) : [];
  const isCalledByClaude = callingClaude().isPresent;
  return { caller, legacy, hasCommand, isCalledByClaude, recovered, changed, setBySettings };
}

/** Claude Code's last executable comes last, for a user whose `claude` is an alias. */
function searchPathFor({ envPath, program }: Conversation, { env }: LaunchSettings): string {
  const path = joinPaths(envPath ?? env.PATH, searchPath());
  return program && !findProgram("claude", path) ? joinPaths(path, dirname(program)) : path;
}

function wordsThatRun({ conversation, program }: Revival, command: string[] | undefined, path: string): string[] {
  if (!command) {
    const last = conversation.program && existsSync(conversation.program) ? conversation.program : undefined;
    return [program ?? findProgram("claude", path) ?? last ?? findClaude(path)];
  }
  const [name, ...words] = passingArguments(command);
  const found = name.includes("/") ? resolve(conversation.dir, name) : findProgram(name, path);
  if (found && existsSync(found)) return [found, ...words];
  const wayOut = 'each string of "command" is one word; after a change to it, --anyway takes the new one';
  throw new Error(`Cannot find "${name}", which runs its Claude (${wayOut})`);
}

/** Whether a start's arguments go straight to Claude Code. A command or a script may split them, or give them to a shell. */
export function runsClaudeItself({ revival, recipe }: ReadyStep): boolean {
  return !revival.conversation.command && !readScript(recipe.runs[0]);
}

/** The text of a program if it is a script, and else an empty text. */
export function readScript(program: string): string {
  const text = (length: number): string => new TextDecoder().decode(readBytes(program, 0, length));
  return text(2) === "#!" ? text(MAX_SCRIPT_BYTES) : "";
}

/** A path in /dev/fd, as a shell's `<(…)` gives, ended with the process that had it. */
function isGone({ path }: NeededFile, dir: string): boolean {
  return /^\/(dev|proc\/self)\/fd\//.test(path) || !existsSync(resolve(dir, path));
}

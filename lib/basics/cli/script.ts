/** Runs a script: it answers `--help` and `--version`, turns an error into one line, and sets the exit status. */
import process from "node:process";
import { oneLine } from "../../rules/quote.ts";
import { VERSION } from "../../version.ts";
import { hasCode } from "../files.ts";
import { isTaskCall, runTask } from "../rerun.ts";
import { type CommandArguments, type FlagTypes, parseArguments } from "./arguments.ts";
import { completionsFor } from "./completion.ts";
import { messageOf, setScriptName, UsageError, warn } from "./errors.ts";
import { type Completer, type ExitStatus, runSubcommand, type Subcommands } from "./subcommands.ts";

interface ScriptBasics<F extends FlagTypes> {
  name: string;
  help: string;
  flags: F;
}

/** A script that does one thing. */
interface PlainScript<F extends FlagTypes> extends ScriptBasics<F> {
  /** The words after `--` are Claude's, and arrive in `passedOn`. */
  passesOn?: boolean;
  complete?: Completer;
  main(args: CommandArguments<F>): ExitStatus | Promise<ExitStatus>;
}

interface ScriptWithSubcommands<F extends FlagTypes> extends ScriptBasics<F> {
  subcommands: Subcommands<F>;
}

type Script<F extends FlagTypes> = PlainScript<F> | ScriptWithSubcommands<F>;

/** Runs the script with this process's arguments. */
export async function runScript<const F extends FlagTypes>(script: Script<F>): Promise<void> {
  setScriptName(script.name);
  try {
    process.exitCode = await dispatch(script, process.argv.slice(2)) ?? 0;
  } catch (error) {
    // The reader of our output has gone, as "head" does once it has enough.
    if (hasCode(error, "EPIPE")) return;
    const isUsage = error instanceof UsageError;
    warn(messageOf(error) + (isUsage ? ` (see "${script.name} --help")` : ""));
    process.exitCode = isUsage ? 2 : 1;
  }
}

async function dispatch<F extends FlagTypes>(script: Script<F>, argv: string[]): Promise<ExitStatus> {
  if (isTaskCall(argv)) return await runTask(argv);
  if (argv[0] === "--complete") return printCompletions(await completionsFor(script, argv.slice(1)));
  const args = parseArguments(argv, script);
  if (args.flags.help) return console.log("%s", script.help.trim());
  if (args.flags.version) return console.log(`${script.name} ${VERSION}`);
  return await ("main" in script ? script.main(args) : runSubcommand(script.subcommands, args));
}

/** A shell reads one word from each line, so a word with a control character is left out. */
function printCompletions(words: string[]): void {
  for (const word of words) if (word === oneLine(word)) console.log("%s", word);
}

/** What every command shares: arguments, help, errors, exit codes and tables. */
import process from "node:process";
import { oneLine } from "../../rules/quote.ts";
import { didYouMean } from "../../rules/text.ts";
import { VERSION } from "../../version.ts";
import { hasCode } from "../files.ts";
import { isTaskCall, runTask } from "../rerun.ts";
import { messageOf, setScriptName, UsageError, warn } from "./errors.ts";

type Flags = Record<string, "boolean" | "string">;

/** A parsed command line. `rest` is what follows `--`. */
export interface Arguments<F extends Flags> {
  flags: { [Name in keyof F]?: F[Name] extends "string" ? string : boolean };
  words: string[];
  rest: string[];
}

/** A script's name, help text and long flags. */
export interface Command<F extends Flags> {
  name: string;
  help: string;
  flags: F;
  /** Its subcommands, each with its flags as words. */
  actions?: Record<string, string>;
  /** For a shell's completion: what may follow those words, or be the value of that flag. */
  complete?(words: string[], flag?: string): string[] | false | undefined | Promise<string[] | false | undefined>;
}

/** Runs a script: answers `--help` and `--version`, turns an error into a line, and exits with what `main` returns. */
export async function runScript<const F extends Flags>(
  command: Command<F>,
  main: (args: Arguments<F>) => Promise<number | void>,
): Promise<void> {
  setScriptName(command.name);
  try {
    if (isTaskCall(process.argv.slice(2))) return await runTask(process.argv.slice(2));
    if (process.argv[2] === "--complete") return await printCompletions(command, process.argv.slice(3));
    const args = parse(process.argv.slice(2), command.flags);
    if (args.flags.help) console.log(command.help.trim());
    else if (args.flags.version) console.log(`${command.name} ${VERSION}`);
    else process.exitCode = await main(args) ?? 0;
  } catch (error) {
    if (hasCode(error, "EPIPE")) return;
    const isUsage = error instanceof UsageError;
    warn(messageOf(error) + (isUsage ? ` (see "${command.name} --help")` : ""));
    process.exitCode = isUsage ? 2 : 1;
  }
}

/** Prints what could stand where the last word is being typed. A flag that the help leaves out is not offered. */
async function printCompletions({ flags, help, actions, complete }: Command<Flags>, typed: string[]): Promise<void> {
  const last = typed.pop() ?? "";
  const takesValue = (word = ""): boolean => word.startsWith("--") && flags[word.slice(2)] === "string";
  const words = typed.filter((word, index) => !word.startsWith("-") && !takesValue(typed[index - 1]));
  const own = (actions?.[words[0]]?.split(" ") ?? Object.keys(flags)).filter((flag) =>
    flag && help.includes(`--${flag}`)
  );
  let found: string[];
  if (takesValue(typed.at(-1))) found = await complete?.(words, typed.at(-1)!.slice(2)) || [];
  else if (last.startsWith("-")) found = [...own, "help", "version"].map((flag) => `--${flag}`);
  else if (actions && !words.length) found = Object.keys(actions).filter((name) => help.includes(name));
  else found = await complete?.(words) || [];
  for (const word of found) if (word === oneLine(word)) console.log("%s", word);
}

function parse<F extends Flags>(argv: string[], own: F): Arguments<F> {
  // Loading node:util takes a tenth of the time of a list.
  if (!argv.some((word) => word.startsWith("-"))) return { flags: {}, words: argv, rest: [] };
  const { parseArgs } = process.getBuiltinModule("node:util");
  const types: Flags = { ...own, help: "boolean", version: "boolean" };
  const options = Object.fromEntries(Object.entries(types).map(([name, type]) => [name, { type }]));
  // Text with spaces that starts with a dash, such as "- first item", is no flag: parseArgs sees a stand-in.
  const args = argv.map((word) =>
    word === "-h" ? "--help" : word === "-f" && own.force ? "--force" : /^-[^=]*\s/.test(word) ? "text" : word
  );
  const flags: Record<string, string | boolean> = {};
  const words: string[] = [];
  let rest: string[] = [];
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    if (token.kind === "option-terminator") {
      rest = argv.slice(token.index + 1);
      break;
    } else if (token.kind === "positional") words.push(argv[token.index]);
    else if (!Object.hasOwn(types, token.name)) {
      const known = Object.keys(types).map((name) => `--${name}`);
      throw new UsageError(`Unknown option "${argv[token.index]}"${didYouMean(token.rawName, known)}`);
    } else if (types[token.name] === "boolean") {
      if (token.value !== undefined) throw new UsageError(`${token.rawName} takes no value`);
      flags[token.name] = true;
    } else if (token.inlineValue) flags[token.name] = token.value;
    else if (token.value === undefined || token.value.startsWith("--")) {
      throw new UsageError(`${token.rawName} needs a value`);
    } else flags[token.name] = argv[token.index + 1];
  }
  return { flags, words, rest } as Arguments<F>;
}

/** Checks a subcommand's name, and that it was given only its own flags. `known` has each one's flags, as words. */
export function checkAction<Name extends string>(
  action: string | undefined,
  known: Record<Name, string>,
  flags: object,
): Name {
  const names = Object.keys(known);
  if (!action) throw new UsageError(`Give a command, such as "${names[0]}"`);
  if (!names.includes(action)) throw new UsageError(`Unknown command "${action}"${didYouMean(action, names)}`);
  const stray = Object.keys(flags).find((flag) => !known[action as Name].split(" ").includes(flag));
  if (stray) throw new UsageError(`"${action}" does not take --${stray}`);
  return action as Name;
}

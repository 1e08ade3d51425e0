/** The one table of subcommands: what each takes, and which function runs it. */
import { didYouMean } from "../../rules/text.ts";
import type { CommandArguments, FlagTypes } from "./arguments.ts";
import { UsageError } from "./errors.ts";

/** What `main` or a subcommand returns: an exit status, or nothing for 0. */
export type ExitStatus = number | void;

/** What may stand after `words`, or as the value of `flag`. It serves a shell's completion. */
export type Completer = (words: string[], flag?: string) => string[] | Promise<string[]>;

export interface Subcommand<F extends FlagTypes> {
  /** The script's flags that go with this subcommand. */
  flags?: (keyof F & string)[];
  /** How many words may follow its name. The minimum defaults to 0, and the maximum to the minimum. */
  minWords?: number;
  maxWords?: number;
  /** The words that it needs, for the error when too few are given: "a name and a directory". */
  needs?: string;
  aliases?: string[];
  /** Plumbing that only the kit calls. Completion and hints leave it out, and the help must too. */
  hidden?: boolean;
  complete?: Completer;
  run(args: CommandArguments<F>): ExitStatus | Promise<ExitStatus>;
}

/** Subcommands by name. A group has subcommands of its own, as in `claude-kit service install`. */
export interface Subcommands<F extends FlagTypes> {
  [name: string]: Subcommand<F> | { group: Subcommands<F> };
}

/** The entry with that name or alias. */
export function findSubcommand<F extends FlagTypes>(
  table: Subcommands<F>,
  name: string,
): Subcommands<F>[string] | undefined {
  if (Object.hasOwn(table, name)) return table[name];
  return Object.values(table).find((entry) => "run" in entry && entry.aliases?.includes(name));
}

/** The names that users are told of. */
export function publicNames<F extends FlagTypes>(table: Subcommands<F>): string[] {
  return Object.entries(table).filter(([, entry]) => "group" in entry || !entry.hidden).map(([name]) => name);
}

/** Runs the subcommand that the first word names, once its flags and words have been checked. */
export async function runSubcommand<F extends FlagTypes>(
  table: Subcommands<F>,
  args: CommandArguments<F>,
): Promise<ExitStatus> {
  const [name, ...words] = args.words;
  if (!name) throw new UsageError(`Give a command, such as "${publicNames(table)[0]}"`);
  const entry = findSubcommand(table, name);
  if (!entry) throw new UsageError(`Unknown command "${name}"${didYouMean(name, publicNames(table))}`);
  if ("group" in entry) return await runSubcommand(entry.group, { ...args, words });

  const { flags = [], minWords = 0, maxWords = minWords, needs = "an argument" } = entry;
  const strayFlag = Object.keys(args.flags).find((flag) => !flags.includes(flag));
  if (strayFlag) throw new UsageError(`"${name}" does not take --${strayFlag}`);
  if (words.length < minWords) throw new UsageError(`"${name}" needs ${needs}`);
  if (words.length > maxWords) {
    throw new UsageError(`Too many arguments: "${name}" does not take "${words[maxWords]}"`);
  }
  return await entry.run({ ...args, words });
}

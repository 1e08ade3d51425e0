/** Splits a command line into flags and words. In every script, all that follows `--` is words and never flags. */
import process from "node:process";
import { parseDurationMs, SECOND_MS } from "../../rules/duration.ts";
import { didYouMean } from "../../rules/text.ts";
import { UsageError } from "./errors.ts";

/** A script's long flags, and whether each takes a value. */
export type FlagTypes = Record<string, "boolean" | "string">;

/** The flags that were given. */
export type GivenFlags<F extends FlagTypes> = { [Name in keyof F]?: F[Name] extends "string" ? string : boolean };

/** A parsed command line. */
export interface CommandArguments<F extends FlagTypes> {
  flags: GivenFlags<F>;
  words: string[];
  /** The words after `--`, in a script that passes them on to Claude. In any other script they are in `words`. */
  passedOn: string[];
}

/** Parses the arguments. `--help` and `--version` are always known. */
export function parseArguments<F extends FlagTypes>(
  argv: string[],
  script: { flags: F; passesOn?: boolean },
): CommandArguments<F> {
  // Loading node:util takes a tenth of the time of "claude-tmux list".
  if (!argv.some((word) => word.startsWith("-"))) return { flags: {}, words: argv, passedOn: [] };
  const types: FlagTypes = { ...script.flags, help: "boolean", version: "boolean" };
  const options = Object.fromEntries(Object.entries(types).map(([name, type]) => [name, { type }]));
  const args = argv.map((word) => forParseArgs(word, types));
  const { tokens } = process.getBuiltinModule("node:util").parseArgs({ args, options, strict: false, tokens: true });

  const flags: Record<string, string | boolean> = {};
  const words: string[] = [];
  const passedOn: string[] = [];
  let wordsGoTo = words;
  for (const token of tokens) {
    if (token.kind === "option") flags[token.name] = valueOf(token, argv, types);
    else if (token.kind === "positional") wordsGoTo.push(argv[token.index]);
    else if (script.passesOn) wordsGoTo = passedOn;
  }
  return { flags: flags as GivenFlags<F>, words, passedOn };
}

/** What parseArgs sees in place of a word. */
function forParseArgs(word: string, types: FlagTypes): string {
  if (word === "-h") return "--help";
  if (word === "-f" && types.force) return "--force";
  // Text with spaces that starts with a dash, such as "- first item", is no flag.
  if (/^-[^=]*\s/.test(word)) return "text";
  return word;
}

interface FlagToken {
  index: number;
  name: string;
  rawName: string;
  value?: string;
  inlineValue?: boolean;
}

function valueOf(token: FlagToken, argv: string[], types: FlagTypes): string | boolean {
  const { index, name, rawName, value, inlineValue } = token;
  if (!Object.hasOwn(types, name)) {
    const known = Object.keys(types).map((flag) => `--${flag}`);
    throw new UsageError(`Unknown option "${argv[index]}"${didYouMean(rawName, known)}`);
  }
  if (types[name] === "boolean") {
    if (value !== undefined) throw new UsageError(`${rawName} takes no value`);
    return true;
  }
  if (value !== undefined && inlineValue) return value;
  if (value === undefined || value.startsWith("--")) throw new UsageError(`${rawName} needs a value`);
  return argv[index + 1];
}

/** The flags as words again, to hand to the same script elsewhere. */
export function formatFlags(flags: Record<string, string | boolean | undefined>): string[] {
  return Object.entries(flags).flatMap(([name, value]) => {
    if (typeof value === "string") return [`--${name}=${value}`];
    return value ? [`--${name}`] : [];
  });
}

/** The value of `--timeout`: a duration, or a number of seconds. */
export function parseTimeoutMs(text: string | undefined, defaultSeconds: number): number {
  if (text === undefined) return defaultSeconds * SECOND_MS;
  const timeoutMs = parseDurationMs(text, SECOND_MS);
  if (timeoutMs === undefined) {
    throw new UsageError(`--timeout takes a number of seconds, or a duration such as 5m, not "${text}"`);
  }
  return timeoutMs;
}

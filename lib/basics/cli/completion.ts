/** Answers `--complete`, which the shells' completion scripts call with the words typed so far. */
import type { FlagTypes } from "./arguments.ts";
import { type Completer, findSubcommand, publicNames, type Subcommands } from "./subcommands.ts";

/** What completion needs to know of a script. */
export interface Completable<F extends FlagTypes> {
  help: string;
  flags: F;
  subcommands?: Subcommands<F>;
  complete?: Completer;
}

/** What could stand where the last word is being typed. A flag that the help leaves out is not offered. */
export async function completionsFor<F extends FlagTypes>(script: Completable<F>, typed: string[]): Promise<string[]> {
  const finished = typed.slice(0, -1);
  const takesValue = (word = ""): boolean => word.startsWith("--") && script.flags[word.slice(2)] === "string";
  const words = finished.filter((word, index) => !word.startsWith("-") && !takesValue(finished[index - 1]));
  const scope = scopeAfter(words, script);

  const previous = finished.at(-1);
  if (previous && takesValue(previous)) return await scope.complete?.(scope.words, previous.slice(2)) ?? [];
  if (typed.at(-1)?.startsWith("-")) {
    const documented = scope.flags.filter((flag) => script.help.includes(`--${flag}`));
    return [...documented, "help", "version"].map((flag) => `--${flag}`);
  }
  return await scope.complete?.(scope.words) ?? [];
}

/** The flags and the completer that apply, and the words that follow the subcommand's name. */
interface Scope {
  flags: string[];
  words: string[];
  complete?: Completer;
}

function scopeAfter<F extends FlagTypes>(words: string[], script: Completable<F>): Scope {
  if (script.subcommands) return scopeIn(script.subcommands, words);
  return { flags: Object.keys(script.flags), words, complete: script.complete };
}

function scopeIn<F extends FlagTypes>(table: Subcommands<F>, [name, ...words]: string[]): Scope {
  if (name === undefined) {
    return { flags: flagsIn(table), words, complete: (_, flag) => flag ? [] : publicNames(table) };
  }
  const entry = findSubcommand(table, name);
  if (!entry) return { flags: flagsIn(table), words };
  if ("group" in entry) return scopeIn(entry.group, words);
  return { flags: entry.flags ?? [], words, complete: entry.complete };
}

function flagsIn<F extends FlagTypes>(table: Subcommands<F>): string[] {
  const all = Object.values(table).flatMap((entry) => "group" in entry ? flagsIn(entry.group) : entry.flags ?? []);
  return [...new Set(all)];
}

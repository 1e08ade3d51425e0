/** Reads which options a wrapper around Claude adds by itself, so that a start does not give them a second time. */
import { claudeArguments } from "./claude-args.ts";
import { splitShell } from "./quote.ts";
import type { Values } from "./variables.ts";

/** How sh and fish pass their arguments on. */
const PASSES_ARGUMENTS = /"?\$(@|\{@\}|\*|argv\b)"?/;
const MARK = "\0";
const SHELL = /(^|\/)(sh|bash|zsh|dash|ksh|fish)$/;
const TAKES_SCRIPT = /^(-[a-z]*c[il]*|--command)$/;
/** The text between two of a script's separators. The "&" of a redirection is no separator. */
const SIMPLE_COMMAND = /(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[<>]&|&>|[^;&|\n])+/gs;

/** The words that a shell script puts beside its arguments. A script that passes them on in several places has none. */
export function wordsAddedByScript(script: string, env: Values): string[] {
  const lines = script.replace(/\\\r?\n/g, " ").split("\n").filter((line) => !/^\s*#/.test(line));
  const passing = lines.filter((line) => PASSES_ARGUMENTS.test(line));
  if (passing.length !== 1) return [];
  const expanded = passing[0].replace(PASSES_ARGUMENTS, MARK)
    .replace(/\$\{?(\w+)\}?/g, (whole, name) => env[name] ?? whole)
    .replace(/(?<=\s)~(?=\/)/g, () => env.HOME ?? "~");
  const commands = expanded.split(/[;&|]/);
  return wordsAfterClaude(splitShell(commands.find((command) => command.includes(MARK)) ?? ""))
    .filter((word) => word !== MARK);
}

/** The words that follow Claude's program or, if no word names Claude, those from the first option on. */
function wordsAfterClaude(words: string[]): string[] {
  const programAt = words.findIndex(namesClaude);
  if (programAt >= 0) return words.slice(programAt + 1);
  const optionAt = words.findIndex((word) => word.startsWith("--"));
  return optionAt < 0 ? [] : words.slice(optionAt);
}

/** The words that a `command` setting gives to Claude, directly or in the script of a shell. */
export function wordsAddedByCommand(command: string[], env: Values): string[] {
  const programAt = command.findLastIndex(namesClaude);
  const inScripts = passingArguments(command).flatMap((word) => wordsAddedByScript(word, env));
  return [...programAt < 0 ? [] : command.slice(programAt + 1), ...inScripts];
}

/** Whether the command runs a shell, which may have an alias or a function named `claude`. */
export function runsShell(command: string[]): boolean {
  return command.some((word) => SHELL.test(word));
}

/** The command, changed where need be so that the words after it reach Claude. */
export function passingArguments(command: string[]): string[] {
  const shellAt = command.findIndex((word) => SHELL.test(word));
  const scriptAt = command.findIndex((word, index) => shellAt >= 0 && index > shellAt && TAKES_SCRIPT.test(word)) + 1;
  if (scriptAt === 0 || scriptAt !== command.length - 1) return command;
  const isFish = command[shellAt].endsWith("fish");
  const script = command[scriptAt];
  const passing = PASSES_ARGUMENTS.test(script) ? script : withWordForClaude(script, isFish ? "$argv" : '"$@"');
  // sh takes the first word after its script for the script's own name, and fish would take options for its own.
  return [...command.slice(0, scriptAt), passing, isFish ? "--" : "claude"];
}

/** Adds a word to the last of the script's commands that names Claude, or else to its last command. */
function withWordForClaude(script: string, word: string): string {
  const commands = [...script.matchAll(SIMPLE_COMMAND)].filter(([text]) => text.trim());
  const runsClaude = ([text]: RegExpExecArray): boolean => {
    const words = splitShell(text);
    return words[0] !== "cd" && words.some(namesClaude);
  };
  const chosen = commands.findLast(runsClaude) ?? commands.at(-1);
  const end = chosen ? chosen.index + chosen[0].trimEnd().length : script.length;
  return `${script.slice(0, end)} ${word}${script.slice(end)}`;
}

function namesClaude(word: string): boolean {
  return !!claudeArguments([word]);
}

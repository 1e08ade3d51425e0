/** A prompt on Claude Code's command line, which Claude submits by itself, whatever its keys and its screen are like. */
import { pastable } from "../../rules/quote.ts";
import { slashCommandIn } from "./input-box.ts";

/** Linux takes 128 KB in one argument, and a character can be several bytes. */
const MAX_PROMPT_CHARS = 16_000;

/** The words that end a command line with the prompt; `undefined` if the prompt is too long for one. */
export function promptArguments(prompt: string): string[] | undefined {
  const text = pastable(prompt).trim();
  if (text.length > MAX_PROMPT_CHARS) return undefined;
  // Even after "--", Claude Code takes a word such as "update" for a subcommand. With a space, no word is one.
  return ["--", slashCommandIn(text) ? text : ` ${text}`];
}

/** Whether a command line ends with that prompt. `ps` loses the bounds of words, so white space does not count. */
export function endsWithPrompt(argv: string[], prompt: string): boolean {
  const squeeze = (words: string[]): string => words.join("").replace(/\s/g, "");
  const words = promptArguments(prompt);
  return !!words && argv.includes("--") && squeeze(argv.slice(argv.indexOf("--"))) === squeeze(words);
}

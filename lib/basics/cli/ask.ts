/** Questions for a person at a terminal. Ctrl-C exits with 130. */
import { readSync, writeSync } from "node:fs";
import process from "node:process";
import { oneLine } from "../../rules/quote.ts";

/** Whether there is a person to ask. */
export function hasTerminal(): boolean {
  const { isatty } = process.getBuiltinModule("node:tty");
  return isatty(0) && isatty(2);
}

/** Asks for a line. The end of input gives `undefined`. */
export function ask(question: string): string | undefined {
  const line = new Uint8Array(4096);
  writeSync(2, `${oneLine(question)} `);
  const length = readSync(0, line);
  return length ? new TextDecoder().decode(line.subarray(0, length)).trim() : undefined;
}

/** Asks for a yes or no. Enter alone gives the default, and the end of input is a no. */
export function confirm(question: string, byDefault: "yes" | "no"): boolean {
  for (;;) {
    const answer = ask(`${question} ${byDefault === "yes" ? "[Y/n]" : "[y/N]"}`);
    if (answer === undefined) return false;
    const word = answer.toLowerCase() || byDefault;
    if (["y", "yes"].includes(word)) return true;
    if (["n", "no"].includes(word)) return false;
  }
}

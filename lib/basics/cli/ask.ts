/** Questions for a person at a terminal. Ctrl-C exits with 130. */
import { readSync, writeSync } from "node:fs";
import { oneLine } from "../../rules/quote.ts";

/** Asks for a line. The end of input gives `undefined`. */
export function ask(question: string): string | undefined {
  const line = new Uint8Array(4096);
  writeSync(2, `${oneLine(question)} `);
  const length = readSync(0, line);
  return length ? new TextDecoder().decode(line.subarray(0, length)).trim() : undefined;
}

/** Asks for a yes or no, as a line. The end of input is a no. */
export function confirm(question: string, byDefault: boolean): boolean {
  for (;;) {
    const answer = ask(`${question} ${byDefault ? "[Y/n]" : "[y/N]"}`);
    if (!answer) return answer !== undefined && byDefault;
    if (/^(y|yes|n|no)$/i.test(answer)) return /^y/i.test(answer);
  }
}

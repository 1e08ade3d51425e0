/** Questions for a person at a terminal. Ctrl-C exits with 130. */
import { readSync, writeSync } from "node:fs";
import { oneLine } from "./quote.ts";

/** Asks for a yes or no, as a line. The end of input is a no. */
export function confirm(question: string, byDefault: boolean): boolean {
  const line = new Uint8Array(1024);
  for (;;) {
    writeSync(2, `${oneLine(question)} ${byDefault ? "[Y/n]" : "[y/N]"} `);
    const length = readSync(0, line);
    const answer = new TextDecoder().decode(line.subarray(0, length)).trim();
    if (!answer) return length > 0 && byDefault;
    if (/^(y|yes|n|no)$/i.test(answer)) return /^y/i.test(answer);
  }
}

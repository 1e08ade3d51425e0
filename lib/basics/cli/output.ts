/** Prints results on stdout. `console.log` would read a "%" in users' text as a format, so all text goes through here. */
import { oneLine } from "../../rules/quote.ts";

/** Prints text as it is. */
export function printText(text: string): void {
  console.log("%s", text);
}

/** Prints text as one line in which no terminal escape survives. */
export function printLine(text: string): void {
  printText(oneLine(text));
}

/** Prints the result of a `--json` flag. */
export function printJson(value: unknown): void {
  printText(JSON.stringify(value, null, 2));
}

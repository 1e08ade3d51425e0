/** Turns the keys that a terminal sent into the text that they would have put in an input box. */
// deno-lint-ignore-file no-control-regex
import { pastable } from "./quote.ts";

/** Arrows, function keys, the marks around a paste, and the terminal's reports of the mouse and the focus. */
const ESCAPE = /\x1b(\[M...|\[[0-?]*[ -/]*[@-~]|O.|[\]P].*?(\x07|\x1b\\)|.?)/gs;
const BACKSPACES = ["\x7f", "\b"];

/** The draft after these keys. Enter becomes a line break, so nothing is sent. Keys that edit otherwise do nothing. */
export function withTypedKeys(draft: string, keys: string): string {
  const letters = [...draft];
  for (const key of keys.replace(ESCAPE, "")) {
    if (BACKSPACES.includes(key)) letters.pop();
    else letters.push(key);
  }
  return pastable(letters.join(""));
}

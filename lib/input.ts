/** Text that users hand over in a file or on stdin. */
import { createReadStream } from "node:fs";
import process from "node:process";
import { messageOf } from "./cli.ts";

/** Reads a file, or stdin for "-", as UTF-8. It stops as soon as there are more than `mostBytes`. */
export async function readInput(source: string, mostBytes: number): Promise<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let text = "";
  let size = 0;
  try {
    for await (const chunk of source === "-" ? process.stdin : createReadStream(source)) {
      if ((size += chunk.length) > mostBytes) throw new Error(`it is over the limit of ${mostBytes / 1e6} MB`);
      text += decoder.decode(chunk, { stream: true });
    }
    return text + decoder.decode();
  } catch (error) {
    const reason = error instanceof TypeError ? "it is not UTF-8 text (save it as UTF-8)" : messageOf(error);
    throw new Error(`Cannot read ${source === "-" ? "standard input" : source}: ${reason}`);
  }
}
